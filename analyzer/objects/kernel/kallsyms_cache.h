/* The lists of kernel symbols that a run has read. Many recordings and modules use one list, and it
 * is read once. Any thread may ask. */
#pragma once

#include "analyzer/objects/search/search.h"
#include "formats/kernel/kallsyms.h"

struct kallsyms_cache *kallsyms_cache_create(void);
void kallsyms_cache_destroy(struct kallsyms_cache *cache);

/* The candidate may also be a path that is not yet open: a named pipe can be opened only once.
 *
 * The result lasts as long as the cache. Unless the candidate is a plain file, which can be read
 * again, *text is its bytes. Lines that cannot be read are reported the first time. */
MUST_USE struct error *kallsyms_cache_read(struct kallsyms_cache *cache,
                                           const struct candidate *file,
                                           const struct reporter *reporter,
                                           const struct kallsyms **symbols, struct bytes *text);
