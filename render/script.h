/* Every sample as text, in the layout of `perf script`. */
#pragma once

#include "render/view.h"

/* Whether the input has single samples. Folded stacks and flame graphs hold only sums. */
bool script_has_samples(const struct view *view);

/* The profile must have kept its samples. With `explain`, each frame's line ends with how the frame
 * was found, and why it has no name. */
void write_script(struct writer *writer, const struct view *view, bool explain);
