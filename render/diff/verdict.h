/* The gate's verdict in sentences. */
#pragma once

#include "render/diff/table.h"

/* How one output sets sentences. */
struct prose_style {
    void (*write_name)(struct writer *writer, const char *name);
    const char *emphasis;  /* Before and after the verdict's first words. */
    const char *item;      /* Before each line of a list. */
    const char *paragraph; /* Between a line and the next paragraph. */
};

extern const struct prose_style plain_prose;

/* Whether it failed, the causes, and then what write_blind_spots() writes. */
void write_verdict(struct writer *writer, const struct change_table *table,
                   const struct prose_style *style);
/* One sentence, without a full stop, on the tests that could not have seen a growth of the
 * threshold's size. Nothing if there are none. */
void write_blind_spots(struct writer *writer, const struct change_table *table,
                       const struct prose_style *style);
