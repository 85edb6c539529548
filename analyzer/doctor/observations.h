/* What the doctor notes while a recording is analyzed, beyond what the profile holds. It refers to
 * the analyzer's sites, so it is of no use after the analyzer is destroyed. */
#pragma once

#include "analyzer/doctor/stack_use.h"
#include "analyzer/options.h"
#include "formats/perf/reader.h"

/* A mapping that held the wanted address in some process. */
struct address_mapping {
    struct unwind_info *info;
    uint64_t start, length, offset;
};

struct recorded_event {
    const char *name, *family;
    struct perf_attr attr;
    bool is_implicit; /* perf added it, and no -e names it. */
};

/* Set the first two members and zero the rest. */
struct observations {
    uint64_t wanted_sample;  /* Counting from 1; 0 for none. */
    uint64_t wanted_address; /* 0 for none. */

    struct analysis_observer observer;
    uint64_t samples;
    uint16_t choice, event; /* Of the last sample that is shown. */
    struct map
        jit_programs; /* From the index of generated code's object to its program's object. */
    struct stack_use stack_use;
    struct sample_facts sample; /* The wanted one, if there are that many. */
    struct trace trace;
    VECTOR(struct address_mapping) address_mappings;

    /* Of the recording. */
    VECTOR(const char *) command;
    VECTOR(struct recorded_event) events;
    const char *kernel_release;
    struct perf_totals totals;
    struct arena arena;
};

/* Never NULL. */
const struct recorded_event *shown_event(const struct observations *observations);

/* For the analyzer's options. The observations must stay where it is. */
const struct analysis_observer *observations_observer(struct observations *observations);
void observations_free(struct observations *observations);
