/* Shortens names to fit their boxes, without knowing the font that will draw them. */
#pragma once

#include "base/writer.h"

struct font {
    double size;
    bool is_monospace;
};

struct font font_named(const char *family, double size);

/* In pixels, as in the widest of the common fonts. The text must be safe (base/text.h). */
double label_width(struct font font, const char *text);

/* Writes the start of the text, with an ellipsis if that is not all. */
void write_start(struct writer *writer, struct font font, const char *text, double room);

/* Gives up a script's directory and template arguments first, then scopes from the left, then the
 * end of the name. Writes nothing if too little would be left. */
void write_label(struct writer *writer, struct font font, const char *name, double room);
