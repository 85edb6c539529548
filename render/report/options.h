/* What `reflame report` is asked for. */
#pragma once

#include "base/error.h"
#include "render/roots.h"

enum table_subject {
    BY_FUNCTION,
    BY_OBJECT,
    BY_THREAD,
    BY_LINE,
    BY_TIME,
    BY_GAP,
    BY_INPUT,
    BY_CAUSE,
};

enum table_order {
    ORDER_BY_TOTAL,
    ORDER_BY_SELF,
};

/* The words of --by and --sort. Both end with NULL. */
extern const char *const table_subject_names[];
extern const char *const table_order_names[];

/* Zeroed gives every function, by total cost. */
struct table_options {
    enum table_subject subject;
    enum table_order order;
    /* Expressions. With either, the rows are those whose names match. */
    const char *callers, *callees;
    unsigned limit;  /* The most rows in any list, or 0. */
    double interval; /* Of the rows by time, in seconds. 0 chooses a round one. */
};

static inline bool table_options_show_calls(const struct table_options *options)
{
    return options->callers || options->callees;
}

/* Finds usage errors, so that they can be reported before any input is read. */
MUST_USE struct error *table_options_check(const struct table_options *options);
/* How the view must be made. */
enum root_placement table_root_placement(const struct table_options *options);
