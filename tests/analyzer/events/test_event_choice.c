#include "tests/support/analysis.h"
#include "tests/support/unit.h"

enum {
    PID = 7,
    FIELDS = BUILT_FIELDS | PERF_SAMPLE_IDENTIFIER,
};

static void add_events(struct perf_builder *perf, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        build_event(perf, names[i],
                    (struct perf_attr){.config = i, .sample_type = FIELDS, .sample_id_all = true});
    build_objects(perf, PID);
}

static void add_sample(struct perf_builder *perf, uint32_t event, uint64_t ip, uint64_t period)
{
    struct built_at at = {event, .tid = PID, .time = perf->records.size};
    build_sample(perf, (struct built_sample){at, .ip = ip, .period = period});
}

/* The first event has no samples, and the second has the last one. */
static void build_three(struct perf_builder *perf)
{
    add_events(perf, (const char *const[]){"branches", "cycles:ppp", "instructions:u"}, 3);
    add_sample(perf, 2, 0xb000, 5);
    add_sample(perf, 2, 0xb000, 6);
    add_sample(perf, 1, 0xa000, 100);
}

TEST(the_default_is_the_first_event_that_has_samples)
{
    for (int pipe = 0; pipe < 2; pipe++) {
        BUILDER perf = {.pipe = pipe};
        build_three(&perf);
        ANALYSIS(result, &perf);
        assert_string_equal(writer_text(&result.sums), "cycles:ppp a 100 cycles");
        assert_string_equal(writer_text(&result.messages),
                            "test: showing cycles:ppp; it also has instructions:u: choose with "
                            "--event NAME or --event all\n");
    }
}

TEST(an_event_is_named_with_or_without_modifiers)
{
    BUILDER perf = {0};
    build_three(&perf);
    assert_sums(&perf, "instructions:u b 11 instructions", .event = "instructions:u");
    ANALYSIS(result, &perf, .event = "instructions", .weight = WEIGHT_SAMPLES);
    assert_string_equal(writer_text(&result.sums), "instructions:u b 2 samples");
    assert_int_equal(result.messages.size, 0);
    assert_sums(&perf,
                "test: no event is called 'instr'; the recording has branches, cycles:ppp, "
                "instructions:u",
                .event = "instr");
}

TEST(an_event_without_samples_points_to_the_others)
{
    BUILDER perf = {0};
    build_three(&perf);
    ANALYSIS(result, &perf, .event = "branches");
    assert_int_equal(result.sums.size, 0);
    assert_string_equal(writer_text(&result.messages),
                        "test: branches has no samples, unlike cycles:ppp, instructions:u\n");
}

TEST(all_keeps_the_events_apart)
{
    BUILDER perf = {0};
    build_three(&perf);
    assert_sums(&perf, "cycles:ppp a 100 cycles, instructions:u b 11 instructions", .event = "all");
}

TEST(an_exact_name_wins_over_a_stem)
{
    BUILDER perf = {0};
    add_events(&perf, (const char *const[]){"cycles:k", "cycles"}, 2);
    add_sample(&perf, 0, 0xa000, 1);
    add_sample(&perf, 1, 0xb000, 2);
    assert_sums(&perf, "cycles b 2 cycles", .event = "cycles");
}

TEST(other_modifiers_name_another_event)
{
    BUILDER perf = {0};
    build_three(&perf);
    assert_sums(&perf,
                "test: no event is called 'instructions:k'; the recording has branches, "
                "cycles:ppp, instructions:u",
                .event = "instructions:k");

    BUILDER hybrid = {0};
    add_events(&hybrid,
               (const char *const[]){"cpu_atom/cycles/u", "cpu_core/cycles/u", "cpu_core/cycles/k"},
               3);
    add_sample(&hybrid, 0, 0xa000, 1);
    add_sample(&hybrid, 1, 0xa000, 20);
    add_sample(&hybrid, 2, 0xb000, 300);
    assert_sums(&hybrid, "cycles:u a 21 cycles", .event = "cycles:u");
}

TEST(the_kinds_of_core_of_a_hybrid_cpu_count_as_one_event)
{
    BUILDER perf = {0};
    add_events(&perf, (const char *const[]){"cpu_atom/cycles/", "branches", "cpu_core/cycles/"}, 3);
    add_sample(&perf, 1, 0xb000, 1);
    add_sample(&perf, 2, 0xa000, 20);
    assert_sums(&perf, "cycles a 20 cycles");
    add_sample(&perf, 0, 0xa000, 300);
    assert_sums(&perf, "cycles a 320 cycles");
    assert_sums(&perf, "cycles a 320 cycles", .event = "cycles");
    assert_sums(&perf, "cpu_atom/cycles/ a 300 cycles", .event = "cpu_atom/cycles/");
}

TEST(the_members_of_a_sampled_group_weigh_what_they_counted)
{
    BUILDER perf = {.grouped = true};
    struct perf_attr attr = {.sample_type = FIELDS | PERF_SAMPLE_READ,
                             .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
                             .sample_id_all = true};
    build_event(&perf, "cycles", attr);
    build_event(&perf, "faults", attr);
    build_objects(&perf, PID);
    static const uint64_t counts[][2] = {{100, 3}, {250, 3}, {260, 10}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        build_sample(&perf, (struct built_sample){{.tid = PID, .time = 10 + i},
                                                  .ip = 0xa000 + 0x1000 * i,
                                                  .period = 1,
                                                  .counters = {counts[i], 2}});
    assert_sums(&perf, "cycles a 100 cycles, cycles b 150 cycles, cycles c 10 cycles");
    assert_sums(&perf, "faults a 3 faults, faults c 7 faults", .event = "faults");
    assert_sums(&perf, "cycles a 1 samples, cycles b 1 samples, cycles c 1 samples", .event = "all",
                .weight = WEIGHT_SAMPLES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_first_event_that_has_samples),
        cmocka_unit_test(an_event_is_named_with_or_without_modifiers),
        cmocka_unit_test(an_event_without_samples_points_to_the_others),
        cmocka_unit_test(all_keeps_the_events_apart),
        cmocka_unit_test(an_exact_name_wins_over_a_stem),
        cmocka_unit_test(other_modifiers_name_another_event),
        cmocka_unit_test(the_kinds_of_core_of_a_hybrid_cpu_count_as_one_event),
        cmocka_unit_test(the_members_of_a_sampled_group_weigh_what_they_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
