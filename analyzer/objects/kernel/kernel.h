/* The names of the kernel and its modules: from a list of symbols, or from vmlinux and .ko files.
 */
#pragma once

#include "analyzer/objects/state.h"

/* Where a list of symbols, or the object's ELF file, lay in the recorded kernel. */
struct kernel_names {
    const struct kallsyms *list;
    uint64_t list_slide;  /* Runtime address minus listed address. */
    bool list_is_of_boot; /* So it is right about modules and generated code too. */
    uint64_t elf_slide;   /* Runtime address minus ELF address. */
};

void kernel_prefetch(struct object_state *state);
bool kernel_function_at(struct object_state *state, uint64_t address, struct range *range);
void kernel_name_addresses(struct object_state *state, const struct naming_request *request);
enum cause kernel_cause(struct object_state *state);

/* The symbol whose runtime address is the offset of the kernel's mapping. */
const char *kernel_reference_symbol(const struct object_state *kernel);
/* The recorded build id, or that of the running kernel if the recording was made under it. */
struct build_id kernel_build_id(const struct object_state *kernel);
/* Whether a kernel can have been moved so far. */
bool is_kernel_slide(uint64_t slide);

/* Sets the list's members of state->kernel_names. */
void find_kallsyms(struct object_state *state);
/* Sets state->binary, state->debug and elf_slide. */
void find_kernel_elf(struct object_state *state);
