/* pprof's profile.proto as input: from Go, Pyroscope, Parca, or `reflame export`.
 *
 * Its sample types are the events, and names are made as for `perf script` text. Nothing is
 * symbolized: a location without a function is shown as its mapping. */
#pragma once

#include "formats/input.h"
#include "formats/text/options.h"

/* As text_read. */
MUST_USE struct error *pprof_read(struct input *input, const struct text_options *options,
                                  struct profile *profile);
