#include "analyzer/unwind/dump/save_area.h"

enum {
    /* A CFA further than this above the stack pointer is not on the same stack. */
    MAX_STACK_SIZE = 1 << 30,
};

/* A prologue stores the return address, and after it the caller's stack pointer, at a fixed offset
 * from that stack pointer. So a save area holds its own address. */
static bool is_save_area(const struct dump_walk *walk, const struct walk_position *at,
                         uint64_t address)
{
    const struct stack_dump *dump = &walk->dump;
    unsigned word = dump->arch->word_size;
    uint64_t link_address = address + dump->arch->save_area_link_offset, link, saved_sp;
    return stack_load(dump, link_address + word, word, &saved_sp) == STEP_OK &&
           saved_sp == address && stack_load(dump, link_address, word, &link) == STEP_OK &&
           evidence_reaches(walk->evidence, locator_site(walk->locator, link, SITE_RETURN),
                            at->site) != REACH_NO;
}

/* A save area beyond the end of the dump cannot be checked, and passes. */
static bool could_be_caller_sp(const struct dump_walk *walk, const struct walk_position *at,
                               uint64_t caller_sp)
{
    const struct arch *arch = walk->dump.arch;
    uint64_t saved_sp;
    if (caller_sp - at->min_sp >= MAX_STACK_SIZE)
        return false;
    return stack_load(&walk->dump, caller_sp + arch->save_area_link_offset + arch->word_size,
                      arch->word_size, &saved_sp) != STEP_OK ||
           is_save_area(walk, at, caller_sp);
}

void recover_cfa_register(const struct dump_walk *walk, const struct unwind_rule *rule,
                          struct walk_position *at)
{
    const struct arch *arch = walk->dump.arch;
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    unsigned base = rule->cfa.base;
    uint64_t size = rule->cfa.offset - arch->cfa_above_sp;
    if (!at->site || at->site->role != SITE_RETURN || rule->cfa.kind != VALUE_REGISTER ||
        base == arch->sp_slot || base >= SLOT_COUNT || !link || link->kind != VALUE_AT_CFA ||
        link->offset + arch->cfa_above_sp != arch->save_area_link_offset ||
        (register_is_known(&at->registers, base) &&
         could_be_caller_sp(walk, at, at->registers.values[base] + size)))
        return;
    at->registers.known &= ~(1ULL << base);
    for (uint64_t address = at->min_sp + size; address - walk->dump.start < walk->dump.bytes.size;
         address += arch->word_size) {
        if (is_save_area(walk, at, address)) {
            register_set(&at->registers, base, address - size);
            return;
        }
    }
}
