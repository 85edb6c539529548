#include "analyzer/contents.h"

#include <string.h>

#include "analyzer/objects/mapping_kind.h"
#include "base/text.h"

enum {
    RECORDS_PER_PROGRESS = 4096
};

struct contents_pass {
    struct contents *contents;
    struct map process_by_pid, process_by_tid; /* An index plus one. */
    struct id_index objects;
};

static const char *intern(struct contents *contents, const char *text)
{
    return string_pool_get(&contents->strings, string_pool_add_text(&contents->strings, text)).text;
}

static void start_process(struct contents_pass *pass, uint32_t pid, const char *name)
{
    struct contents *contents = pass->contents;
    VECTOR_PUSH(
        &contents->processes,
        (struct contained_process){.pid = pid, .order = contents->processes.count, .name = name});
    map_insert(&pass->process_by_pid, pid)->number = contents->processes.count;
}

/* Counts the thread if it is new. */
static struct contained_process *process_of(struct contents_pass *pass, uint32_t pid, uint32_t tid)
{
    if (!map_find(&pass->process_by_pid, pid))
        start_process(pass, pid, pid ? "" : "swapper");
    uint64_t number = map_find(&pass->process_by_pid, pid)->number;
    struct contained_process *process = &pass->contents->processes.items[number - 1];
    union map_value *owner = map_insert(&pass->process_by_tid, tid);
    process->threads += owner->number != number && tid != PERF_UNKNOWN;
    owner->number = number;
    return process;
}

static void note_fork(struct contents_pass *pass, const struct perf_task *task)
{
    if (task->pid != task->parent_pid && !task->synthesized) {
        const union map_value *parent = map_find(&pass->process_by_pid, task->parent_pid);
        start_process(pass, task->pid,
                      parent ? pass->contents->processes.items[parent->number - 1].name : "");
    }
    process_of(pass, task->pid, task->tid);
}

static void note_comm(struct contents_pass *pass, const struct perf_comm *comm)
{
    struct contained_process *process = process_of(pass, comm->pid, comm->tid);
    if (comm->pid == comm->tid || !*process->name)
        process->name = intern(pass->contents, comm->name);
}

static void note_sample(struct contents_pass *pass, const struct perf_record *record)
{
    struct contents *contents = pass->contents;
    VECTOR_EXTEND_TO(&contents->event_samples, record->event->index);
    contents->event_samples.items[record->event->index]++;
    struct perf_origin origin = perf_record_origin(record);
    if (origin.pid != PERF_UNKNOWN)
        process_of(pass, origin.pid, origin.tid)->samples++;
}

struct object_key {
    const struct contents *contents;
    struct contained_object object;
};

static int compare_objects(const void *left, const void *right)
{
    const struct contained_object *a = left, *b = right;
    return strcmp(a->path, b->path) ?: memcmp(&b->id, &a->id, sizeof a->id);
}

static bool is_object(const void *context, uint32_t id)
{
    const struct object_key *key = context;
    return compare_objects(&key->object, &key->contents->objects.items[id]) == 0;
}

static void note_object(struct contents_pass *pass, const char *path, struct build_id id)
{
    struct contents *contents = pass->contents;
    struct object_key key = {contents, {intern(contents, path), id}};
    uint64_t hash = hash_combine(hash_bytes(path, strlen(path)), hash_bytes(&id, sizeof id));
    uint32_t next = contents->objects.count;
    if (id_index_intern(&pass->objects, hash, is_object, &key, next) == next)
        VECTOR_PUSH(&contents->objects, key.object);
}

static void note_mmap(struct contents_pass *pass, const struct perf_mmap *mmap)
{
    /* perf appends a symbol to the name of the kernel: "[kernel.kallsyms]_text". */
    bool is_kernel = text_starts_with(mmap->path, KERNEL_PATH);
    if (mmap->executable && strcmp(mmap->path, "//anon") != 0)
        note_object(pass, is_kernel ? KERNEL_PATH : mmap->path, mmap->build_id);
}

static void note_record(struct contents_pass *pass, const struct perf_record *record)
{
    struct perf_mmap mmap;
    struct perf_comm comm;
    struct perf_task task;
    bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (record->type == PERF_RECORD_SAMPLE)
        note_sample(pass, record);
    else if (is_mmap && perf_decode_mmap(record, &mmap))
        note_mmap(pass, &mmap);
    else if (record->type == PERF_RECORD_COMM && perf_decode_comm(record, &comm))
        note_comm(pass, &comm);
    else if (record->type == PERF_RECORD_FORK && perf_decode_task(record, &task))
        note_fork(pass, &task);
}

/* A path that is listed with a build id is not listed again without one. */
static void sort_objects(struct contents *contents)
{
    VECTOR_SORT(&contents->objects, compare_objects);
    size_t kept = 0;
    VECTOR_EACH (object, &contents->objects) {
        if (object->id.size || !kept || contents->objects.items[kept - 1].path != object->path)
            contents->objects.items[kept++] = *object;
    }
    contents->objects.count = kept;
}

static int compare_processes(const void *left, const void *right)
{
    const struct contained_process *a = left, *b = right;
    return COMPARE(b->samples, a->samples) ?: COMPARE(a->order, b->order);
}

void contents_read(struct contents *contents, struct perf_reader *reader,
                   const struct reporter *reporter)
{
    struct contents_pass pass = {.contents = contents};
    contents->header = perf_reader_header(reader);
    contents->totals = perf_reader_totals(reader);
    struct perf_record record;
    for (uint64_t count = 1; perf_reader_next(reader, &record); count++) {
        note_record(&pass, &record);
        perf_reader_release(reader, perf_reader_mark(reader));
        if (count % RECORDS_PER_PROGRESS == 0) {
            struct input_progress progress = perf_reader_progress(reader);
            report_progress(reporter, "Reading", progress.done, progress.total);
        }
    }
    while (contents->event_samples.count < contents->header->events.count)
        VECTOR_PUSH(&contents->event_samples, 0);
    VECTOR_EACH (listed, &contents->header->build_ids)
        note_object(&pass, listed->path, listed->id);
    sort_objects(contents);
    VECTOR_SORT(&contents->processes, compare_processes);
    map_free(&pass.process_by_pid);
    map_free(&pass.process_by_tid);
    id_index_free(&pass.objects);
}

void contents_free(struct contents *contents)
{
    VECTOR_FREE(&contents->event_samples);
    VECTOR_FREE(&contents->processes);
    VECTOR_FREE(&contents->objects);
    string_pool_free(&contents->strings);
}
