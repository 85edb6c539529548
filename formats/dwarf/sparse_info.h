/* A large compressed .debug_info, of which only the units that were hit are kept in memory.
 *
 * The section is inflated as a stream into a block of its full size. Of a unit that .debug_aranges
 * lists, and lists for none of the wanted addresses, only the header is written, so the rest takes
 * no memory. libdw reads the block as it would the whole section. Units that are not listed are
 * kept: those are what other units refer to after dwz or GCC's link-time optimization. If a
 * reference does lead into a unit that was left out, the caller starts again with the whole
 * section.
 *
 * Any thread may call these functions. */
#pragma once

#include "formats/dwarf/targets.h"
#include "formats/elf/image.h"

struct sparse_info;

/* NULL if the image's .debug_info is smaller than `min_size`, is not compressed, or cannot be
 * streamed. */
struct sparse_info *sparse_info_create(const struct elf_image *image, uint64_t min_size);
/* Accepts NULL. */
void sparse_info_destroy(struct sparse_info *info);

/* Inflates the first units while the addresses are not yet known. It returns once it has used a
 * fixed amount of memory, or when sparse_info_load() is called. */
void sparse_info_read_ahead(struct sparse_info *info);

/* Gives the section with the units for these addresses. Fails if the section is damaged, or if an
 * earlier call left out a unit that is now needed, and from then on. */
bool sparse_info_load(struct sparse_info *info, const struct dwarf_targets *targets,
                      unsigned threads, struct bytes *contents);

/* Whether a loaded section holds the entry at this address. If not, the section has failed. An
 * address outside the section counts as held. */
bool sparse_info_holds(struct sparse_info *info, const void *entry);
/* Whether that happened since the last call, so that the lookup has to be made again. */
bool sparse_info_take_miss(struct sparse_info *info);
/* Gives back the memory of a section that has failed. No other thread may be reading it. */
void sparse_info_release(struct sparse_info *info);
