#include "formats/perf/counters.h"
#include "tests/formats/perf/checks.h"

enum {
    LAYOUTS = 1500,
    ALL_READ_FORMATS = 32,
};

static struct perf_attr random_layout(uint64_t *seed)
{
    uint64_t branch_options = PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_COUNTERS;
    return (struct perf_attr){
        .sample_type = random_below(seed, PERF_SAMPLE_ALL_KNOWN + 1),
        .read_format = random_below(seed, ALL_READ_FORMATS),
        .branch_sample_type = random_below(seed, UINT32_MAX) & branch_options,
        .sample_period = 77,
        .sample_regs_user = 0x8000000000000005,
        .sample_regs_intr = 0x70,
        .sample_stack_user = 16,
        .sample_id_all = true,
    };
}

static void check_identity(const struct perf_record *record, uint64_t fields)
{
    struct perf_origin origin = perf_record_origin(record);
    assert_int_equal(origin.pid, fields & PERF_SAMPLE_TID ? 5 : PERF_UNKNOWN);
    assert_int_equal(origin.tid, fields & PERF_SAMPLE_TID ? 6 : PERF_UNKNOWN);
    assert_int_equal(origin.cpu, fields & PERF_SAMPLE_CPU ? 3 : PERF_UNKNOWN);
    assert_int_equal(record->time, fields & PERF_SAMPLE_TIME ? 999 : 0);
}

static void check_fields(const struct perf_sample *sample, uint64_t fields)
{
    struct words none = {0};
    assert_int_equal(sample->ip, fields & PERF_SAMPLE_IP ? 0x1234 : 0);
    assert_int_equal(sample->tid, fields & PERF_SAMPLE_TID ? 6 : PERF_UNKNOWN);
    assert_int_equal(sample->cpu, fields & PERF_SAMPLE_CPU ? 3 : PERF_UNKNOWN);
    assert_int_equal(sample->address, fields & PERF_SAMPLE_ADDR ? 0x5678 : 0);
    assert_int_equal(sample->period, fields & PERF_SAMPLE_PERIOD ? 42 : 77);
    assert_words(sample->callchain, fields & PERF_SAMPLE_CALLCHAIN ? WORDS(1, 2, 3) : none);
    assert_words(sample->regs, fields & PERF_SAMPLE_REGS_USER ? WORDS(7, 8, 9) : none);
    assert_int_equal(perf_branch_count(sample), fields & PERF_SAMPLE_BRANCH_STACK ? 2 : 0);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        assert_int_equal(perf_branch(sample, 1).to, 14);
    if (fields & PERF_SAMPLE_RAW)
        assert_memory_equal(sample->raw.data, "raw data", 8);
    assert_int_equal(sample->stack.size, fields & PERF_SAMPLE_STACK_USER ? 5 : 0);
    if (fields & PERF_SAMPLE_STACK_USER)
        assert_memory_equal(sample->stack.data, "stack", 5);
}

TEST(any_choice_of_fields_is_read_back)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < LAYOUTS; i++) {
        BUILDER perf = perf_form(i % 8);
        struct perf_attr attr = random_layout(&seed);
        struct built_at at = {.pid = 5, .tid = 6, .cpu = 3, .time = 999};
        build_event(&perf, "event", attr);
        build_comm(&perf, at, "name", false);
        build_sample(&perf, (struct built_sample){.at = at,
                                                  .ip = 0x1234,
                                                  .address = 0x5678,
                                                  .period = 42,
                                                  .counters = WORDS(10),
                                                  .callchain = WORDS(1, 2, 3),
                                                  .branches = WORDS(11, 12, 13, 14),
                                                  .regs = WORDS(7, 8, 9),
                                                  .vector_regs = random_below(&seed, 2),
                                                  .raw = TEXT_BYTES("raw data"),
                                                  .stack = TEXT_BYTES("stack"),
                                                  .aux = TEXT_BYTES("aux data")});
        READING(read, perf_builder_finish(&perf));
        assert_clean(&read);
        assert_int_equal(read.records.count, 2);
        check_identity(&read.records.items[0], attr.sample_type);
        check_identity(&read.records.items[1], attr.sample_type);
        check_fields(read.samples.items, attr.sample_type);
        assert_int_equal(read.samples.items->parsed_size, read.records.items[1].size);
    }
}

TEST(a_kernel_thread_has_no_registers_and_no_dump)
{
    BUILDER perf = {0};
    build_event(&perf, "event",
                (struct perf_attr){.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                                  PERF_SAMPLE_DATA_SRC,
                                   .sample_regs_user = 0xff,
                                   .sample_stack_user = 64,
                                   .freq = true,
                                   .sample_period = 4000});
    build_sample(&perf, (struct built_sample){.misc = PERF_CPUMODE_KERNEL});
    READING(read, perf_builder_finish(&perf));
    assert_clean(&read);
    const struct perf_sample *sample = read.samples.items;
    assert_int_equal(sample->regs_abi, PERF_SAMPLE_REGS_ABI_NONE);
    assert_int_equal(sample->regs.count + sample->stack.size + sample->stack_room, 0);
    assert_int_equal(sample->cpumode, PERF_CPUMODE_KERNEL);
    assert_int_equal(sample->period, 1);
}

TEST(branch_counters_hold_for_a_whole_group)
{
    BUILDER perf = {.grouped = true};
    struct perf_attr attr = {.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_BRANCH_STACK |
                                            PERF_SAMPLE_REGS_USER,
                             .sample_regs_user = 1};
    build_event(&perf, "leader", attr);
    attr.branch_sample_type = PERF_SAMPLE_BRANCH_COUNTERS;
    build_event(&perf, "member", attr);
    build_sample(&perf, (struct built_sample){.branches = WORDS(1, 2), .regs = WORDS(9)});
    READING(read, perf_builder_finish(&perf));
    assert_clean(&read);
    assert_words(read.samples.items->regs, WORDS(9));
}

static void assert_counts(struct perf_counters *counters, struct perf_reading *read, size_t record,
                          struct words expected)
{
    perf_counters_update(counters, read->reader, &read->records.items[record]);
    assert_int_equal(counters->counts.count, expected.count);
    for (size_t i = 0; i < expected.count; i++) {
        assert_int_equal(counters->counts.items[i].event->index, i);
        assert_int_equal(counters->counts.items[i].difference, expected.items[i]);
    }
}

TEST(a_leader_gives_what_each_member_counted_since_the_last_sample)
{
    for (unsigned format = 0; format < ALL_READ_FORMATS; format++) {
        BUILDER perf = {.big_endian = format & 1};
        struct perf_attr attr = {.sample_type = BUILT_FIELDS | PERF_SAMPLE_ID | PERF_SAMPLE_READ,
                                 .read_format = format | PERF_FORMAT_GROUP,
                                 .inherit = format & PERF_FORMAT_GROUP};
        build_event(&perf, "cycles", attr);
        build_event(&perf, "instructions", attr);
        build_sample(&perf, (struct built_sample){.at.tid = 1, .counters = WORDS(100, 30)});
        build_sample(&perf, (struct built_sample){.at.tid = 1, .counters = WORDS(250, 30)});
        build_sample(&perf, (struct built_sample){.at.tid = 2, .counters = WORDS(260, 50)});
        READING(read, perf_builder_finish(&perf));
        assert_clean(&read);
        CLEANUP(perf_counters_free) struct perf_counters counters = {0};
        assert_counts(&counters, &read, 0, WORDS(100, 30));
        assert_counts(&counters, &read, 1, WORDS(150, 0));
        assert_counts(&counters, &read, 2, attr.inherit ? WORDS(260, 50) : WORDS(10, 20));
    }
}

TEST(an_off_cpu_sample_tells_of_the_blocked_thread)
{
    for (unsigned form = 0; form < 2; form++) {
        BUILDER perf = perf_form(form);
        build_event(&perf, "offcpu-time",
                    (struct perf_attr){.type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_BPF_OUTPUT,
                                       .sample_type = BUILT_FIELDS | PERF_SAMPLE_RAW});
        CLEANUP(writer_free) struct writer raw = {0};
        put_number(&perf, &raw, 70, 4);
        put_number(&perf, &raw, 71, 4);
        struct words rest = WORDS(5000000, 3, PERF_CONTEXT_USER, 0x10, 0x20, 0);
        for (size_t i = 0; i < rest.count; i++)
            put_number(&perf, &raw, rest.items[i], 8);
        struct built_sample built = {
            {.tid = 1, .time = 800}, PERF_CPUMODE_KERNEL, .raw = written_bytes(&raw)};
        build_sample(&perf, built);
        built.at.time = (uint64_t)UINT32_MAX << 32;
        build_sample(&perf, built);

        READING(read, perf_builder_finish(&perf));
        assert_clean(&read);
        assert_ips(&read, WORDS(0x10, 0x10));
        const struct perf_sample *summary = &read.samples.items[1];
        assert_int_equal(perf_record_origin(read.records.items).tid, 71);
        assert_int_equal(summary->period, 5000000);
        assert_int_equal(summary->cpumode, PERF_CPUMODE_USER);
        assert_words(summary->callchain, WORDS(PERF_CONTEXT_USER, 0x10, 0x20));
        assert_int_equal(summary->time, 800);
        assert_int_equal(read.totals->last_sample_time, 800);
    }
}

static void add_deferred(struct perf_builder *perf, uint32_t tid, uint64_t time, uint64_t cookie)
{
    build_sample(perf, (struct built_sample){.at = {.tid = tid, .time = time},
                                             .ip = time,
                                             .callchain = WORDS(PERF_CONTEXT_KERNEL, time,
                                                                PERF_CONTEXT_USER_DEFERRED, cookie),
                                             .raw = TEXT_BYTES("tail")});
}

TEST(deferred_chains_join_by_thread_and_cookie)
{
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        BUILDER perf = perf_form(form);
        build_event(&perf, "cycles",
                    (struct perf_attr){.sample_type =
                                           BUILT_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW,
                                       .defer_callchain = true,
                                       .sample_id_all = true});
        add_deferred(&perf, 1, 10, 7);
        add_deferred(&perf, 2, 11, 7); /* Its chain never comes. */
        add_deferred(&perf, 1, 12, 7);
        add_deferred(&perf, 3, 13, 8); /* Its chain is lost. */
        build_round(&perf);
        build_round(&perf);
        build_words(&perf, (struct built_at){.tid = 1, .time = 14}, PERF_RECORD_CALLCHAIN_DEFERRED,
                    0, WORDS(7, 2, 0xa, 0xb));
        add_deferred(&perf, 3, 15, 9); /* Its thread ends. */
        build_task(&perf, (struct built_at){.tid = 3, .time = 16}, PERF_RECORD_EXIT, 1);

        READING(read, perf_builder_finish(&perf));
        assert_clean(&read);
        assert_ips(&read, WORDS(10, 12, 13, 15, 11));
        assert_int_equal(read.records.count, 6);
        assert_int_equal(read.records.items[4].type, PERF_RECORD_EXIT);
        VECTOR_EACH (sample, &read.samples) {
            assert_int_equal(sample->deferred, sample->tid != 1);
            assert_words(sample->callchain,
                         sample->deferred
                             ? WORDS(PERF_CONTEXT_KERNEL, sample->ip, PERF_CONTEXT_USER_DEFERRED)
                             : WORDS(PERF_CONTEXT_KERNEL, sample->ip, PERF_CONTEXT_USER, 0xa, 0xb));
            assert_memory_equal(sample->raw.data, "tail", 4);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_choice_of_fields_is_read_back),
        cmocka_unit_test(a_kernel_thread_has_no_registers_and_no_dump),
        cmocka_unit_test(branch_counters_hold_for_a_whole_group),
        cmocka_unit_test(a_leader_gives_what_each_member_counted_since_the_last_sample),
        cmocka_unit_test(an_off_cpu_sample_tells_of_the_blocked_thread),
        cmocka_unit_test(deferred_chains_join_by_thread_and_cookie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
