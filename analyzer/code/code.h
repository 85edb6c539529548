/* Code analysis: what an object's instructions say about how to unwind functions that have no
 * unwind table, where its functions lie, and where its calls go. This header is the way in, and
 * docs/code-analysis.md explains the method with a worked example.
 *
 * All addresses are ELF virtual addresses, without the bit that marks Thumb code. Any thread may
 * ask. An answer depends on the code alone, never on what was asked before, so that output is the
 * same for every thread count. Nothing is decoded until it is asked for. */
#pragma once

#include "analyzer/arch/arch.h"
#include "analyzer/code/calls.h"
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

/* Sets the rule by dataflow analysis from the function's entry. With `in_call`, the
 * address is a return address and the rule is the one in force during that call. Otherwise the
 * instruction at the address is about to run. Fails where the code does not settle the matter. */
bool code_analyze(struct code *code, uint64_t address, bool in_call, struct unwind_rule *rule);

/* Offers the rules of a function's prologue, which passes through each of its frame sizes, until
 * `accept` returns true. Returns whether it did. A rule may be offered more than once. */
bool code_offer_prologue(struct code *code, struct range function,
                         bool (*accept)(void *context, const struct unwind_rule *rule),
                         void *context);

/* Whether the analysis gave up on the code around an address, because it found no function bounds
 * within reach or used up its steps. Limits count bytes and steps, never time. */
bool code_exceeds_limits(struct code *code, uint64_t address);

/* Sets the rule for a signal trampoline, if the address is an instruction of one. */
bool code_signal_rule(struct code *code, uint64_t address, struct unwind_rule *rule);

/* The call that returns to this address. It decodes only the few bytes before it. */
struct call code_call_before(struct code *code, uint64_t return_address);

/* Whether a call of `target` can be executing `address` with no other call in between: in the
 * function itself, in a cold part of it, or after tail calls. */
enum reach code_reaches(struct code *code, uint64_t target, uint64_t address);
/* Whether it can by direct jumps alone. A "no" is much quicker than from code_reaches(). */
bool code_plainly_reaches(struct code *code, uint64_t target, uint64_t address);

/* The function around an address: a known one, or else one that the analysis finds. */
bool code_function_at(struct code *code, uint64_t address, struct range *function);

/* Reports each direct call of these kinds in the function around an address. */
void code_each_callee(struct code *code, uint64_t address, unsigned kinds, callee_found *found,
                      void *sink);

/* Reports each direct call of a function, and each jump into it from outside. Returns whether these
 * are all the ways into it: it is not exported, and its address is never taken. */
bool code_each_caller(struct code *code, struct range function, caller_found *found, void *sink);
/* False for NULL, and for code that is too large for code_each_caller() to report anything. */
bool code_has_caller_index(const struct code *code);

/* The last function whose address an instruction in the range puts into a register, or 0. That can
 * be told only on x86-64 and AArch64. */
uint64_t code_last_formed_function(const struct code *code, struct range range);

/* The highest return address in a function that is not above the given address, or 0. */
uint64_t code_last_call(struct code *code, uint64_t address);

/* Whether a PLT stub starts at the address. */
bool code_is_stub(struct code *code, uint64_t address);
/* Whether some direct call leads to the address. Very large objects are not searched. */
bool code_is_called(struct code *code, uint64_t address);
/* Whether the function may return within a few instructions. */
bool code_returns_soon(struct code *code, uint64_t address);
