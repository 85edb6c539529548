/* Folded stacks: "root;caller;leaf COUNT", or with two counts as difffolded.pl writes them. */
#pragma once

#include "formats/text/count.h"
#include "formats/text/lines.h"
#include "formats/text/options.h"

struct folded_line {
    struct span stack;
    struct decimal_count count;
};

/* Takes the last count alone. */
bool parse_folded_line(struct span line, struct folded_line *parsed);
/* "#1;main 5" is no comment: a thread may have that name. */
bool is_folded_comment(struct span line);
/* What a tag such as "_[k]", or a name such as "[unknown]", says. */
enum frame_kind folded_frame_kind(struct span name);

MUST_USE struct error *read_folded(struct lines *lines, bool two_columns,
                                   const struct text_options *options, struct profile *profile);
