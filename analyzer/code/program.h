/* The binary under analysis: what every part of code analysis reads and none changes. */
#pragma once

#include "analyzer/code/code.h"
#include "analyzer/code/isa/decoder.h"
#include "base/address_set.h"

/* A target that only the running program knew. */
#define TARGET_UNKNOWN UINT64_MAX

struct program {
    const struct arch *arch;
    const struct instruction_set *set;
    const struct elf_image *image;
    struct known_functions functions;
    uint64_t entry;         /* 0 in a library, whose header may name any address. */
    struct range local_got; /* On MIPS, the entries that no other binary can override. */
    address_set arm_symbols;
};

/* A stretch of code that is analyzed as a whole. */
struct region {
    struct range range;
    bool is_function; /* Otherwise it may hold several functions. */
    bool is_called; /* Its start is known to be an entry, not part of a function that lies apart. */
    bool is_surveyed; /* Its bounds come from the binary's survey. */
};

struct program program_of(const struct arch *arch, const struct elf_image *image,
                          struct known_functions functions);
void program_free(struct program *program);

/* Whether the code at the start of the range is in the Thumb instruction set. */
bool program_is_thumb(const struct program *program, struct range range);

static inline bool program_function_at(const struct program *program, uint64_t address,
                                       struct range *function)
{
    return program->functions.function_at(program->functions.context, address, function) &&
           range_contains(*function, address);
}

static inline bool program_has_code(const struct program *program, uint64_t address)
{
    return elf_image_code_at(program->image, address).size;
}

/* Loads a number that is the same in every run, but for the binary's load address. `size` is
 * negative to extend the sign. */
bool program_constant(const struct program *program, uint64_t address, int size, int64_t *number);

/* The size of the PLT stub that starts at the address, or 0. */
unsigned program_stub_size(const struct program *program, uint64_t address);
