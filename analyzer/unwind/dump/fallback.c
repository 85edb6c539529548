#include "analyzer/unwind/dump/fallback.h"

#include "analyzer/code/signal.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    SIGNAL_FRAME_LIMIT = 16384, /* With the largest vector registers. */
    I386_EDX = 2,
    I386_EBP = 5,
    S390X_SAVED_LINK = 112, /* In the area at the caller's stack pointer; that pointer follows. */
    MAX_STACK_SIZE = 1 << 30,
};

static enum frame_method method_unless_unverified(const struct site *caller,
                                                  enum frame_method method)
{
    return caller->call == CALL_UNREADABLE ? METHOD_UNVERIFIED : method;
}

/* A function that has not made a call yet still has its caller in the link register. */
static bool step_by_link_register(const struct dump_walk *walk, struct position *at,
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

static enum step_result step_by_frame_record(const struct dump_walk *walk, struct position *at,
                                             struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    struct unwind_rule rule;
    struct registers registers = at->registers;
    uint64_t cfa = 0;
    bool usable = frame_record_rule(arch, &rule) && register_is_known(&registers, arch->fp_slot) &&
                  registers.values[arch->fp_slot] >= at->floor &&
                  registers.values[arch->fp_slot] % arch->word_size == 0;
    enum step_status status =
        usable ? step_to_caller(&rule, &walk->dump, &registers, &cfa) : STEP_UNKNOWN;
    struct site *caller = status == STEP_OK && cfa > at->floor
                              ? locator_site(walk->locator, registers.values[SLOT_PC], SITE_RETURN)
                              : NULL;
    bool same_as_link =
        register_is_known(&at->registers, arch->link_slot) && caller &&
        (at->registers.values[arch->link_slot] & arch->code_mask) == registers.values[SLOT_PC];
    if (!same_as_link && step_by_link_register(walk, at, trace))
        return STEPPED;
    /* Generated code keeps a frame pointer, so there one that leads out of the dump is real. */
    bool generated = at->site && at->site->info->object->kind == OBJECT_JIT;
    if (status == STEP_ABOVE_DUMP && generated) {
        trace->outcome.caller_sp = register_is_known(&registers, arch->sp_slot) ? cfa : 0;
        return OUT_OF_DUMP;
    }
    if (!site_is_return_address(caller) || (site_is_entry_stub(caller) && !generated))
        return NO_RULE;

    /* The record may be that of a frame further out. Only readable code can show otherwise. */
    bool readable = at->site && unwind_info_code(at->site->info);
    enum reach reach = evidence_reaches(walk->evidence, caller, at->site);
    if (reach == REACH_NO ||
        (reach == REACH_MAYBE && readable && !evidence_calls_with_record(walk->evidence, at->site)))
        trace_skip(trace, at->site ? CAUSE_NO_UNWIND_INFO : CAUSE_UNMAPPED_ADDRESS);
    registers.known &= 1ULL << arch->fp_slot | 1ULL << arch->sp_slot | 1ULL << SLOT_PC;
    *at = (struct position){caller, registers, cfa};
    add_frame(arch, at, method_unless_unverified(caller, METHOD_FRAME_POINTER), trace);
    return STEPPED;
}

/* A handler returns into code that the kernel supplies, of which there may be no copy. */
static bool step_by_signal_frame(const struct dump_walk *walk, struct position *at,
                                 struct trace *trace)
{
    if (!at->site || at->site->role != SITE_RETURN || at->site->call != CALL_UNREADABLE)
        return false;
    enum object_kind kind = at->site->info->object->kind;
    if (kind != OBJECT_VDSO && kind != OBJECT_SPECIAL)
        return false;
    const struct arch *arch = walk->dump.arch;
    struct unwind_rule rules[SIGNAL_FRAME_KINDS];
    struct position found;
    unsigned fitting = 0;
    for (unsigned i = 0, count = signal_frame_rules(arch, walk->dump.big_endian, rules); i < count;
         i++) {
        struct position next = *at;
        uint64_t cfa;
        if (step_to_caller(&rules[i], &walk->dump, &next.registers, &cfa) != STEP_OK)
            continue;
        next.floor = next.registers.values[arch->sp_slot];
        next.site = locator_site(walk->locator, next.registers.values[SLOT_PC], SITE_EXACT);
        if (next.site && next.floor > at->floor && next.floor - at->floor < SIGNAL_FRAME_LIMIT) {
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

/* An i386 program makes its system calls through the vDSO, of which a 64-bit perf keeps no copy.
 * That function has always pushed ecx, edx and ebp, and is always called by pointer. */
static bool step_by_system_call(const struct dump_walk *walk, struct position *at,
                                struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    uint64_t pushed, cfa;
    if (arch->isa != ISA_I386 || !at->site || at->site->role != SITE_EXACT ||
        at->site->info->object->kind != OBJECT_VDSO ||
        stack_load(&walk->dump, at->floor + 4, 4, &pushed) != STEP_OK ||
        pushed != at->registers.values[I386_EDX])
        return false;
    struct unwind_rule rule = {
        .cfa = {.kind = VALUE_REGISTER, .base = arch->sp_slot, .offset = 16},
        .return_slot = SLOT_PC,
        .count = 2,
        .saved = {{SLOT_PC, VALUE_AT_CFA, .offset = -4}, {I386_EBP, VALUE_AT_CFA, .offset = -16}},
    };
    struct registers registers = at->registers;
    if (step_to_caller(&rule, &walk->dump, &registers, &cfa) != STEP_OK)
        return false;
    struct site *caller = locator_site(walk->locator, registers.values[SLOT_PC], SITE_RETURN);
    if (!site_is_return_address(caller) || caller->call != CALL_INDIRECT)
        return false;
    *at = (struct position){caller, registers, cfa};
    add_frame(arch, at, METHOD_ANALYZED, trace);
    return true;
}

enum step_result step_without_rule(const struct dump_walk *walk, struct position *at,
                                   struct trace *trace)
{
    if (step_by_signal_frame(walk, at, trace) || step_by_system_call(walk, at, trace))
        return STEPPED;
    return step_by_frame_record(walk, at, trace);
}

/* A prologue saves the caller's stack pointer at a fixed distance from where it points. */
static bool is_s390x_save_area(const struct dump_walk *walk, const struct position *at,
                               uint64_t address)
{
    uint64_t link, saved;
    return stack_load(&walk->dump, address + S390X_SAVED_LINK + 8, 8, &saved) == STEP_OK &&
           saved == address &&
           stack_load(&walk->dump, address + S390X_SAVED_LINK, 8, &link) == STEP_OK &&
           evidence_reaches(walk->evidence, locator_site(walk->locator, link, SITE_RETURN),
                            at->site) != REACH_NO;
}

static bool could_be_s390x_frame(const struct dump_walk *walk, const struct position *at,
                                 uint64_t caller_sp)
{
    uint64_t word;
    if (caller_sp - at->floor >= MAX_STACK_SIZE)
        return false;
    return stack_load(&walk->dump, caller_sp + S390X_SAVED_LINK + 8, 8, &word) != STEP_OK ||
           is_s390x_save_area(walk, at, caller_sp);
}

void recover_s390x_frame(const struct dump_walk *walk, const struct unwind_rule *rule,
                         struct position *at)
{
    const struct arch *arch = walk->dump.arch;
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    unsigned base = rule->cfa.base;
    uint64_t size = rule->cfa.offset - arch->cfa_above_sp;
    if (!at->site || at->site->role != SITE_RETURN || rule->cfa.kind != VALUE_REGISTER ||
        base == arch->sp_slot || base >= SLOT_COUNT || !link || link->kind != VALUE_AT_CFA ||
        link->offset + arch->cfa_above_sp != S390X_SAVED_LINK ||
        (register_is_known(&at->registers, base) &&
         could_be_s390x_frame(walk, at, at->registers.values[base] + size)))
        return;
    at->registers.known &= ~(1ULL << base);
    for (uint64_t address = at->floor + size; address - walk->dump.start < walk->dump.bytes.size;
         address += 8) {
        if (is_s390x_save_area(walk, at, address)) {
            register_set(&at->registers, base, address - size);
            return;
        }
    }
}
