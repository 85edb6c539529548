/* The table of changes, and the gate's verdict, as text, Markdown and JSON. */
#pragma once

#include "base/text.h"
#include "render/diff/gate.h"

struct change_table {
    const struct function_changes *changes;
    const struct gate *gate; /* Or NULL. */
    VECTOR(struct change_row {
        string_id function;
        unsigned urgency;
        double size;
    })
    rows;
    size_t left_out;
};

/* The rows are the selected functions, or else all that changed. The gate's causes come first, then
 * its other failures, then the changes beyond noise; each from the largest change in points. A
 * limit of 0 keeps all. */
void change_table_build(struct change_table *table, const struct function_changes *changes,
                        const struct gate *gate, size_t limit);
void change_table_free(struct change_table *table);

/* Names are cut to fit `columns`, unless that is 0. */
void write_changes_text(struct writer *writer, const struct change_table *table, unsigned columns);
void write_changes_markdown(struct writer *writer, const struct change_table *table);
void write_changes_json(struct writer *writer, const struct change_table *table);

/* "+15.2% ±3.1", "new" or "gone". */
struct number_text format_relative_change(struct relative_change change);
/* A mean run's cost. */
struct number_text format_mean_cost(const struct comparison *comparison, enum compared_side side,
                                    struct cost sum);
/* "1.25 s, 1,250 samples", with the number of runs and what the filters keep. */
void write_side_summary(struct writer *writer, const struct comparison *comparison,
                        enum compared_side side);
