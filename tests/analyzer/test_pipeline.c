/* From records to the profile: the order of samples on many threads, and the merging of stacks. */
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"
#include "tests/support/analysis.h"
#include "tests/support/unit.h"

enum {
    FIRST_TIME = 10,
    MANY_SAMPLES = 100000, /* More than can wait for the sink. */
    PAUSE_MICROSECONDS = 100000,
};

static const struct perf_attr with_chains = {.sample_type = BUILT_FIELDS | PERF_SAMPLE_CALLCHAIN};

static uint64_t address_of(uint64_t sample)
{
    return 0xa000 + sample % 4093;
}

struct progress {
    uint64_t seen, misplaced;
};

/* It stalls at the start, so that the other threads fill the queue. */
static void take_slowly(void *context, const struct sample_facts *facts,
                        const struct trace_view *trace)
{
    struct progress *progress = context;
    if (!progress->seen)
        usleep(PAUSE_MICROSECONDS);
    progress->misplaced += facts->time != FIRST_TIME + progress->seen || !trace->count ||
                           trace->frames->site->address != address_of(progress->seen) - 0xa000;
    progress->seen++;
}

static void ignore_mapping(void *context, const struct mapping *mapping)
{
    (void)context, (void)mapping;
}

static void ignore_end(void *context, const struct perf_reader *reader)
{
    (void)context, (void)reader;
}

static void check_order(struct perf_builder *perf)
{
    build_event(perf, "cycles", (struct perf_attr){.sample_type = BUILT_FIELDS});
    build_objects(perf, 1);
    for (uint64_t i = 0; i < MANY_SAMPLES; i++) {
        build_sample(perf, (struct built_sample){.at = {.tid = 1, .time = FIRST_TIME + i},
                                                 .ip = address_of(i),
                                                 .period = 1});
        if (i % 1000 == 0)
            build_round(perf);
    }
    struct bytes recording = perf_builder_finish(perf);
    for (unsigned threads = 1; threads <= 64; threads *= 4) {
        struct progress progress = {0};
        struct analysis_observer observer = {take_slowly, ignore_mapping, ignore_end, &progress};
        CLEANUP(profile_free) struct profile profile = {0};
        assert_null(analyze_into(
            recording, &(struct analyzer_options){.threads = threads, .observer = &observer},
            &profile));
        assert_int_equal(progress.seen, MANY_SAMPLES);
        assert_int_equal(progress.misplaced, 0);
    }
}

TEST(a_slow_sink_gets_each_sample_once_and_in_order)
{
    BUILDER plain = {0};
    check_order(&plain);
    BUILDER packed = {.pipe = true, .compressed = PERF_RECORD_COMPRESSED};
    check_order(&packed);
}

/* Two files that had one path are two objects to the analyzer, and one to the profile. */
TEST(stacks_of_different_sites_with_equal_locations_are_one)
{
    BUILDER perf = {0};
    build_event(&perf, "cycles", with_chains);
    for (uint32_t pid = 1; pid <= 2; pid++) {
        struct built_at at = {.tid = pid, .time = pid};
        build_mmap(&perf, at,
                   (struct perf_mmap){.start = 0xa000,
                                      .size = 0x1000,
                                      .inode = pid,
                                      .prot = PROT_READ | PROT_EXEC,
                                      .path = "/a"});
        for (uint64_t leaf = 0xa010; leaf <= 0xa020; leaf += 0x10)
            build_sample(
                &perf, (struct built_sample){at, .ip = leaf, .period = 1,
                                             .callchain = WORDS(PERF_CONTEXT_USER, leaf, 0xa100)});
    }
    CLEANUP(profile_free) struct profile profile = {0};
    assert_null(analyze_into(perf_builder_finish(&perf), &(struct analyzer_options){0}, &profile));
    const struct profile_entry *entries = profile.entries.items;
    assert_int_equal(profile.entries.count, 4);
    assert_int_not_equal(entries[0].stack, entries[1].stack);
    assert_int_equal(entries[0].stack, entries[2].stack);
    assert_int_equal(entries[1].stack, entries[3].stack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_sink_gets_each_sample_once_and_in_order),
        cmocka_unit_test(stacks_of_different_sites_with_equal_locations_are_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
