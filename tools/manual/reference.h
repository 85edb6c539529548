/* The text of the reference, apart from its markup. */
#pragma once

#include "base/writer.h"

/* Text has `backquotes` around what the user types. A term is typed as a whole. */
struct page_style {
    void (*heading)(struct writer *out, unsigned level, const char *text);
    void (*paragraph)(struct writer *out, const char *text);
    void (*begin_list)(struct writer *out, const char *terms);
    void (*item)(struct writer *out, const char *term, const char *text);
};

void write_reference(struct writer *out, const struct page_style *style);
