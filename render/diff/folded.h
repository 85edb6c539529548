/* A comparison as folded stacks with two counts. */
#pragma once

#include "render/comparison.h"

/* difffolded.pl's "stack BEFORE AFTER". BEFORE is scaled, and rounded to the weights' decimals. */
void write_comparison_folded(struct writer *writer, const struct comparison *comparison);
