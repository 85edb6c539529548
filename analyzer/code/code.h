/* What a binary's instructions say: where its calls go, where its functions lie, and how to unwind
 * those that have no unwind table.
 *
 * All addresses are ELF virtual addresses without an instruction set's bit. Any thread may ask.
 * An answer depends on the binary alone, never on what was asked before, so that output is the same
 * for every thread count. Nothing is read until it is asked for. */
#pragma once

#include "analyzer/arch/arch.h"
#include "analyzer/code/known_functions.h"

struct elf_image;

/* Analyzes an ELF image. The image and the context of `functions` must outlive the result. */
struct code *code_create(const struct arch *arch, const struct elf_image *image,
                         struct known_functions functions);
/* Analyzes one function that lies in no file, such as generated code from a jitdump. Its entry is
 * its first byte, at `address`. Its calls to anywhere else are CALL_INDIRECT. The bytes must
 * outlive the result. */
struct code *code_create_from_bytes(const struct arch *arch, bool big_endian, uint64_t address,
                                    struct bytes bytes);
void code_destroy(struct code *code);

enum call_kind {
    CALL_NONE,       /* No call returns to this address. */
    CALL_DIRECT,     /* To a known address in this binary. */
    CALL_INDIRECT,   /* To where only the running program knew. */
    CALL_UNREADABLE, /* The address is not in this binary's code. */
};

struct call {
    enum call_kind kind;
    uint64_t target;
};

/* The call that returns to this address. It is asked of every caller, so it is quick. */
struct call code_call_before(struct code *code, uint64_t return_address);

enum reach {
    REACH_NO,
    REACH_MAYBE, /* Through an indirect jump, a PLT stub, or code that could not be followed. */
    REACH_YES,
};

/* For an address in some other binary. */
#define ADDRESS_ELSEWHERE UINT64_MAX

/* Whether a call of `target` can be executing `address` with no other call in between: in the
 * function itself, in a cold part of it, or after tail calls. */
enum reach code_reaches(struct code *code, uint64_t target, uint64_t address);
/* Whether it can by direct jumps alone. This is much quicker to deny than REACH_YES is. */
bool code_plainly_reaches(struct code *code, uint64_t target, uint64_t address);

/* The function around an address: from the source, or else worked out from call targets. */
bool code_function_at(struct code *code, uint64_t address, struct range *function);

typedef void callee_found(void *sink, uint64_t target, uint64_t return_address);

enum callee_kind {
    CALLEES_EARLY = 1 << 0,
    CALLEES_LAST = 1 << 1, /* The function may return a few instructions after the call. */
    CALLEES_TAIL = 1 << 2, /* They have a return address of 0, and take longer to find. */
    CALLEES_CALLED = CALLEES_EARLY | CALLEES_LAST,
};

/* Reports each direct call of these kinds in the function around an address. */
void code_each_callee(struct code *code, uint64_t address, unsigned kinds, callee_found *found,
                      void *sink);

/* The highest return address in a function that is not above the given address, or 0. */
uint64_t code_last_call(struct code *code, uint64_t address);

/* Whether a PLT stub starts at the address. */
bool code_is_stub(struct code *code, uint64_t address);
/* Whether some direct call in the binary leads to the address. A very large one is not searched. */
bool code_is_called(struct code *code, uint64_t address);
/* Whether the function may return within a few instructions. */
bool code_returns_soon(struct code *code, uint64_t address);

/* Sets the rule for a signal trampoline, if the address is an instruction of one. */
bool code_signal_rule(struct code *code, uint64_t address, struct unwind_rule *rule);

/* Sets the rule by following the function's control flow from its start. With `in_call`, the
 * address is a return address and the rule is the one in force during that call. Otherwise the
 * instruction at the address is about to run. Fails where the code does not settle the matter. */
bool code_analyze(struct code *code, uint64_t address, bool in_call, struct unwind_rule *rule);
