/* The input of code analysis: bytes at addresses, and what is known about them without decoding.
 *
 * The bytes are either the segments of an ELF image, or one function that was generated at run
 * time. Only this module knows which. Variables of the type are called `text`, as in "text
 * segment". It never changes once made, so any thread may read it. */
#pragma once

#include "analyzer/code/isa/instruction_set.h"
#include "analyzer/code/known_functions.h"
#include "base/address_set.h"

struct elf_image;

/* The target of a call or jump that only the running program knew. */
#define TARGET_UNKNOWN UINT64_MAX

struct machine_code {
    const struct arch *arch;
    const struct instruction_set *set;
    bool big_endian;
    uint32_t elf_flags;   /* e_flags, which tell the variants of MIPS apart. */
    uint64_t entry_point; /* The program's entry point, or 0. A library's header is not believed. */
    struct known_functions functions;

    /* Private to machine_code.c. */
    const struct elf_image *image; /* NULL for generated code, which is `bytes` at `address`. */
    uint64_t address;
    struct bytes bytes;
    struct range local_got;  /* The GOT entries that no other object can override. */
    address_set arm_symbols; /* The values of function symbols, with their Thumb bit. */
};

/* The image or the bytes must outlive the result. */
struct machine_code machine_code_of_image(const struct arch *arch, const struct elf_image *image,
                                          struct known_functions functions);
/* The bytes are one function, entered at its first byte. */
struct machine_code machine_code_of_bytes(const struct arch *arch, bool big_endian,
                                          uint64_t address, struct bytes bytes);
void machine_code_free(struct machine_code *text);

/* The executable bytes from an address to the end of its segment. Empty if there are none. */
struct bytes machine_code_at(const struct machine_code *text, uint64_t address);

static inline bool machine_code_has(const struct machine_code *text, uint64_t address)
{
    return machine_code_at(text, address).size;
}

/* Whether a direct call to the address is plausible. In an image, direct calls stay within the
 * image. Generated code calls other generated code and its runtime, anywhere in the process. */
bool machine_code_may_call(const struct machine_code *text, uint64_t target);

/* Reports the executable sections, or the executable segments if there are no sections. */
void machine_code_each_range(const struct machine_code *text,
                             void (*found)(void *sink, struct range range), void *sink);

/* The known function that covers an address. */
bool machine_code_function_at(const struct machine_code *text, uint64_t address,
                              struct range *function);

/* Fills the set with every address at which the tables say that a function may begin or end: the
 * bounds of known functions and of sections, the entries of .ARM.exidx, and the entry point. */
void machine_code_boundaries(const struct machine_code *text, address_set *boundaries);

/* Whether the code at the start of the range is in the Thumb instruction set. */
bool machine_code_is_thumb(const struct machine_code *text, struct range range);

/* Loads a number that is the same in every run, but for the load address. `size` is in bytes, and
 * negative to extend the sign. Fails if the memory is writable. */
bool machine_code_constant(const struct machine_code *text, uint64_t address, int size,
                           int64_t *number);

/* Whether a constant is high enough to be the address of the GOT, which linkers put after the
 * code. */
bool machine_code_may_be_got(const struct machine_code *text, uint64_t address);

/* The size of the PLT stub that starts at the address, or 0. */
unsigned machine_code_stub_size(const struct machine_code *text, uint64_t address);
/* The PLT stub, or the PLT's header, that holds the address. */
bool machine_code_stub_at(const struct machine_code *text, uint64_t address, struct range *stub);
