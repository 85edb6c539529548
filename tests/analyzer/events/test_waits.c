#include "tests/support/analysis.h"
#include "tests/support/unit.h"

enum {
    PID = 7,
    FIELDS = BUILT_FIELDS | PERF_SAMPLE_IDENTIFIER,
    TIMER = 0,
    SWITCHES = 1,
};

static struct perf_attr software(uint64_t config, uint64_t period)
{
    return (struct perf_attr){PERF_TYPE_SOFTWARE, config, period, FIELDS, .sample_id_all = true};
}

static void begin(struct perf_builder *perf)
{
    build_event(perf, "cpu-clock", software(PERF_COUNT_SW_CPU_CLOCK, 10));
    build_event(perf, "context-switches", software(PERF_COUNT_SW_CONTEXT_SWITCHES, 1));
    build_objects(perf, PID);
}

static void sample(struct perf_builder *perf, uint32_t event, uint32_t tid, uint64_t time,
                   uint64_t ip)
{
    build_sample(perf, (struct built_sample){{event, PID, tid, .time = time},
                                             .ip = ip,
                                             .period = event == TIMER ? 10 : 1});
}

static void change(struct perf_builder *perf, uint32_t tid, uint64_t time, uint16_t misc)
{
    build_words(perf, (struct built_at){0, PID, tid, .time = time}, PERF_RECORD_SWITCH, misc,
                (struct words){0});
}

/* An ip of 0 gives no sample. */
static void stop(struct perf_builder *perf, uint32_t tid, uint64_t time, uint64_t ip)
{
    if (ip)
        sample(perf, SWITCHES, tid, time, ip);
    change(perf, tid, time, PERF_RECORD_MISC_SWITCH_OUT);
}

static void resume(struct perf_builder *perf, uint32_t tid, uint64_t time)
{
    change(perf, tid, time, 0);
}

TEST(each_thread_waits_until_it_runs_again)
{
    BUILDER perf = {0};
    begin(&perf);
    stop(&perf, PID, 100, 0xa000);
    stop(&perf, PID + 1, 150, 0xb000);
    resume(&perf, PID, 400);
    sample(&perf, TIMER, PID, 410, 0xc000);
    stop(&perf, PID, 420, 0xa000);
    resume(&perf, PID, 425);
    resume(&perf, PID + 1, 650);
    assert_sums(&perf, "off-cpu a 305 ns, off-cpu b 500 ns", .weight = WEIGHT_OFF_CPU);
    static const char *const events[] = {NULL, "all", "cpu-clock", "context-switches"};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        assert_sums(&perf, "wall a 305 ns, wall b 500 ns, wall c 10 ns", .weight = WEIGHT_WALL,
                    .event = events[i]);
}

TEST(a_wait_ends_with_the_recording_unless_the_thread_is_gone)
{
    BUILDER perf = {0};
    begin(&perf);
    stop(&perf, PID, 100, 0xa000);
    build_task(&perf, (struct built_at){0, PID, PID + 1, .time = 110}, PERF_RECORD_EXIT, PID);
    stop(&perf, PID + 1, 120, 0xb000);
    stop(&perf, UINT32_MAX, 130, 0xc000);
    stop(&perf, 0, 140, 0xd000);
    resume(&perf, PID + 2, 1100);
    assert_sums(&perf, "off-cpu a 1000 ns", .weight = WEIGHT_OFF_CPU);
}

TEST(a_wait_without_a_sample_is_given_to_no_stack)
{
    BUILDER perf = {.command = (const char *const[]){"perf", "record", "-g", "-e", "cs", "-c9",
                                                     "--switch-events", "./app", NULL}};
    begin(&perf);
    stop(&perf, PID, 100, 0xa000);
    resume(&perf, PID, 200);
    stop(&perf, PID, 300, 0);
    resume(&perf, PID, 600);
    ANALYSIS(result, &perf, .weight = WEIGHT_OFF_CPU);
    assert_string_equal(writer_text(&result.sums), "off-cpu a 100 ns");
    assert_non_null(
        strstr(writer_text(&result.messages), "300 ns of waiting (75.00% of the time)"));
    assert_non_null(strstr(writer_text(&result.messages), "context-switches/period=1/"));
    assert_null(strstr(writer_text(&result.messages), "-c9"));
}

TEST(of_two_events_that_see_switches_the_one_that_sees_all_counts)
{
    BUILDER perf = {0};
    build_event(&perf, "context-switches", software(PERF_COUNT_SW_CONTEXT_SWITCHES, 50));
    struct perf_attr tracepoint = software(300, 1);
    tracepoint.type = PERF_TYPE_TRACEPOINT;
    build_event(&perf, "sched:sched_switch", tracepoint);
    build_objects(&perf, PID);
    sample(&perf, 0, PID, 99, 0xb000);
    stop(&perf, PID, 100, 0xa000);
    resume(&perf, PID, 200);
    assert_sums(&perf, "off-cpu a 100 ns", .weight = WEIGHT_OFF_CPU);
}

TEST(a_counter_sampled_at_a_frequency_measures_time)
{
    BUILDER perf = {0};
    build_event(
        &perf, "cycles",
        (struct perf_attr){
            .sample_period = 4000, .freq = true, .sample_type = FIELDS, .sample_id_all = true});
    build_event(&perf, "context-switches", software(PERF_COUNT_SW_CONTEXT_SWITCHES, 1));
    build_objects(&perf, PID);
    stop(&perf, PID, 100, 0xa000);
    resume(&perf, PID, 200);
    sample(&perf, TIMER, PID, 300, 0xb000);
    assert_sums(&perf, "wall a 100 ns, wall b 250000 ns", .weight = WEIGHT_WALL);
}

/* Since perf 6.16 the blocked thread is described in the raw data. */
TEST(perfs_own_off_cpu_event_weighs_its_period)
{
    for (int in_raw = 0; in_raw < 2; in_raw++) {
        BUILDER perf = {0};
        build_event(&perf, "cpu-clock", software(PERF_COUNT_SW_CPU_CLOCK, 10));
        struct perf_attr attr = software(PERF_COUNT_SW_BPF_OUTPUT, 1);
        attr.sample_type |= in_raw ? PERF_SAMPLE_RAW : PERF_SAMPLE_CALLCHAIN;
        build_event(&perf, "offcpu-time", attr);
        build_objects(&perf, PID);
        sample(&perf, TIMER, PID, 50, 0xb000);
        CLEANUP(writer_free) struct writer raw = {0};
        struct words words =
            WORDS((uint64_t)PID << 32 | PID, 9000, 2, PERF_CONTEXT_USER, 0xa000, 0);
        for (size_t i = 0; i < words.count; i++)
            put_number(&perf, &raw, words.items[i], sizeof(uint64_t));
        build_sample(&perf, (struct built_sample){{1, .tid = in_raw ? 99 : PID, .time = 60},
                                                  .ip = in_raw ? 0 : 0xa000,
                                                  .period = in_raw ? 1 : 9000,
                                                  .callchain = WORDS(PERF_CONTEXT_USER, 0xa000),
                                                  .raw = written_bytes(&raw)});
        assert_sums(&perf, "off-cpu a 9000 ns", .weight = WEIGHT_OFF_CPU);
        assert_sums(&perf, "wall a 9000 ns, wall b 10 ns", .weight = WEIGHT_WALL);
        assert_sums(&perf, "cpu-clock b 10 ns");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_waits_until_it_runs_again),
        cmocka_unit_test(a_wait_ends_with_the_recording_unless_the_thread_is_gone),
        cmocka_unit_test(a_wait_without_a_sample_is_given_to_no_stack),
        cmocka_unit_test(of_two_events_that_see_switches_the_one_that_sees_all_counts),
        cmocka_unit_test(a_counter_sampled_at_a_frequency_measures_time),
        cmocka_unit_test(perfs_own_off_cpu_event_weighs_its_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
