/* The tables of `reflame report`: what costs how much, and who calls it. */
#pragma once

#include "render/functions.h"

enum table_subject {
    BY_FUNCTION,
    BY_OBJECT,
    BY_THREAD,
    BY_LINE,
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
    unsigned limit; /* The most rows in any list, or 0. */
};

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

static inline bool table_options_show_calls(const struct table_options *options)
{
    return options->callers || options->callees;
}

/* Finds usage errors, so that they can be reported before any input is read. */
MUST_USE struct error *table_options_check(const struct table_options *options);
/* How the view must be made. */
enum root_placement table_root_placement(const struct table_options *options);

/* Free the tables even after a failure. */
MUST_USE struct error *cost_tables_build(struct cost_tables *tables, const struct view *view,
                                         const struct table_options *options);
void cost_tables_free(struct cost_tables *tables);

/* No line is wider than `columns`, unless that is 0. */
void write_tables_text(struct writer *writer, const struct cost_tables *tables, unsigned columns);
void write_tables_json(struct writer *writer, const struct cost_tables *tables);
