#include "formats/perf/sample.h"

#include "formats/perf/layout.h"

static inline struct perf_words take_words(struct cursor *cursor, uint64_t count, size_t each)
{
    struct bytes bytes = cursor_array(cursor, count, 8 * each);
    return (struct perf_words){
        .data = bytes.data, .count = bytes.size / 8, .big_endian = cursor->big_endian};
}

static inline void skip_fields(struct cursor *cursor, uint64_t fields)
{
    if (fields)
        cursor_skip(cursor, 8 * perf_count_bits(fields));
}

static struct perf_words take_counters(struct cursor *cursor, uint64_t format)
{
    size_t times =
        perf_count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t each = 1 + perf_count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return take_words(cursor, times + each, 1);
    struct cursor ahead = *cursor;
    uint64_t members = min_u64(cursor_u64(&ahead), UINT32_MAX);
    return take_words(cursor, 1 + times + members * each, 1);
}

static inline struct perf_words take_branches(struct cursor *cursor, const struct perf_event *event,
                                              bool empty_has_index)
{
    uint64_t count = cursor_u64(cursor);
    if ((event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) &&
        (count || empty_has_index))
        cursor_skip(cursor, 8);
    struct perf_words branches = take_words(cursor, count, PERF_BRANCH_WORDS);
    if (event->branch_counters)
        take_words(cursor, count, 1);
    return branches;
}

static void skip_vector_registers(struct cursor *cursor)
{
    uint64_t vectors = cursor_u64(cursor), vector_words = cursor_u64(cursor);
    uint64_t predicates = cursor_u64(cursor), predicate_words = cursor_u64(cursor);
    take_words(cursor, vectors, min_u64(vector_words, UINT16_MAX));
    take_words(cursor, predicates, min_u64(predicate_words, UINT16_MAX));
}

static inline struct perf_words take_registers(struct cursor *cursor, uint64_t mask, uint8_t *abi)
{
    uint64_t kind = cursor_u64(cursor);
    struct perf_words values = take_words(cursor, kind ? perf_count_bits(mask) : 0, 1);
    *abi = cursor->failed ? 0 : kind & (PERF_SAMPLE_REGS_ABI_32 | PERF_SAMPLE_REGS_ABI_64);
    if (UNLIKELY(kind & PERF_SAMPLE_REGS_ABI_SIMD))
        skip_vector_registers(cursor);
    return values;
}

static inline void take_stack(struct cursor *cursor, struct perf_sample *sample)
{
    struct bytes room = cursor_bytes(cursor, cursor_u64(cursor));
    uint64_t copied = room.size ? cursor_u64(cursor) : 0;
    if (copied > room.size)
        cursor_fail(cursor);
    if (cursor->failed || !room.size)
        return;
    sample->stack = (struct bytes){room.data, copied};
    sample->stack_room = room.size;
}

static inline void take_identity(struct cursor *cursor, uint64_t fields, struct perf_sample *sample)
{
    if (fields & PERF_SAMPLE_IDENTIFIER)
        cursor_skip(cursor, 8);
    if (fields & PERF_SAMPLE_IP)
        sample->ip = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_TID) {
        sample->pid = cursor_u32(cursor);
        sample->tid = cursor_u32(cursor);
    }
    if (fields & PERF_SAMPLE_TIME)
        sample->time = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_ADDR)
        sample->address = cursor_u64(cursor);
    skip_fields(cursor, fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    if (fields & PERF_SAMPLE_CPU) {
        sample->cpu = cursor_u32(cursor);
        cursor_skip(cursor, 4);
    }
    if (fields & PERF_SAMPLE_PERIOD)
        sample->period = cursor_u64(cursor);
}

/* Nothing after the stack dump matters for a profile, but it all counts towards the size. */
static inline void skip_tail(struct cursor *cursor, const struct perf_attr *attr)
{
    uint64_t fields = attr->sample_type;
    if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
        cursor_skip(cursor, 8);
    skip_fields(cursor, fields & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
    if (fields & PERF_SAMPLE_REGS_INTR)
        take_registers(cursor, attr->sample_regs_intr, &(uint8_t){0});
    skip_fields(cursor, fields & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                                  PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE));
    if (fields & PERF_SAMPLE_AUX)
        cursor_skip(cursor, cursor_u64(cursor));
}

static inline void take_callchain(struct cursor *cursor, const struct perf_attr *attr,
                                  struct perf_sample *sample)
{
    struct perf_words chain = take_words(cursor, cursor_u64(cursor), 1);
    if (attr->defer_callchain && chain.count >= 2 &&
        perf_word(chain, chain.count - 2) == PERF_CONTEXT_USER_DEFERRED) {
        sample->deferred = true;
        sample->cookie = perf_word(chain, --chain.count);
    }
    sample->callchain = chain;
}

/* Since perf 6.16 the sample is taken in whichever thread ran, and RAW tells of the one that was
 * blocked. */
static void use_off_cpu_payload(struct perf_sample *sample, bool big_endian)
{
    struct cursor cursor = cursor_over(sample->raw, big_endian);
    uint32_t pid = cursor_u32(&cursor), tid = cursor_u32(&cursor);
    uint64_t blocked = cursor_u64(&cursor);
    struct perf_words chain = take_words(&cursor, cursor_u64(&cursor), 1);
    if (cursor.failed)
        return;
    *sample = (struct perf_sample){
        .ip = chain.count > 1 ? perf_word(chain, 1) : 0,
        .period = blocked,
        .pid = pid,
        .tid = tid,
        .cpu = sample->cpu,
        .cpumode = PERF_CPUMODE_USER,
        .callchain = chain,
        .raw = sample->raw,
        .parsed_size = sample->parsed_size,
    };
}

static bool parse_fields(const struct perf_record *record, bool empty_has_index,
                         struct perf_sample *sample)
{
    const struct perf_event *event = record->event;
    const struct perf_attr *attr = &event->attr;
    uint64_t fields = attr->sample_type;
    struct cursor cursor = perf_record_cursor(record);
    /* Copying is faster than the string instruction that compilers clear a struct with. */
    static const struct perf_sample blank = {
        .pid = PERF_UNKNOWN, .tid = PERF_UNKNOWN, .cpu = PERF_UNKNOWN};
    memcpy(sample, &blank, sizeof blank);
    sample->period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;
    sample->cpumode = perf_record_cpumode(record);
    sample->exact_ip = record->misc & PERF_RECORD_MISC_EXACT_IP;

    take_identity(&cursor, fields, sample);
    if (fields & PERF_SAMPLE_READ)
        sample->counters = take_counters(&cursor, attr->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        take_callchain(&cursor, attr, sample);
    if (fields & PERF_SAMPLE_RAW)
        sample->raw = cursor_bytes(&cursor, cursor_u32(&cursor));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(&cursor, event, empty_has_index);
    if (fields & PERF_SAMPLE_REGS_USER)
        sample->regs = take_registers(&cursor, attr->sample_regs_user, &sample->regs_abi);
    if (fields & PERF_SAMPLE_STACK_USER)
        take_stack(&cursor, sample);
    skip_tail(&cursor, attr);
    sample->parsed_size = cursor.offset;

    if (UNLIKELY(event->is_off_cpu)) {
        use_off_cpu_payload(sample, event->big_endian);
        sample->time = record->time;
    }
    return !cursor.failed;
}

/* With PERF_SAMPLE_BRANCH_HW_INDEX, the kernel's perf_output_sample() writes hw_idx after a count
 * of 0 if the PMU gave an empty branch stack, but not if it gave none. Only the size tells. */
bool perf_sample_parse(const struct perf_record *record, struct perf_sample *sample)
{
    bool parsed = parse_fields(record, true, sample);
    if (LIKELY(parsed && sample->parsed_size == record->size) || sample->branches.count ||
        !(record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX))
        return parsed;
    struct perf_sample other;
    if (!parse_fields(record, false, &other) || other.parsed_size != record->size)
        return parsed;
    *sample = other;
    return true;
}
