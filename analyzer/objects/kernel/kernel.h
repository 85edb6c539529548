/* The objects for the kernel and its modules. They are named from a list of symbols, or from
 * vmlinux and .ko files. */
#pragma once

#include "analyzer/objects/kernel/kallsyms_cache.h"
#include "analyzer/objects/object_base.h"

extern const struct object_ops kernel_object_ops;

/* Completes a new object. `kernel` is the kernel that a module belongs to, or the object itself. */
void kernel_object_init(struct object_base *base, const struct object_base *kernel,
                        struct kallsyms_cache *lists);
