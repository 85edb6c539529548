/* Where the list of the kernel's symbols is looked for, and how it is checked. */
#pragma once

#include "analyzer/objects/kernel/kallsyms_cache.h"
#include "analyzer/objects/kernel/recorded_kernel.h"

/* Zeroed is none. */
struct found_kallsyms {
    const struct kallsyms *list;
    uint64_t slide;  /* Runtime address minus listed address. */
    bool is_of_boot; /* It is from the recorded boot, so right about modules and BPF code too. */
};

/* The target is the kernel or one of its modules. */
struct found_kallsyms find_kallsyms(struct search_target *target,
                                    const struct recorded_kernel *kernel,
                                    struct kallsyms_cache *cache);
