/* Writes an annotation, for people or as JSON. */
#pragma once

#include "render/annotate/annotation.h"

struct annotate_options {
    const char *function; /* An expression, or NULL. */
    bool source_only, asm_only;
    bool full; /* Cold stretches are not folded. */
};

void write_annotation_text(struct writer *writer, const struct annotation *annotation,
                           const struct annotate_options *options, bool has_colour);
void write_annotation_json(struct writer *writer, const struct annotation *annotation,
                           const struct annotate_options *options);
