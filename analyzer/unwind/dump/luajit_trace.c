#include "analyzer/unwind/dump/luajit_trace.h"

#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    INTERPRETER_FRAME = 80,
    MAX_SPILLS = 1024 + 16, /* 256 slots of four bytes, and two saved registers. */
    STACK_ALIGNMENT = 16,
};

/* The interpreter's rule, if the call that returns to this site enters it. */
static const struct unwind_rule *rule_of_entered(const struct arch *arch, const struct site *call)
{
    if (call->call != CALL_DIRECT)
        return NULL;
    const struct unwind_rule *rule = site_rule(site_at(call->info, call->call_target, SITE_EXACT));
    bool fits = rule->method == METHOD_CFI && rule->cfa.kind == VALUE_REGISTER &&
                rule->cfa.base == arch->sp_slot && rule->cfa.offset == INTERPRETER_FRAME;
    return fits ? rule : NULL;
}

/* The first word at or above the stack pointer that is a return address in a file, or NULL. If that
 * is not the interpreter's, this is other generated code, with callers of its own. */
static struct site *first_return_address(const struct dump_walk *walk, uint64_t sp, uint64_t *cfa)
{
    unsigned size = walk->dump.arch->word_size;
    uint64_t word;
    for (*cfa = sp + size; *cfa <= sp + MAX_SPILLS + INTERPRETER_FRAME; *cfa += size) {
        if (*cfa % STACK_ALIGNMENT)
            continue;
        if (stack_load(&walk->dump, *cfa - size, size, &word) != STEP_OK)
            return NULL;
        struct site *site = locator_site(walk->locator, word, SITE_RETURN);
        if (site && site_rule(site) && (site->call == CALL_DIRECT || site->call == CALL_INDIRECT))
            return site;
    }
    return NULL;
}

bool step_out_of_luajit_trace(const struct dump_walk *walk, struct walk_position *at,
                              struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    if (!at->site || at->site->info->object->kind != OBJECT_JIT || arch->link_slot != NO_SLOT ||
        !register_is_known(&at->registers, arch->sp_slot))
        return false;
    uint64_t sp = at->registers.values[arch->sp_slot], cfa;
    struct site *caller = first_return_address(walk, sp, &cfa);
    const struct unwind_rule *rule =
        caller && cfa >= sp + INTERPRETER_FRAME ? rule_of_entered(arch, caller) : NULL;
    struct registers registers = {.known = 1ULL << arch->sp_slot};
    registers.values[arch->sp_slot] = cfa - INTERPRETER_FRAME;
    if (!rule || step_to_caller(rule, &walk->dump, &registers, &cfa) != STEP_OK)
        return false;
    *at = (struct walk_position){.site = caller, .registers = registers, .min_sp = cfa};
    add_frame(arch, at, METHOD_ANALYZED, trace);
    return true;
}
