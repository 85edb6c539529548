/* What all the tables of `reflame report` share: a heading for each event, lines that fit the
 * terminal, and the frame of the JSON document. */
#pragma once

#include "base/json.h"
#include "base/text.h"
#include "render/report/options.h"
#include "render/view.h"

enum {
    PERCENT_DECIMALS = 4, /* In JSON. */
    NANOSECOND_DECIMALS = 9,
};

struct sheet {
    struct writer *writer;
    const struct view *view;
    size_t columns; /* SIZE_MAX unless the output is a terminal. */
    bool is_json;
    struct json json;
    struct writer line; /* The line of text that is being built. It may hold any bytes. */
    size_t tables;      /* Begun so far. */
};

/* No line is wider than `columns`, unless that is 0. */
struct sheet sheet_create(struct writer *writer, const struct view *view, unsigned columns,
                          bool is_json);
void sheet_free(struct sheet *sheet);

/* A table's rows go between sheet_begin_table() and sheet_end_table(), and all tables between
 * sheet_begin() and sheet_end(). In JSON a table is an object, in which the caller adds "rows". The
 * event is NO_ID if the profile has none. */
void sheet_begin(struct sheet *sheet, enum table_subject subject);
void sheet_begin_table(struct sheet *sheet, uint32_t event);
void sheet_end_table(struct sheet *sheet);
void sheet_end(struct sheet *sheet);

/* Writes sheet->line, made safe and cut to the width. */
void sheet_end_line(struct sheet *sheet);
/* Says that --limit left out so many rows, unless that is 0. */
void sheet_note_left_out(struct sheet *sheet, size_t rows);

/* A weight in a column: times have their unit, and other units are named by the heading. */
struct number_text sheet_cost_text(const struct sheet *sheet, uint32_t event, uint64_t weight);
/* null for "". */
void sheet_json_text(struct sheet *sheet, const char *key, string_id text);
void sheet_json_weight(struct sheet *sheet, const char *key, uint64_t weight);
