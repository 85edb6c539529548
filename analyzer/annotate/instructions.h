/* Splits a range of code into listed instructions, with their text and their control flow. The
 * decoders of code analysis find the jumps, and the data among the code. */
#pragma once

#include "analyzer/annotate/disassembler.h"
#include "base/code_listing.h"

typedef VECTOR(uint64_t) jump_targets;

/* Appends the range's instructions to the listing, with all but their frames and the names of their
 * targets. For each, it appends the address that it jumps to or calls, or TARGET_UNKNOWN. */
void list_instructions(struct code_listing *listing, jump_targets *targets,
                       struct disassembler *disassembler, const struct machine_code *text,
                       struct range range);

/* The text of the one instruction at an address, in the listing's pool; or "" if it cannot be read
 * without knowing its function. */
string_id list_lone_instruction(struct code_listing *listing, struct disassembler *disassembler,
                                const struct machine_code *text, uint64_t address);
