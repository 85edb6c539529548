/* Signal trampolines, told by their instructions, and the frames that Linux builds for them. */
#pragma once

#include "analyzer/arch/arch.h"

struct machine_code;

enum trampoline_position {
    TRAMPOLINE_NONE,
    TRAMPOLINE_INSIDE,
    /* Just past its system call: where a thread stands while the kernel carries that out, but
     * perhaps also the start of the next function. */
    TRAMPOLINE_AFTER,
};

/* Sets the rule unless the answer is TRAMPOLINE_NONE. */
enum trampoline_position signal_trampoline_at(const struct machine_code *text, uint64_t address,
                                              struct unwind_rule *rule);

enum {
    SIGNAL_FRAME_KINDS = 2
};

/* For a trampoline whose code is missing: the rule for each kind of frame that a handler may return
 * to, and how many there are. Nothing in a frame tells the kinds apart, so take one only if it
 * alone yields a program counter in code and a stack pointer a little above the present one. */
unsigned signal_frame_rules(const struct arch *arch, bool big_endian,
                            struct unwind_rule rules[SIGNAL_FRAME_KINDS]);
