/* Runs the analyzer on a built recording. */
#pragma once

#include "analyzer/analyzer.h"
#include "tests/support/perf_builder.h"

struct analysis_result {
    /* "EVENT OBJECT WEIGHT UNIT" for each innermost object and event, joined by ", ".
     * After a failure, the error's message. */
    struct writer sums;
    struct writer messages; /* A line for each note and warning. */
};

/* Maps /a at 0xa000, /b at 0xb000 and so on up to /f in the process. No such file is there. */
void build_objects(struct perf_builder *perf, uint32_t pid);

struct analysis_result analyze_built(struct perf_builder *perf, struct analyzer_options options);
void analysis_result_free(struct analysis_result *result);

#define ANALYSIS(name, perf, ...) \
    CLEANUP(analysis_result_free) \
    struct analysis_result name = analyze_built(perf, (struct analyzer_options){__VA_ARGS__})

#define assert_sums(perf, expected, ...)                           \
    do {                                                           \
        ANALYSIS(result_, perf, __VA_ARGS__);                      \
        assert_string_equal(writer_text(&result_.sums), expected); \
    } while (0)

/* For those who need the profile itself. */
struct error *analyze_into(struct bytes recording, const struct analyzer_options *options,
                           struct profile *profile);
