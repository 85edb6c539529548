/* Profiles in text: folded stacks, and the output of `perf script`. The first lines tell which.
 * The text is read as a stream, so memory follows the distinct stacks and not the size. */
#pragma once

#include "base/profile.h"
#include "base/reporter.h"
#include "formats/input.h"

/* Zero means the default. */
struct text_options {
    const char *event;  /* NULL: the first. "all": every one. */
    bool count_samples; /* Each sample weighs 1, not its period. Folded weights stay as they are. */
    bool no_inline, lines, symbol_versions;
    /* "Ljava/io/File" keeps its L, as it does under stackcollapse-perf.pl's --pid and --tid. */
    bool keep_java_prefix;
    /* Folded stacks may have two columns, before and after. The second is the input's weight. The
     * first is added to this profile, as an input of its own, if this is not NULL. */
    struct profile *first_column;
    const struct reporter *reporter;
};

/* Adds the input to the profile, and sets weight_decimals for the weights that it adds. Lines that
 * cannot be read are warned of by number; if no line can, that is an error. */
MUST_USE struct error *text_read(struct input *input, const struct text_options *options,
                                 struct profile *profile);
