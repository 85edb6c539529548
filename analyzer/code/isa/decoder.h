/* Reads a binary's instructions one after another, in any of the instruction sets. */
#pragma once

#include "analyzer/arch/arch.h"
#include "analyzer/code/isa/instruction.h"
#include "base/cursor.h"
#include "formats/elf/image.h"

struct decoder;

/* `code` holds at least DECODER_LOOKAHEAD bytes. `out` comes as a FLOW_NEXT that does nothing. */
typedef void decode_function(struct decoder *decoder, const uint8_t *code, struct instruction *out);

enum {
    DECODER_LOOKAHEAD = 32
};

/* One way in which a call may end at a return address. */
struct call_form {
    uint8_t size, alignment;
    bool is_thumb;
};

/* How the PLT enters the loader's routine that binds a function at its first call. */
struct binder_entry {
    uint8_t pushed;    /* Bytes, of which the highest word is the return address; or 0. */
    uint8_t link_copy; /* The register that holds the return address; or 0. */
};

/* What code analysis needs to know beyond struct arch. */
struct instruction_set {
    decode_function *decode;
    const struct call_form *calls; /* The likeliest first, up to one of size 0. */
    uint8_t alignment;
    uint8_t return_slot;    /* The return address's column in a rule. */
    uint8_t frame_register; /* Where compilers keep a frame's address while the stack moves. */
    uint8_t entry_register; /* Holds a function's own address at its start, or is NO_SLOT. */
    uint64_t table_bases;   /* Registers whose constants are followed through the stack, as bits. */
    bool has_back_chain;    /* A frame's lowest word always holds the caller's stack pointer. */
    struct binder_entry binder; /* Zeroed if it is entered as any function is, or has CFI. */
};

const struct instruction_set *instruction_set_of(const struct arch *arch);

struct decoder {
    const struct instruction_set *set;
    const struct elf_image *image;
    uint64_t address;
    struct bytes code; /* From `address` on. */
    bool is_thumb;
    uint8_t if_then; /* What is left of a Thumb IT block. */
};

struct decoder decoder_at(const struct arch *arch, const struct elf_image *image, uint64_t address,
                          bool is_thumb);
void decoder_seek(struct decoder *decoder, uint64_t address);
/* Always moves on. Outside the code, it gives FLOW_INVALID. */
void decoder_next(struct decoder *decoder, struct instruction *out);

decode_function decode_aarch64, decode_arm, decode_mips, decode_ppc64, decode_riscv, decode_s390x,
    decode_x86;
