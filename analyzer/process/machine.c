#include "analyzer/process/machine.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/store.h"
#include "analyzer/options.h"
#include "analyzer/process/moved_code.h"
#include "analyzer/unwind/runtimes/runtimes.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/text.h"

void machine_free(struct machine *machine)
{
    tasks_free(&machine->tasks);
    address_space_release(machine->kernel);
    string_pool_free(&machine->listed_paths);
    VECTOR_FREE(&machine->listed_ids);
}

static struct build_id *listed_id_slot(struct machine *machine, const char *path)
{
    string_id id = string_pool_add_text(&machine->listed_paths, path);
    VECTOR_EXTEND_TO(&machine->listed_ids, id);
    return &machine->listed_ids.items[id];
}

/* The build id that the header lists for a path. The list of a pipe grows as it is read. */
static struct build_id listed_id(struct machine *machine, const char *path)
{
    const struct perf_header *header = machine->header;
    for (; machine->listed_count < header->build_ids.count; machine->listed_count++) {
        const struct perf_build_id *listed = &header->build_ids.items[machine->listed_count];
        if (listed->cpumode == PERF_CPUMODE_GUEST_KERNEL ||
            listed->cpumode == PERF_CPUMODE_GUEST_USER)
            continue;
        /* With --vmlinux, perf lists the kernel under that file's path. */
        bool is_kernel = listed->cpumode == PERF_CPUMODE_KERNEL && listed->path[0] != '[' &&
                         strstr(listed->path, "vmlinux");
        *listed_id_slot(machine, is_kernel ? KERNEL_PATH : listed->path) = listed->id;
    }
    return machine->listed_count ? *listed_id_slot(machine, path) : (struct build_id){0};
}

/* Created on first use, since a pipe gives these facts only among its first records. */
static struct origin *origin(struct machine *machine)
{
    if (machine->origin)
        return machine->origin;
    const struct perf_header *header = machine->header;
    const struct perf_attr *attr = &header->events.items[0]->attr;
    machine->arch = arch_of_name(header->arch);
    struct origin_facts facts = {
        .path = input_path(machine->input),
        .host_name = header->host,
        .kernel_release = header->kernel_release,
        .arch = machine->arch,
        .kernel_build_id = listed_id(machine, KERNEL_PATH),
        .written = input_modified(machine->input),
        .monotonic_clock = attr->use_clockid && attr->clockid == CLOCK_MONOTONIC,
    };
    return machine->origin = object_store_add_origin(machine->objects, &facts);
}

static struct range range_of(uint64_t start, uint64_t size)
{
    return (struct range){start, add_saturating(start, size)};
}

static struct unwind_info *map(struct machine *machine, struct address_space **space,
                               const struct recorded_mapping *recorded)
{
    struct object *object = origin_intern(origin(machine), recorded);
    struct mapping mapping = {
        .range = range_of(recorded->start, recorded->length),
        .info = unwind_info_table_get(machine->unwind_infos, object),
        .start = recorded->start,
        .length = recorded->length,
        .offset = recorded->offset,
    };
    *space = address_space_map(*space, &mapping);
    if (machine->observer)
        machine->observer->mapping(machine->observer->context, &mapping);
    return mapping.info;
}

/* Applies a mapping that is not executable. It removes the code that it covers, except generated
 * code: a JIT compiler makes that writable and executable in turn while other threads run it. */
static void map_data(struct address_space **space, const struct perf_mmap *mmap)
{
    const struct mapping *first = address_space_from(*space, mmap->start);
    if (first && first->info->object->kind == OBJECT_JIT && !mmap->inode)
        return;
    *space = address_space_unmap(*space, range_of(mmap->start, mmap->size));
}

static struct build_id build_id_of(struct machine *machine, const struct perf_mmap *mmap)
{
    if (mmap->build_id.size)
        return mmap->build_id;
    if (text_starts_with(mmap->path, KERNEL_PATH))
        return listed_id(machine, KERNEL_PATH);
    bool is_compat = machine->arch && machine->arch->word_size == 8 && mmap->start <= UINT32_MAX;
    if (is_compat && strcmp(mmap->path, "[vdso]") == 0)
        return listed_id(machine, "[vdso32]");
    return listed_id(machine, mmap->path);
}

/* Tracks an exec by its mappings. The kernel maps the program, its loader, and last the vDSO. Any
 * file after that was mapped by the running loader. */
static void follow_exec(struct process *process, const struct perf_mmap *mmap)
{
    if (process->exec_stage == EXEC_LOADING && strcmp(mmap->path, "[vdso]") == 0)
        process->exec_stage = EXEC_FINISHING;
    else if (process->exec_stage == EXEC_FINISHING && mmap->path[0] == '/' && mmap->executable)
        process_finish_exec(process);
}

static enum compiled_records records_by_command(const struct perf_header *header,
                                                const struct runtime *runtime)
{
    enum compiled_records records = RECORDS_NOT_KNOWN;
    for (size_t i = 0; runtime && runtime->records_by_option && i < header->command.count; i++)
        records = max_u64(records, runtime->records_by_option(header->command.items[i]));
    return records;
}

/* Keeps track of which of a process's objects are its program and its generated code. */
static void note_code(struct machine *machine, struct process *process, struct unwind_info *info)
{
    const struct runtime *runtime = NULL;
    if (info->object->kind == OBJECT_FILE) {
        process->program = process->program ?: info;
        runtime = process->generated ? NULL : runtime_of_file(info->object->name);
        if (!runtime)
            return;
        struct recorded_mapping anonymous = {.path = "//anon", .pid = process->pid};
        info = unwind_info_table_get(machine->unwind_infos,
                                     origin_intern(origin(machine), &anonymous));
    }
    if (info->object->kind == OBJECT_JIT) {
        process->generated = info;
        unwind_info_set_process(info,
                                (struct generating_process){
                                    .program = process->program ? process->program->object : NULL,
                                    .kernel_arch = machine->arch,
                                    .runtime = runtime,
                                    .records = records_by_command(machine->header, runtime),
                                });
    }
}

static void apply_mmap(struct machine *machine, const struct perf_mmap *mmap, uint64_t time)
{
    if (mmap->cpumode == PERF_CPUMODE_GUEST_KERNEL || mmap->cpumode == PERF_CPUMODE_GUEST_USER)
        return;
    bool is_kernel = mmap->cpumode == PERF_CPUMODE_KERNEL;
    struct process *process =
        is_kernel ? NULL : tasks_thread(&machine->tasks, mmap->pid, mmap->tid)->process;
    struct address_space **space = process ? &process->space : &machine->kernel;
    if (process) {
        follow_exec(process, mmap);
        if (is_moved_code(process, mmap))
            return;
    }
    if (!mmap->executable && !is_kernel) {
        map_data(space, mmap);
        return;
    }
    origin(machine);
    struct recorded_mapping recorded = {
        .path = mmap->path,
        .build_id = build_id_of(machine, mmap),
        .device_major = mmap->device_major,
        .device_minor = mmap->device_minor,
        .inode = mmap->inode,
        .inode_generation = mmap->inode_generation,
        .pid = mmap->pid,
        .start = mmap->start,
        .length = mmap->size,
        .offset = mmap->file_offset,
        .time = time,
        .is_kernel = is_kernel,
    };
    struct unwind_info *info = map(machine, space, &recorded);
    if (process)
        note_code(machine, process, info);
}

static void apply_ksymbol(struct machine *machine, const struct perf_ksymbol *symbol, uint64_t time)
{
    if (symbol->removed) {
        machine->kernel =
            address_space_unmap(machine->kernel, range_of(symbol->address, symbol->size));
        return;
    }
    struct recorded_mapping recorded = {
        .path = symbol->name,
        .start = symbol->address,
        .length = symbol->size,
        .time = time,
        .is_kernel = true,
        .is_symbol = true,
    };
    map(machine, &machine->kernel, &recorded);
}

void machine_apply(struct machine *machine, const struct perf_record *record)
{
    struct perf_mmap mmap;
    struct perf_comm comm;
    struct perf_task task;
    struct perf_ksymbol symbol;
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (perf_decode_mmap(record, &mmap))
            apply_mmap(machine, &mmap, record->time);
        break;
    case PERF_RECORD_COMM:
        if (perf_decode_comm(record, &comm))
            tasks_rename(&machine->tasks, &comm, profile_intern(machine->profile, comm.name));
        break;
    case PERF_RECORD_FORK:
        if (perf_decode_task(record, &task))
            tasks_fork(&machine->tasks, &task, record->time);
        break;
    case PERF_RECORD_EXIT:
        if (perf_decode_task(record, &task))
            tasks_exit(&machine->tasks, &task);
        break;
    case PERF_RECORD_KSYMBOL:
        if (perf_decode_ksymbol(record, &symbol))
            apply_ksymbol(machine, &symbol, record->time);
        break;
    default:
        break;
    }
}

static int32_t id_if_recorded(uint32_t id)
{
    return id == PERF_UNKNOWN ? NOT_RECORDED : (int32_t)id;
}

/* A thread that no record names is called what perf calls it. */
static struct profile_thread describe(struct profile *profile, const struct thread *thread)
{
    char fallback[16];
    snprintf(fallback, sizeof fallback, ":%d", (int32_t)thread->tid);
    return (struct profile_thread){
        .input = profile->inputs.count,
        .pid = id_if_recorded(thread->pid),
        .tid = id_if_recorded(thread->tid),
        .name = thread->name ?: profile_intern(profile, thread->tid ? fallback : "swapper"),
    };
}

struct profile_thread machine_describe_thread(struct machine *machine, struct perf_origin where)
{
    return describe(machine->profile, tasks_thread(&machine->tasks, where.pid, where.tid));
}

void machine_place(struct machine *machine, struct perf_origin where, struct sample *sample)
{
    struct thread *thread = tasks_thread(&machine->tasks, where.pid, where.tid);
    /* Late in its exit a thread has lost its id, but not its process. */
    if (UNLIKELY(where.tid == PERF_UNKNOWN && !thread->name))
        thread->name = tasks_thread(&machine->tasks, where.pid, where.pid)->name;
    if (UNLIKELY(thread->profile_thread == NO_ID))
        thread->profile_thread =
            profile_add_thread(machine->profile, describe(machine->profile, thread));
    if (UNLIKELY(!machine->kernel_info))
        machine->kernel_info =
            unwind_info_table_get(machine->unwind_infos, origin_kernel(origin(machine)));

    struct process *process = thread->process;
    if (UNLIKELY(process->exec_stage) && perf_record_cpumode(&sample->record) == PERF_CPUMODE_USER)
        process_finish_exec(process);
    sample->surroundings = (struct surroundings){
        .arch = machine->arch,
        .user = address_space_keep(process->space),
        .kernel = address_space_keep(machine->kernel),
        .before_exec = address_space_keep(process->before_exec),
        .kernel_info = machine->kernel_info,
        .generated = process->generated,
        .exec_stage = process->exec_stage,
    };
    sample->facts.time = sample->record.time;
    sample->facts.lineage = thread->lineage;
    const struct mapping *lowest = address_space_from(process->space, 0);
    sample->facts.program = lowest ? lowest->info : NULL;
    sample->facts.thread = thread->profile_thread;
    sample->facts.tid = where.tid;
    sample->facts.cpu = id_if_recorded(where.cpu);
}

void surroundings_release(struct surroundings *surroundings)
{
    address_space_release(TAKE(surroundings->user));
    address_space_release(TAKE(surroundings->kernel));
    address_space_release(TAKE(surroundings->before_exec));
}
