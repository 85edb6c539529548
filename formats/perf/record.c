#include "formats/perf/record.h"

#include "formats/perf/layout.h"
#include "formats/perf/sample.h"

enum {
    PROT_EXECUTE = 4,
    PROT_ALL = 7,
    MMAP2_IDENTITY_SIZE = 24,
    KSYMBOL_UNREGISTER = 1,
};

struct perf_origin perf_record_origin(const struct perf_record *record)
{
    const struct perf_event *event = record->event;
    if (UNLIKELY(event->is_off_cpu) && record->type == PERF_RECORD_SAMPLE) {
        struct perf_sample sample;
        perf_sample_parse(record, &sample);
        return (struct perf_origin){.pid = sample.pid, .tid = sample.tid, .cpu = sample.cpu};
    }
    const uint8_t *task = perf_record_field(record, &event->attr, PERF_SAMPLE_TID);
    const uint8_t *cpu = perf_record_field(record, &event->attr, PERF_SAMPLE_CPU);
    return (struct perf_origin){
        .pid = task ? load_u32(task, event->big_endian) : PERF_UNKNOWN,
        .tid = task ? load_u32(task + 4, event->big_endian) : PERF_UNKNOWN,
        .cpu = cpu ? load_u32(cpu, event->big_endian) : PERF_UNKNOWN,
    };
}

static void decode_file_identity(struct cursor cursor, uint16_t misc, struct perf_mmap *mmap)
{
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        size_t size = min_u64(cursor_u8(&cursor), BUILD_ID_MAX);
        cursor_skip(&cursor, 3);
        mmap->build_id = build_id_from_bytes(cursor_bytes(&cursor, size));
        return;
    }
    mmap->device_major = cursor_u32(&cursor);
    mmap->device_minor = cursor_u32(&cursor);
    mmap->inode = cursor_u64(&cursor);
    mmap->inode_generation = cursor_u64(&cursor);
}

bool perf_decode_mmap(const struct perf_record *record, struct perf_mmap *mmap)
{
    struct cursor cursor = perf_record_cursor(record);
    *mmap = (struct perf_mmap){
        .cpumode = perf_record_cpumode(record),
        .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
    };
    mmap->pid = cursor_u32(&cursor);
    mmap->tid = cursor_u32(&cursor);
    mmap->start = cursor_u64(&cursor);
    mmap->size = cursor_u64(&cursor);
    mmap->file_offset = cursor_u64(&cursor);
    if (record->type == PERF_RECORD_MMAP2)
        decode_file_identity(cursor_split(&cursor, MMAP2_IDENTITY_SIZE), record->misc, mmap);
    if (record->type == PERF_RECORD_MMAP2 && perf_mmap2_has_prot(record)) {
        mmap->prot = cursor_u32(&cursor);
        mmap->flags = cursor_u32(&cursor);
        /* perf leaves prot 0 in the maps that it makes up for the kernel, and `perf inject --jit`
         * puts the file's st_mode there. */
        if (mmap->prot && mmap->prot <= PROT_ALL)
            mmap->executable = mmap->prot & PROT_EXECUTE;
    }
    mmap->path = cursor_string(&cursor);
    return !cursor.failed;
}

bool perf_decode_comm(const struct perf_record *record, struct perf_comm *comm)
{
    struct cursor cursor = perf_record_cursor(record);
    comm->pid = cursor_u32(&cursor);
    comm->tid = cursor_u32(&cursor);
    comm->name = cursor_string(&cursor);
    comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    return !cursor.failed;
}

bool perf_decode_task(const struct perf_record *record, struct perf_task *task)
{
    struct cursor cursor = perf_record_cursor(record);
    task->pid = cursor_u32(&cursor);
    task->parent_pid = cursor_u32(&cursor);
    task->tid = cursor_u32(&cursor);
    task->parent_tid = cursor_u32(&cursor);
    /* Before perf 4.20 only the missing time tells. */
    bool untimed =
        !record->time && perf_record_field(record, &record->event->attr, PERF_SAMPLE_TIME);
    task->synthesized = record->type == PERF_RECORD_FORK &&
                        ((record->misc & PERF_RECORD_MISC_FORK_EXEC) || untimed);
    return !cursor.failed;
}

bool perf_decode_ksymbol(const struct perf_record *record, struct perf_ksymbol *ksymbol)
{
    struct cursor cursor = perf_record_cursor(record);
    ksymbol->address = cursor_u64(&cursor);
    ksymbol->size = cursor_u32(&cursor);
    cursor_skip(&cursor, 2); /* type */
    ksymbol->removed = cursor_u16(&cursor) & KSYMBOL_UNREGISTER;
    ksymbol->name = cursor_string(&cursor);
    return !cursor.failed;
}

bool perf_decode_switch(const struct perf_record *record, struct perf_switch *change)
{
    struct cursor cursor = perf_record_cursor(record);
    change->origin = perf_record_origin(record);
    change->out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    change->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
        cursor_skip(&cursor, 8); /* the other pid and tid */
    return !cursor.failed;
}

bool perf_decode_lost(const struct perf_record *record, uint64_t *count)
{
    struct cursor cursor = perf_record_cursor(record);
    if (record->type == PERF_RECORD_LOST)
        cursor_skip(&cursor, 8); /* id */
    *count = cursor_u64(&cursor);
    return !cursor.failed;
}
