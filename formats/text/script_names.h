/* The kind and the name of a frame that `perf script` printed. */
#pragma once

#include "base/frame.h"
#include "base/writer.h"
#include "formats/text/options.h"
#include "formats/text/script_line.h"

/* The frame's object is empty if it is not known. */
enum frame_kind script_frame_kind(const struct script_frame *frame);

void write_script_name(struct writer *out, const struct script_frame *frame, enum frame_kind kind,
                       const struct text_options *options);

/* perf-map-agent names inlined Java methods "outer->inner". Takes the innermost, if there is a
 * host. */
bool take_jit_inline(struct span *symbol, struct span *inner);
