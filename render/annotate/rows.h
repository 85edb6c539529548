/* What the text views of an annotated function share: rows with cost columns and colour, source
 * text, and the folding of cold stretches. */
#pragma once

#include "base/text.h"
#include "render/annotate/annotation.h"

struct row_printer {
    struct writer *writer;
    const struct annotation *annotation;
    const struct annotated_function *function;
    bool has_colour, is_full;
    bool is_coloured; /* The row that is being written. */
};

/* Starts a row with its total and self columns. A NULL cost leaves them blank. Self includes the
 * samples in inlined code, since the row names the function that they are the self cost of. */
void row_begin(struct row_printer *printer, const struct instruction_cost *cost);
void row_end(struct row_printer *printer);

/* A weight as a share of all the samples that the filters keep. */
struct number_text row_percent(const struct row_printer *printer, uint64_t weight);

/* Safe text from the listing's pool. */
void row_write_listed(struct row_printer *printer, string_id text);
/* "file.c:12", with the base name of the path. */
void row_write_position(struct row_printer *printer, string_id file, uint32_t line);
/* A line of source with its tabs expanded, cut if it is very long. */
void row_write_source(struct row_printer *printer, const char *text, size_t length);

/* Whether a cost is large enough to keep its row, and those around it, from being folded. */
bool row_is_warm(const struct row_printer *printer, const struct instruction_cost *cost);
/* Turns the marks of warm rows into marks of the rows that are shown. */
void rows_choose_shown(const struct row_printer *printer, bool *marks, size_t count);
/* Writes the row that stands for so many folded ones, which `noun` names in the plural. */
void row_write_fold(struct row_printer *printer, const struct instruction_cost *cost, size_t count,
                    const char *noun);

/* The two views. `with_source` interleaves the source lines with the instructions. */
void write_instruction_rows(struct row_printer *printer, bool with_source);
void write_source_rows(struct row_printer *printer);
