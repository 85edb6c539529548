/* The stubs through which a file calls functions that are bound at run time.
 *
 * Linkers differ in the size and order of stubs, so none is assumed: each stub's instructions tell
 * which slot it jumps through, and that slot's relocation tells the function. */
#pragma once

#include "base/vector.h"
#include "formats/elf/image.h"

struct plt_stub {
    struct range range; /* First, for base/sorted.h. */
    uint32_t symbol;    /* In .dynsym; or 0, and then `target` is set. */
    uint64_t target;    /* The function in this file, or the resolver that will choose one. */
};

typedef VECTOR(struct plt_stub) plt_stubs;

/* Appends the stubs, in order of address. Unknown kinds of stub are left out. */
void plt_read(const struct elf_image *image, plt_stubs *stubs);
/* A quick test that spares reading them. */
bool plt_may_hold(const struct elf_image *image, uint64_t address);
/* The section of nothing but stubs that holds the address, or NULL. */
const struct elf_section *plt_section_at(const struct elf_image *image, uint64_t address);
