/* What to take from a recording, and how to name it. */
#pragma once

#include "base/reporter.h"

struct mapping;
struct perf_reader;
struct sample_facts;
struct trace_view;

enum weight_kind {
    WEIGHT_PERIOD,
    WEIGHT_SAMPLES,
    WEIGHT_OFF_CPU,
    WEIGHT_WALL,
};

/* For those who need more than the profile holds. The calls come one at a time. */
struct analysis_observer {
    /* Each sample in order, also USE_EVIDENCE and those of an event that is dropped in the end. */
    void (*sample)(void *context, const struct sample_facts *facts, const struct trace_view *trace);
    /* Each executable mapping. This one alone may come at the same time as another. */
    void (*mapping)(void *context, const struct mapping *mapping);
    void (*finished)(void *context, const struct perf_reader *reader);
    void *context;
};

/* Zero means the default. */
struct analyzer_options {
    const char *event; /* NULL: the first that has samples. "all": every one. */
    /* Without `event`, also reads the events that are not the default, as `reflame html` needs. */
    bool keep_other_events;
    enum weight_kind weight;
    bool no_inline, no_stitch;
    bool lines, symbol_versions, signatures;
    /* Keeps the objects of every input in the store. Otherwise, and unless there is an observer,
     * only those of the last one are sure to be there. */
    bool keep_objects;
    bool merge_inputs; /* In a sum: see load/merge.h. */
    unsigned threads;  /* 0: all usable cores. */
    const struct reporter *reporter;
    const struct analysis_observer *observer;
};
