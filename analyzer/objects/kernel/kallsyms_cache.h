/* The lists of kernel symbols that a run has read. Many recordings and modules use one list, and it
 * is read once. Any thread may ask. */
#pragma once

#include "analyzer/objects/search/search.h"
#include "formats/kernel/kallsyms.h"

struct kallsyms_cache *kallsyms_cache_create(void);
/* Frees the lists that no object holds and that so many inputs have not asked for. */
void kallsyms_cache_begin_input(struct kallsyms_cache *cache, size_t inputs_to_keep);
void kallsyms_cache_destroy(struct kallsyms_cache *cache);

/* The candidate may also be a path that is not yet open: a named pipe can be opened only once.
 *
 * The result lasts as long as the target. Unless the candidate is a plain file, which can be read
 * again, *text is its bytes. Lines that cannot be read are reported the first time. */
MUST_USE struct error *kallsyms_cache_read(struct kallsyms_cache *cache,
                                           struct search_target *target,
                                           const struct candidate *file,
                                           const struct kallsyms **symbols, struct bytes *text);
