/* Profiles in text: folded stacks, the output of `perf script`, and the stacks that bpftrace, bcc
 * and DTrace print. The first lines tell which.
 * The text is read as a stream, so memory follows the distinct stacks and not the size. */
#pragma once

#include "formats/input.h"
#include "formats/text/options.h"

/* Adds the input to the profile, and sets weight_decimals for the weights that it adds. Lines that
 * cannot be read are warned of by number; if no line can, that is an error. */
MUST_USE struct error *text_read(struct input *input, const struct text_options *options,
                                 struct profile *profile);
