/* Where vmlinux and a kernel module's .ko file are looked for, and how they are checked. */
#pragma once

#include "analyzer/objects/kernel/recorded_kernel.h"
#include "analyzer/objects/search/elf_search.h"

/* Sets *slide, the runtime address minus the ELF address, if a file is found. */
struct found_elf find_vmlinux(struct search_target *target, const struct recorded_kernel *kernel,
                              uint64_t *slide);
struct found_elf find_kernel_module(struct search_target *target);
