/* The tables of `reflame report` by function, object, thread and line: what costs how much, and who
 * calls it. */
#pragma once

#include "render/functions.h"
#include "render/report/options.h"

struct row_list {
    VECTOR(struct cost_row) rows; /* Largest first. */
    size_t left_out;              /* By the limit. */
};

struct cost_row {
    uint32_t function;
    /* A sample counts once, however often its stack has the function. In a list of callers or
     * callees, the total is of the samples that have that call, and the self cost of those that end
     * with it. */
    struct cost total, self;
    struct row_list callers, callees; /* Direct ones. */
};

struct event_table {
    uint32_t event;
    struct row_list list;
};

struct cost_tables {
    const struct view *view;
    struct table_options options;
    struct function_list functions;
    VECTOR(struct event_table) tables; /* One for each event that had samples before filtering. */
};

/* Free the tables even after a failure. */
MUST_USE struct error *cost_tables_build(struct cost_tables *tables, const struct view *view,
                                         const struct table_options *options);
void cost_tables_free(struct cost_tables *tables);

/* No line is wider than `columns`, unless that is 0. */
void write_tables_text(struct writer *writer, const struct cost_tables *tables, unsigned columns);
void write_tables_json(struct writer *writer, const struct cost_tables *tables);
