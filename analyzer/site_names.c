#include "analyzer/site_names.h"

#include "analyzer/unwind/unwind_info.h"
#include "base/sorted.h"

struct site_key {
    uint64_t address;
    uint32_t index;
    uint32_t function_offset; /* Or NO_FUNCTION. */
};

struct naming_job {
    struct unwind_info *info;
    struct site_key *keys;
    size_t count, delivered;
    struct named_address *names;
    const struct named_address *previous;
    struct arena arena;
};

struct naming_run {
    struct naming_job *jobs;
    const struct analyzer_options *options;
};

static bool function_start(void *context, uint64_t address, uint64_t *start)
{
    const struct naming_job *job = context;
    const struct site_key *next = &job->keys[job->delivered];
    if (next->address == address && next->function_offset != NO_FUNCTION) {
        *start = address - next->function_offset;
        return true;
    }
    struct range function = {0};
    bool found = unwind_info_function_at(job->info, address, &function);
    *start = function.start;
    return found;
}

static const char *keep_text(struct arena *arena, const char *text, const char *previous)
{
    if (!text)
        return NULL;
    return previous && strcmp(text, previous) == 0 ? previous : arena_strdup(arena, text);
}

static void deliver(void *context, size_t index, const struct named_address *named)
{
    (void)index;
    struct naming_job *job = context;
    struct object_frame *frames =
        arena_copy(&job->arena, named->frames, named->frame_count * sizeof *frames);
    for (size_t i = 0; i < named->frame_count; i++) {
        struct object_frame before = {0};
        if (job->previous && i < job->previous->frame_count)
            before = job->previous->frames[i];
        frames[i].name = keep_text(&job->arena, frames[i].name, before.name);
        frames[i].file = keep_text(&job->arena, frames[i].file, before.file);
    }
    uint64_t address = job->keys[job->delivered].address;
    for (; job->delivered < job->count && job->keys[job->delivered].address == address;
         job->delivered++) {
        struct named_address *kept = &job->names[job->keys[job->delivered].index];
        *kept = *named;
        kept->frames = frames;
        job->previous = kept;
    }
}

static void run_job(void *context, size_t index)
{
    const struct naming_run *run = context;
    struct naming_job *job = &run->jobs[index];
    sort_by_address(job->keys, job->count, sizeof *job->keys);
    AUTO_VECTOR VECTOR(uint64_t) addresses = {0};
    for (size_t i = 0; i < job->count; i++)
        if (!i || job->keys[i].address != job->keys[i - 1].address)
            VECTOR_PUSH(&addresses, job->keys[i].address);
    struct naming_request request = {
        .addresses = addresses.items,
        .count = addresses.count,
        .no_inline = run->options->no_inline,
        .lines = run->options->lines,
        .symbol_versions = run->options->symbol_versions,
        .signatures = run->options->signatures,
        .threads = run->options->threads,
        .function_start = function_start,
        .deliver = deliver,
        .context = job,
    };
    object_name_addresses(job->info->object, &request);
}

static int compare_largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct naming_job *)b)->count, ((const struct naming_job *)a)->count);
}

static void group_by_object(struct site_names *names, struct site *const *sites, size_t count)
{
    struct map job_of = {0};
    AUTO_FREE uint32_t *jobs = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!sites[i])
            continue;
        union map_value *job = map_insert(&job_of, sites[i]->info->object->index);
        if (!job->number) {
            VECTOR_PUSH(&names->jobs,
                        (struct naming_job){.info = sites[i]->info, .names = names->names});
            job->number = names->jobs.count;
        }
        jobs[i] = job->number - 1;
        names->jobs.items[jobs[i]].count++;
    }
    map_free(&job_of);

    struct site_key *next = names->keys = NEW_ARRAY(struct site_key, count);
    VECTOR_EACH (job, &names->jobs) {
        job->keys = next;
        next += job->count;
        job->count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (!sites[i])
            continue;
        struct naming_job *job = &names->jobs.items[jobs[i]];
        job->keys[job->count++] = (struct site_key){
            .address = site_instruction(sites[i]),
            .index = i,
            .function_offset =
                site_is_resolved(sites[i]) ? sites[i]->function_offset : NO_FUNCTION};
    }
}

void site_names_find(struct site_names *names, struct site *const *sites, size_t count,
                     const struct analyzer_options *options)
{
    *names = (struct site_names){.names = NEW_ARRAY(struct named_address, count)};
    group_by_object(names, sites, count);
    VECTOR_SORT(&names->jobs, compare_largest_first);
    struct naming_run run = {names->jobs.items, options};
    parallel_for(options->threads, names->jobs.count, run_job, &run);
}

void site_names_free(struct site_names *names)
{
    VECTOR_EACH (job, &names->jobs)
        arena_free(&job->arena);
    VECTOR_FREE(&names->jobs);
    free(names->keys);
    free(names->names);
}

enum cause gap_cause(const struct site *site, enum cause cause)
{
    if (!site || cause != CAUSE_NO_UNWIND_INFO)
        return cause;
    if (object_image(site->info->object)) {
        struct code *code = unwind_info_code(site->info);
        return code && code_exceeds_limits(code, site_instruction(site)) ? CAUSE_ANALYSIS_LIMIT
                                                                         : cause;
    }
    enum cause found = object_status(site->info->object).cause;
    bool explains = found == CAUSE_OBJECT_MISSING || found == CAUSE_RESOURCE_LIMIT ||
                    found == CAUSE_BUILD_ID_MISMATCH || found == CAUSE_BUILD_ID_UNRECORDED;
    return explains ? found : cause;
}
