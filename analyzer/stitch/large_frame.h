/* Finds the caller of a frame by reading the code of the functions that were sampled above it. This
 * works in an object of any size, but only near a sampled frame.
 *
 * The frame's CFA is its caller's stack pointer. So the caller is a function that other samples
 * show with that stack pointer, and whose code calls the frame's function. Failing that, it may be
 * a function that no sample shows, if a sampled function calls it and its frame fills the space
 * between the two exactly. */
#pragma once

#include "analyzer/stitch/bridge.h"

/* The caller if it was sampled and calls the function directly. This is quick. */
struct bridge large_frame_sampled_caller(struct bridge_query *query);
/* Also by way of tail calls, or over one function that was not sampled. */
struct bridge large_frame_search(struct bridge_query *query);

/* Whether a function that was sampled above `caller` has another callee that would fit in its
 * place: one with a frame of the same size that calls the query's frame too. */
bool caller_has_rival(struct bridge_query *query, const struct known_frame *caller);
/* Whether a function that lies near `caller` in its object would fit in its place. Lambdas and the
 * instances of a template are alike, lie side by side, and are often called through pointers. */
bool caller_has_twin(struct bridge_query *query, const struct known_frame *caller);
