/* The dynamic segment, which leads to a file's tables even when it has no section headers. */
#pragma once

#include "formats/elf/image.h"

/* The value of the first entry with this tag (DT_*), or 0. */
uint64_t elf_dynamic_value(const struct elf_image *image, uint64_t tag);
/* What the entry points to, up to the end of its segment. Empty if there is no such entry. */
struct bytes elf_dynamic_bytes(const struct elf_image *image, uint64_t tag);
/* How many dynamic symbols there are, as the hash tables tell. */
uint64_t elf_dynamic_symbol_count(const struct elf_image *image);
