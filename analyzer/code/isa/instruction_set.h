/* What code analysis needs to know of a machine beyond struct arch: one constant table for each.
 * Whatever a machine does differently is a field or a hook here. */
#pragma once

#include "analyzer/arch/arch.h"

struct decoder;
struct instruction;
struct machine_code;

/* Decodes the instruction at `code`, which holds at least DECODER_LOOKAHEAD bytes. `out` comes as a
 * FLOW_NEXT that does nothing. */
typedef void decode_function(struct decoder *decoder, const uint8_t *code, struct instruction *out);

typedef void address_formed(void *sink, uint64_t address);
/* `code` lies at `address`. With `is_fixed`, the image is not position-independent. */
typedef void address_finder(struct bytes code, uint64_t address, bool is_fixed,
                            address_formed *found, void *sink);

/* One size of call instruction. Given a return address, each is tried on the bytes before it. */
struct call_form {
    uint8_t size, alignment;
    bool is_thumb;
};

/* Where the return address is when the PLT enters the dynamic loader's lazy resolver
 * (_dl_runtime_resolve), which is not called as a function is. */
struct lazy_resolver_entry {
    uint8_t pushed; /* The bytes pushed, of which the highest word is the return address; or 0. */
    uint8_t link_copy; /* The register that holds the return address; or 0. */
};

enum {
    ENTRY_CONTEXT =
        32 /* The bytes that is_likely_entry() and follows_return() may read on either side. */
};

struct instruction_set {
    decode_function *decode;
    const struct call_form *calls; /* The likeliest first, up to one of size 0. */
    uint8_t alignment;             /* Of instructions, in bytes. */
    uint8_t return_slot;           /* The return address's column in a rule. */
    uint8_t frame_register;        /* The register that compilers use as frame pointer. */
    uint8_t entry_register;        /* Holds a function's own address at its entry, or is NO_SLOT. */
    /* As bits, the registers that may point to the GOT or TOC. Their constants are followed through
     * spills to the stack, since jump tables and call targets are found from them. */
    uint64_t got_registers;
    /* As bits, the callee-saved registers that need not be seen restored at a return. */
    uint64_t unchecked_at_return;
    struct lazy_resolver_entry lazy_resolver; /* Zeroed if it is entered normally, or has CFI. */

    bool has_back_chain; /* A frame's lowest word always holds the caller's stack pointer. */
    bool has_thumb;      /* There is a second instruction set, which addresses do not tell. */
    /* Calls and tail calls within one object go through a register that was loaded from the GOT, so
     * their targets are found only by dataflow analysis. */
    bool calls_through_got;
    bool callee_pops_arguments; /* A return may remove arguments from its caller's frame. */
    bool lacks_cfi_by_default;  /* Compilers write no .eh_frame for C unless they are asked to. */

    /* The hooks may be NULL. */

    /* The start of the function that a direct call of `target` enters, if calls skip a prefix. */
    uint64_t (*function_of_target)(const struct machine_code *text, uint64_t target);
    /* Whether an instruction can only be the first of a function. */
    bool (*starts_function)(const struct machine_code *text, const struct instruction *instruction);
    /* Whether a function is likely to start at these bytes, judged without decoding. It is asked
     * only at multiples of `entry_alignment`. */
    bool (*is_likely_entry)(const uint8_t *at);
    /* The same, for the weaker sign that a return comes before them, as also within functions. */
    bool (*follows_return)(const uint8_t *at);
    uint8_t entry_alignment;
    /* Sets the rule if the address is in a routine that ignores the calling convention. */
    bool (*helper_rule)(const struct machine_code *text, uint64_t address,
                        struct unwind_rule *rule);
    /* The size of the run of instructions at the start of `code` that cannot jump, call or trap,
     * found faster than by decoding them. It never includes the last instruction. */
    size_t (*straight_line_size)(struct bytes code);
    /* Reports at least every address of code that the instructions put into a register. */
    address_finder *each_formed_address;
};

const struct instruction_set *instruction_set_of(const struct arch *arch);

/* What the tables point to. They are in the other files of this folder. */
decode_function decode_aarch64, decode_arm, decode_mips, decode_ppc64, decode_riscv, decode_s390x,
    decode_x86;
bool aarch64_is_likely_entry(const uint8_t *at);
bool aarch64_follows_return(const uint8_t *at);
bool x86_64_follows_return(const uint8_t *at);
bool x86_64_is_likely_entry(const uint8_t *at);
address_finder aarch64_each_formed_address, x86_64_each_formed_address;
bool mips32_starts_function(const struct machine_code *text, const struct instruction *instruction);
uint64_t ppc64_global_entry(const struct machine_code *text, uint64_t target);
bool ppc64_save_restore_rule(const struct machine_code *text, uint64_t address,
                             struct unwind_rule *rule);
