/* Where a separate debug file is looked for. docs/finding-files.md lists the same places. */
#pragma once

#include "analyzer/objects/search/elf_search.h"

/* `found` is what the search for a binary or a kernel module gave, which may be nothing. */
struct found_elf find_debug_file(struct search_target *target, const struct found_elf *found);
