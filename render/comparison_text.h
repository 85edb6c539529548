/* A comparison as text. */
#pragma once

#include "render/comparison.h"

/* difffolded.pl's "stack BEFORE AFTER". BEFORE is scaled, and rounded to the weights' decimals. */
void write_comparison_folded(struct writer *writer, const struct comparison *comparison);

struct change_table_options {
    size_t limit;     /* The most rows, or 0 for all. */
    unsigned columns; /* Names are cut to fit this width, unless it is 0. */
    bool json;
};

/* The functions whose total or self cost changed: those beyond noise first, each from the largest
 * change. Recursion counts once. */
void write_change_table(struct writer *writer, const struct comparison *comparison,
                        struct change_table_options options);
