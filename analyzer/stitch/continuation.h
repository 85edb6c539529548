/* Continues a stack past the end of its dump, one caller at a time. For each it takes the best
 * evidence there is, and gives up where that disagrees with itself:
 *
 *  1. the same call, seen in another sample with its caller ("stitched");
 *  2. the same slot, always seen with one caller, and with the same values in the callee-saved
 *     registers that never changed there ("bridged");
 *  3. for a frame that fills half the dump or more, a bridge (also "bridged"). */
#pragma once

#include "analyzer/stitch/bridge.h"

/* Whether a frame with this stack pointer fills half the dump or more. */
bool frame_is_large(const struct sample_facts *facts, const struct known_frame *frame, uint64_t sp);

/* Whether a trace ran out of dump at a frame that other samples can be asked about. */
bool can_continue(const struct trace_view *trace);

/* Sets `whole` to the trace with its callers. False if they do not reach the stack's end. */
bool continue_trace(struct links *links, struct bridger *bridger, const struct sample_facts *facts,
                    const struct trace_view *trace, struct trace *whole);
