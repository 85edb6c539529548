/* Flame graphs as input. reflame's own, and its pages, give back the profile that they hold;
 * flamegraph.pl's and inferno's give back what they drew. No entity is expanded, and no other file
 * is opened. */
#pragma once

#include "base/writer.h"
#include "formats/text/text.h"

/* As text_read. `first_column` gets the "before" of a graph that `reflame diff` drew. To `naming`
 * go the words for how the frames were named, separated by spaces. */
MUST_USE struct error *svg_read(struct input *input, const struct text_options *options,
                                struct profile *profile, struct writer *naming);
