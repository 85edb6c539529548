/* The fields of `perf script` that follow the stack, and say nothing about it: registers, branch
 * records, instructions, the physical address, page sizes and IPC, in that order.
 *
 * Without a call graph they end the sample's one line. With one they have a line of their own after
 * the frames, in the place of the blank line. A few more fields always have lines of their own. */
#pragma once

#include "formats/text/span.h"

enum {
    ADDRESS_COLUMNS = 16 /* perf pads every address to so many. */
};

/* perf pads with blanks, where symbol lists and hex dumps pad with zeros. */
static inline bool is_perf_number(struct span word)
{
    uint64_t number;
    return span_to_hex(word, &number) && (*word.start != '0' || span_length(word) == 1);
}

/* `text` is a sample's line, or a part of it that runs to its end. */
struct span without_trailing_fields(struct span text);

/* Whether a line holds those fields alone. */
bool is_trailing_fields(struct span line);

/* Source code, disassembly, a metric, BPF output, or a record that is no sample. */
bool is_script_extra(struct span line);
