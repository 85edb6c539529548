/* Continues stacks that ran off the end of their dump, from what other samples show.
 *
 * It holds samples back for a while, so that later ones can serve too, and passes them on in the
 * order they came. Its memory is fixed. */
#pragma once

#include "analyzer/unwind/trace.h"

struct stitcher *stitcher_create(struct trace_sink next);
void stitcher_destroy(struct stitcher *stitcher);
DEFINE_CLEANUP(struct stitcher *, stitcher_destroy)

struct trace_sink stitcher_sink(struct stitcher *stitcher);
/* Passes on all that is still held back. */
void stitcher_flush(struct stitcher *stitcher);
