/* What the parts of a walk over a stack dump share: its inputs, and the frame that it stands at. */
#pragma once

#include "analyzer/unwind/dump/stack_dump.h"
#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"

enum {
    CACHED_CALLERS = 4096 /* 128 KB, which stays in the L2 cache. */
};

/* A site that follows a call. In the site table, a lookup is two loads that depend on each other
 * and mostly miss the processor's cache, so each thread keeps the ones that it has used last. */
struct cached_caller {
    const struct site_table *table;
    uint64_t address;
    struct site *site;
    const struct unwind_rule *rule;
};

struct dump_walk {
    struct locator *locator;
    struct evidence *evidence;
    struct cached_caller *callers;
    struct stack_dump dump;
    bool dump_is_full;             /* The kernel copied all that it was asked to. */
    struct unwind_info *generated; /* The process's generated code, or NULL if it has none. */

    /* Set it where the first rule may not fit the registers, as after the skid of a precise event.
     * Each of the first VERIFIED_STEPS callers must then follow a call that can reach its callee,
     * however far its rule is trusted. */
    bool verifies_start;
    const struct unwind_rule *first_rule; /* Optional: in place of the first frame's own. */
};

enum {
    /* One step from a wrong start often lands on a stale return address. Several in a row, each
     * after a call of the function before, hardly ever do. */
    VERIFIED_STEPS = 3
};

struct walk_position {
    struct site *site; /* NULL for an address in no mapping. */
    struct registers registers;
    uint64_t min_sp; /* The stack pointer, or a lower bound where that register is lost. */
    bool compiler_keeps_records; /* As in struct frame_query. */
};

enum step_result {
    STEPPED,
    AT_OUTERMOST,
    OUT_OF_DUMP,
    NO_RULE,    /* There is none, or it needs a register that is lost. */
    BAD_CALLER, /* The rule gave an address that cannot be the caller. */
};

static inline uint64_t saved_hash_of(const struct arch *arch, const struct registers *registers)
{
    uint64_t hash = 0;
    unsigned rank = 0;
    for (uint64_t slots = hashed_slots(arch); slots; slots &= slots - 1, rank++)
        if (registers->known & slots & -slots)
            hash ^= register_hash(registers->values[__builtin_ctzll(slots)]) << lane_shift(rank);
    return hash;
}

/* Adds the frame that the walk stands at to the trace. */
static inline void add_frame(const struct arch *arch, const struct walk_position *at,
                             enum frame_method method, struct trace *trace)
{
    bool has_sp = register_is_known(&at->registers, arch->sp_slot);
    trace_add_at(trace, at->site, has_sp ? at->registers.values[arch->sp_slot] : 0,
                 saved_hash_of(arch, &at->registers), method);
}
