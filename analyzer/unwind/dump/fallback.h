/* The ways on from a frame that has no unwind rule, and what they share with the walk. */
#pragma once

#include "analyzer/unwind/dump/plain.h"
#include "analyzer/unwind/dump/walk.h"

enum step_result {
    STEPPED,
    AT_OUTERMOST,
    OUT_OF_DUMP,
    NO_RULE,    /* There is none, or it needs something that is lost. */
    BAD_CALLER, /* What it gave cannot be the caller. */
};

static inline void add_frame(const struct arch *arch, const struct position *at,
                             enum frame_method method, struct trace *trace)
{
    bool has_sp = register_is_known(&at->registers, arch->sp_slot);
    trace_add_at(trace, at->site, has_sp ? at->registers.values[arch->sp_slot] : 0,
                 saved_hash_of(arch, &at->registers), method);
}

/* Tries the frames that the kernel's own code makes, the link register, and the frame pointer. */
enum step_result step_without_rule(const struct dump_walk *walk, struct position *at,
                                   struct trace *trace);

/* GCC's leaf functions keep registers in floating-point ones, of which the s390x kernel records
 * stale values. If the register that the rule finds the CFA by was such a one, this mends it, or
 * marks it as lost. */
void recover_s390x_frame(const struct dump_walk *walk, const struct unwind_rule *rule,
                         struct position *at);
