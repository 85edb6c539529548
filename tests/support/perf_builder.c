/* The records. perf_builder_file.c puts them into a recording. */
#include "tests/support/perf_builder.h"

enum {
    FILLER = 0x5a /* For what a reader must step over. */
};

void put_number(const struct perf_builder *perf, struct writer *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        write_char(out, (char)(value >> 8 * (perf->big_endian ? size - 1 - i : i)));
}

static void put_repeated(struct writer *out, char byte, size_t count)
{
    while (count--)
        write_char(out, byte);
}

void put_zeros(struct writer *out, size_t count)
{
    put_repeated(out, 0, count);
}

void put_record(const struct perf_builder *perf, struct writer *out, uint32_t type, uint16_t misc,
                struct writer *body)
{
    if (body->size > UINT16_MAX - PERF_RECORD_HEADER_SIZE)
        abort();
    put_number(perf, out, type, 4);
    put_number(perf, out, misc, 2);
    put_number(perf, out, PERF_RECORD_HEADER_SIZE + body->size, 2);
    write_bytes(out, body->data, body->size);
    writer_free(body);
}

/* One record in the making. */
struct draft {
    struct perf_builder *perf;
    const struct perf_attr *attr;
    struct built_at at;
    struct writer body;
};

static struct draft begin(struct perf_builder *perf, struct built_at at)
{
    at.pid = at.pid ? at.pid : at.tid;
    return (struct draft){perf, &perf->events.items[at.event].attr, at};
}

static void put_u64(struct draft *draft, uint64_t value)
{
    put_number(draft->perf, &draft->body, value, 8);
}

static void put_pair(struct draft *draft, uint32_t first, uint32_t second)
{
    put_number(draft->perf, &draft->body, first, 4);
    put_number(draft->perf, &draft->body, second, 4);
}

static void put_words(struct draft *draft, struct words words)
{
    for (size_t i = 0; i < words.count; i++)
        put_u64(draft, words.items[i]);
}

static void put_string(struct draft *draft, const char *text)
{
    write_text(&draft->body, text);
    put_zeros(&draft->body, 8 - strlen(text) % 8);
}

static bool wants(const struct draft *draft, uint64_t field)
{
    return draft->attr->sample_type & field;
}

static void put_field(struct draft *draft, uint64_t field, uint64_t value)
{
    if (wants(draft, field))
        put_u64(draft, value);
}

static void put_task_and_time(struct draft *draft)
{
    if (wants(draft, PERF_SAMPLE_TID))
        put_pair(draft, draft->at.pid, draft->at.tid);
    put_field(draft, PERF_SAMPLE_TIME, draft->at.time);
}

static void put_ids_and_cpu(struct draft *draft)
{
    put_field(draft, PERF_SAMPLE_ID, BUILT_FIRST_ID + draft->at.event);
    put_field(draft, PERF_SAMPLE_STREAM_ID, FILLER);
    if (wants(draft, PERF_SAMPLE_CPU))
        put_pair(draft, draft->at.cpu, 0);
}

static void end_with_trailer(struct draft *draft, uint32_t type, uint16_t misc)
{
    if (draft->attr->sample_id_all) {
        put_task_and_time(draft);
        put_ids_and_cpu(draft);
        put_field(draft, PERF_SAMPLE_IDENTIFIER, BUILT_FIRST_ID + draft->at.event);
    }
    put_record(draft->perf, &draft->perf->records, type, misc, &draft->body);
}

static void put_if_format(struct draft *draft, uint64_t flag, uint64_t value)
{
    if (draft->attr->read_format & flag)
        put_u64(draft, value);
}

static void put_counters(struct draft *draft, struct words values)
{
    bool grouped = draft->attr->read_format & PERF_FORMAT_GROUP;
    put_u64(draft, grouped ? values.count : values.items[0]);
    put_if_format(draft, PERF_FORMAT_TOTAL_TIME_ENABLED, FILLER);
    put_if_format(draft, PERF_FORMAT_TOTAL_TIME_RUNNING, FILLER);
    for (size_t i = 0; i < values.count; i++) {
        if (grouped)
            put_u64(draft, values.items[i]);
        put_if_format(draft, PERF_FORMAT_ID, BUILT_FIRST_ID + draft->at.event + i);
        put_if_format(draft, PERF_FORMAT_LOST, FILLER);
    }
}

static bool has_branch_counters(const struct draft *draft)
{
    uint64_t types = draft->attr->branch_sample_type;
    VECTOR_EACH (event, &draft->perf->events)
        types |= draft->perf->grouped ? event->attr.branch_sample_type : 0;
    return types & PERF_SAMPLE_BRANCH_COUNTERS;
}

static void put_branches(struct draft *draft, struct words ends)
{
    put_u64(draft, ends.count / 2);
    if (draft->attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
        put_u64(draft, FILLER);
    for (size_t i = 0; i < ends.count; i += 2)
        put_words(draft, WORDS(ends.items[i], ends.items[i + 1], FILLER));
    if (has_branch_counters(draft))
        put_repeated(&draft->body, FILLER, ends.count / 2 * 8);
}

static void put_registers(struct draft *draft, struct words values, bool vectors)
{
    uint64_t abi = draft->perf->word_32 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
    vectors = vectors && values.count;
    put_u64(draft, values.count ? abi | (vectors ? PERF_SAMPLE_REGS_ABI_SIMD : 0) : 0);
    put_words(draft, values);
    if (vectors) {
        put_words(draft, WORDS(3, 2, 2, 1));
        put_repeated(&draft->body, FILLER, (3 * 2 + 2 * 1) * 8);
    }
}

static void put_stack(struct draft *draft, struct bytes stack)
{
    size_t room = stack.data ? draft->attr->sample_stack_user : 0;
    put_u64(draft, room);
    if (!room)
        return;
    write_bytes(&draft->body, stack.data, stack.size);
    put_repeated(&draft->body, FILLER, room - stack.size);
    put_u64(draft, stack.size);
}

static void put_raw(struct draft *draft, struct bytes raw)
{
    size_t padding = (8 - (4 + raw.size) % 8) % 8;
    put_number(draft->perf, &draft->body, raw.size + padding, 4);
    write_bytes(&draft->body, raw.data, raw.size);
    put_zeros(&draft->body, padding);
}

static void put_sample_tail(struct draft *draft, const struct built_sample *sample)
{
    put_field(draft, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, FILLER);
    put_field(draft, PERF_SAMPLE_DATA_SRC, FILLER);
    put_field(draft, PERF_SAMPLE_TRANSACTION, FILLER);
    if (wants(draft, PERF_SAMPLE_REGS_INTR))
        put_registers(draft, sample->regs, sample->vector_regs);
    put_field(draft, PERF_SAMPLE_PHYS_ADDR, FILLER);
    put_field(draft, PERF_SAMPLE_CGROUP, FILLER);
    put_field(draft, PERF_SAMPLE_DATA_PAGE_SIZE, FILLER);
    put_field(draft, PERF_SAMPLE_CODE_PAGE_SIZE, FILLER);
    put_field(draft, PERF_SAMPLE_AUX, sample->aux.size);
    if (wants(draft, PERF_SAMPLE_AUX))
        write_bytes(&draft->body, sample->aux.data, sample->aux.size);
    put_repeated(&draft->body, FILLER, draft->perf->padding);
}

uint32_t build_event(struct perf_builder *perf, const char *name, struct perf_attr attr)
{
    VECTOR_PUSH(&perf->events, (struct built_event){name, attr});
    return perf->events.count - 1;
}

void build_sample(struct perf_builder *perf, struct built_sample sample)
{
    struct draft draft = begin(perf, sample.at);
    put_field(&draft, PERF_SAMPLE_IDENTIFIER, BUILT_FIRST_ID + sample.at.event);
    put_field(&draft, PERF_SAMPLE_IP, sample.ip);
    put_task_and_time(&draft);
    put_field(&draft, PERF_SAMPLE_ADDR, sample.address);
    put_ids_and_cpu(&draft);
    put_field(&draft, PERF_SAMPLE_PERIOD, sample.period);
    if (wants(&draft, PERF_SAMPLE_READ))
        put_counters(&draft, sample.counters);
    put_field(&draft, PERF_SAMPLE_CALLCHAIN, sample.callchain.count);
    if (wants(&draft, PERF_SAMPLE_CALLCHAIN))
        put_words(&draft, sample.callchain);
    if (wants(&draft, PERF_SAMPLE_RAW))
        put_raw(&draft, sample.raw);
    if (wants(&draft, PERF_SAMPLE_BRANCH_STACK))
        put_branches(&draft, sample.branches);
    if (wants(&draft, PERF_SAMPLE_REGS_USER))
        put_registers(&draft, sample.regs, sample.vector_regs);
    if (wants(&draft, PERF_SAMPLE_STACK_USER))
        put_stack(&draft, sample.stack);
    put_sample_tail(&draft, &sample);
    put_record(perf, &perf->records, PERF_RECORD_SAMPLE,
               sample.misc ? sample.misc : PERF_CPUMODE_USER, &draft.body);
}

void build_mmap(struct perf_builder *perf, struct built_at at, struct perf_mmap mmap)
{
    struct draft draft = begin(perf, at);
    uint16_t misc = mmap.cpumode ? mmap.cpumode : PERF_CPUMODE_USER;
    put_pair(&draft, draft.at.pid, draft.at.tid);
    put_words(&draft, WORDS(mmap.start, mmap.size, mmap.file_offset));
    if (mmap.build_id.size) {
        misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        write_char(&draft.body, (char)mmap.build_id.size);
        put_zeros(&draft.body, 3);
        write_bytes(&draft.body, mmap.build_id.bytes, BUILD_ID_MAX);
    } else {
        put_pair(&draft, mmap.device_major, mmap.device_minor);
        put_words(&draft, WORDS(mmap.inode, mmap.inode_generation));
    }
    put_pair(&draft, mmap.prot, mmap.flags);
    put_string(&draft, mmap.path);
    end_with_trailer(&draft, PERF_RECORD_MMAP2, misc);
}

void build_comm(struct perf_builder *perf, struct built_at at, const char *name, bool exec)
{
    struct draft draft = begin(perf, at);
    put_pair(&draft, draft.at.pid, draft.at.tid);
    put_string(&draft, name);
    end_with_trailer(&draft, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
}

void build_task(struct perf_builder *perf, struct built_at at, uint32_t type, uint32_t parent)
{
    struct draft draft = begin(perf, at);
    put_pair(&draft, draft.at.pid, parent);
    put_pair(&draft, draft.at.tid, parent);
    put_u64(&draft, at.time);
    end_with_trailer(&draft, type, 0);
}

void build_words(struct perf_builder *perf, struct built_at at, uint32_t type, uint16_t misc,
                 struct words words)
{
    struct draft draft = begin(perf, at);
    put_words(&draft, words);
    end_with_trailer(&draft, type, misc);
}

void build_raw(struct perf_builder *perf, uint32_t type, uint16_t misc, struct bytes body)
{
    struct writer copy = {0};
    write_bytes(&copy, body.data, body.size);
    put_record(perf, &perf->records, type, misc, &copy);
}

void build_round(struct perf_builder *perf)
{
    build_raw(perf, PERF_RECORD_FINISHED_ROUND, 0, (struct bytes){0});
}

void perf_builder_free(struct perf_builder *perf)
{
    VECTOR_FREE(&perf->build_ids);
    VECTOR_FREE(&perf->events);
    writer_free(&perf->records);
    writer_free(&perf->file);
}
