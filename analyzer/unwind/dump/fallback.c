#include "analyzer/unwind/dump/fallback.h"

#include "analyzer/code/signal.h"
#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    SIGNAL_FRAME_LIMIT = 16384, /* A signal frame's size with the largest vector registers. */
};

static enum frame_method method_unless_unverified(const struct site *caller,
                                                  enum frame_method method)
{
    return caller->call == CALL_UNREADABLE ? METHOD_UNVERIFIED : method;
}

bool step_by_link_register(const struct dump_walk *walk, struct walk_position *at,
                           struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    if (!at->site || !register_is_known(&at->registers, arch->link_slot))
        return false;
    uint64_t address = at->registers.values[arch->link_slot] & arch->code_mask;
    struct site *caller = locator_site(walk->locator, address, SITE_RETURN);
    enum reach reach = evidence_reaches(walk->evidence, caller, at->site);
    /* After a call, the register points into the function itself. */
    if (reach == REACH_NO || evidence_same_function(caller, at->site) ||
        (reach == REACH_MAYBE && caller->info == at->site->info))
        return false;
    at->site = caller;
    at->registers.known &= arch->fp_slot < SLOT_COUNT ? 1ULL << arch->fp_slot : 0;
    at->registers.known &= ~(1ULL << arch->sp_slot);
    add_frame(arch, at, method_unless_unverified(caller, METHOD_LINK_REGISTER), trace);
    return true;
}

/* The site's own guess, or for code whose file is missing, that of the sample's architecture. NULL
 * if the architecture has no frame records. */
static const struct unwind_rule *guessed_rule(const struct arch *arch, struct site *site,
                                              struct unwind_rule *room)
{
    if (site && site_rule(site)->method == METHOD_FRAME_POINTER)
        return site_rule(site);
    return frame_record_rule(arch, room) ? room : NULL;
}

bool may_point_at_record(const struct arch *arch, const struct walk_position *at)
{
    return register_is_known(&at->registers, arch->fp_slot) &&
           at->registers.values[arch->fp_slot] >= at->min_sp &&
           at->registers.values[arch->fp_slot] % arch->word_size == 0;
}

void move_to_record_caller(const struct arch *arch, struct site *caller,
                           const struct registers *registers, uint64_t cfa,
                           struct walk_position *at, struct trace *trace)
{
    bool has_sp = register_is_known(registers, arch->sp_slot);
    at->site = caller;
    at->registers = *registers;
    at->min_sp = has_sp ? registers->values[arch->sp_slot] : cfa;
    at->registers.known &= 1ULL << arch->fp_slot | 1ULL << arch->sp_slot | 1ULL << SLOT_PC;
    add_frame(arch, at, method_unless_unverified(caller, METHOD_FRAME_POINTER), trace);
}

/* The link register goes first, unless the frame record gives the same caller. */
static enum step_result step_by_link_or_record(const struct dump_walk *walk,
                                               struct walk_position *at, struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    struct unwind_rule room;
    const struct unwind_rule *rule = guessed_rule(arch, at->site, &room);
    struct registers registers = at->registers;
    uint64_t cfa = 0;
    bool usable = rule && may_point_at_record(arch, at);
    enum step_status status =
        usable ? step_to_caller(rule, &walk->dump, &registers, &cfa) : STEP_UNKNOWN;
    struct site *caller = status == STEP_OK && cfa > at->min_sp
                              ? locator_site(walk->locator, registers.values[SLOT_PC], SITE_RETURN)
                              : NULL;
    bool same_as_link =
        register_is_known(&at->registers, arch->link_slot) && caller &&
        (at->registers.values[arch->link_slot] & arch->code_mask) == registers.values[SLOT_PC];
    if (!same_as_link && step_by_link_register(walk, at, trace))
        return STEPPED;
    if (!site_is_return_address(caller) || site_is_entry_stub(caller))
        return NO_RULE;

    /* The record may be that of a frame further out. Only readable code can show otherwise. */
    bool readable = at->site && unwind_info_code(at->site->info);
    enum reach reach = evidence_reaches(walk->evidence, caller, at->site);
    if (reach == REACH_NO ||
        (reach == REACH_MAYBE && readable && !evidence_calls_with_record(walk->evidence, at->site)))
        trace_skip(trace, at->site ? CAUSE_NO_UNWIND_INFO : CAUSE_UNMAPPED_ADDRESS);
    move_to_record_caller(arch, caller, &registers, cfa, at, trace);
    return STEPPED;
}

/* A signal handler returns into a trampoline in the vDSO or the signal page, of which there may be
 * no copy. Each layout of signal frame is tried, and one is taken if it alone fits. */
static bool step_by_signal_frame(const struct dump_walk *walk, struct walk_position *at,
                                 struct trace *trace)
{
    if (!at->site || at->site->role != SITE_RETURN || at->site->call != CALL_UNREADABLE)
        return false;
    enum object_kind kind = at->site->info->object->kind;
    if (kind != OBJECT_VDSO && kind != OBJECT_SPECIAL)
        return false;
    const struct arch *arch = walk->dump.arch;
    struct unwind_rule rules[SIGNAL_FRAME_KINDS];
    struct walk_position found;
    unsigned fitting = 0;
    for (unsigned i = 0, count = signal_frame_rules(arch, walk->dump.big_endian, rules); i < count;
         i++) {
        struct walk_position next = *at;
        uint64_t cfa;
        if (step_to_caller(&rules[i], &walk->dump, &next.registers, &cfa) != STEP_OK)
            continue;
        next.min_sp = next.registers.values[arch->sp_slot];
        next.site = locator_site(walk->locator, next.registers.values[SLOT_PC], SITE_EXACT);
        if (next.site && next.min_sp > at->min_sp &&
            next.min_sp - at->min_sp < SIGNAL_FRAME_LIMIT) {
            found = next;
            fitting++;
        }
    }
    if (fitting != 1)
        return false;
    *at = found;
    add_frame(arch, at, METHOD_SIGNAL, trace);
    return true;
}

/* A 32-bit program may make its system calls through the vDSO, of which a 64-bit perf keeps no
 * copy. That function's frame is the same in every kernel, and it is always called by pointer. */
static bool step_by_system_call(const struct dump_walk *walk, struct walk_position *at,
                                struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    const struct vdso_system_call *call = arch->vdso_system_call;
    uint64_t pushed, cfa;
    if (!call || !at->site || at->site->role != SITE_EXACT ||
        at->site->info->object->kind != OBJECT_VDSO ||
        stack_load(&walk->dump, at->min_sp + call->pushed_offset, arch->word_size, &pushed) !=
            STEP_OK ||
        pushed != at->registers.values[call->pushed_slot])
        return false;
    struct registers registers = at->registers;
    if (step_to_caller(&call->rule, &walk->dump, &registers, &cfa) != STEP_OK)
        return false;
    struct site *caller = locator_site(walk->locator, registers.values[SLOT_PC], SITE_RETURN);
    if (!site_is_return_address(caller) || caller->call != CALL_INDIRECT)
        return false;
    *at = (struct walk_position){.site = caller, .registers = registers, .min_sp = cfa};
    add_frame(arch, at, METHOD_ANALYZED, trace);
    return true;
}

enum step_result step_without_rule(const struct dump_walk *walk, struct walk_position *at,
                                   struct trace *trace)
{
    if (step_by_signal_frame(walk, at, trace) || step_by_system_call(walk, at, trace))
        return STEPPED;
    return step_by_link_or_record(walk, at, trace);
}
