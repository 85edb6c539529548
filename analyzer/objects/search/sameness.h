/* Whether a file is the one that was mapped, where no build id tells. */
#pragma once

#include "analyzer/objects/search/elf_search.h"

/* What shows that the image cannot have given the object's first mapping, or NULL. */
const char *layout_contradiction(const struct search_target *target, const struct elf_image *image);

/* Whether an open file has the inode that the mapping recorded. */
bool is_mapped_inode(const struct recorded_mapping *mapping, int fd, const struct stat *status);
/* What shows that a file at the recorded path on this machine is another than was mapped, or
 * NULL. */
const char *inode_contradiction(const struct search_target *target, const struct candidate *file);

/* perf reads build ids when it ends, by path. For a process in a chroot or in a container that has
 * gone, the path leads to the host's file and not to the mapped one. This tells whether that
 * happened. */
bool build_id_is_of_another_file(const struct search_target *target);
