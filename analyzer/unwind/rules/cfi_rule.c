#include "analyzer/unwind/rules/cfi_rule.h"

#include <dwarf.h>

static bool fits_offset(int64_t offset)
{
    return offset == (int32_t)offset;
}

static bool needs_interpreter(struct value_rule value)
{
    return value.kind == VALUE_AT_EXPRESSION || value.kind == VALUE_EXPRESSION;
}

/* Compilers use expressions for realigned stacks and signal frames, nearly always a register plus
 * a constant with at most one load. Those become register rules, which run without an interpreter.
 */
static void simplify_expression(const struct arch *arch, const struct cfi_section *section,
                                struct value_rule *value)
{
    struct cursor all = cursor_over(section->frames, section->big_endian);
    cursor_seek(&all, value->offset);
    struct cursor operations = cursor_split(&all, cursor_uleb(&all));
    uint8_t first = cursor_u8(&operations);
    int64_t offset = cursor_sleb(&operations);
    bool loads = value->kind == VALUE_AT_EXPRESSION;
    if (!loads && cursor_left(&operations) == 1) {
        if (cursor_u8(&operations) != DW_OP_deref)
            return;
        loads = true;
    }
    if (first < DW_OP_breg0 || first > DW_OP_breg31 || !fits_offset(offset) || operations.failed ||
        cursor_left(&operations))
        return;
    value->kind = loads ? VALUE_AT_REGISTER : VALUE_REGISTER;
    value->base = arch_slot_of_dwarf(arch, first - DW_OP_breg0);
    value->offset = (int32_t)offset;
}

static struct value_rule value_of_cell(const struct arch *arch, const struct cfi_section *section,
                                       const struct cfi_cell *cell, unsigned slot)
{
    static const uint8_t kinds[] = {
        [CFI_UNDEFINED] = VALUE_UNDEFINED,    [CFI_SAME_VALUE] = VALUE_REGISTER,
        [CFI_AT_CFA] = VALUE_AT_CFA,          [CFI_CFA_PLUS] = VALUE_CFA,
        [CFI_REGISTER_PLUS] = VALUE_REGISTER, [CFI_AT_EXPRESSION] = VALUE_AT_EXPRESSION,
        [CFI_EXPRESSION] = VALUE_EXPRESSION,
    };
    struct value_rule value = {.slot = slot, .kind = kinds[cell->kind]};
    int64_t offset = needs_interpreter(value) ? cell->base : cell->offset;
    value.offset = (int32_t)offset;
    if (value.kind == VALUE_REGISTER)
        value.base = cell->kind == CFI_SAME_VALUE ? slot : arch_slot_of_dwarf(arch, cell->base);
    if (value.base == NO_SLOT || !fits_offset(offset))
        return (struct value_rule){.slot = slot, .kind = VALUE_UNDEFINED};
    if (needs_interpreter(value))
        simplify_expression(arch, section, &value);
    return value;
}

/* Go gives every function that has a frame a frame record, but leaves the frame pointer out of its
 * CFI. No flag says that Go's linker wrote a table: see enum go_cfi_mark. */
static bool has_implicit_record(const struct arch *arch, const struct cfi_entry *entry,
                                const struct unwind_rule *rule)
{
    if (!entry->section->is_debug_frame || entry->data_alignment != -4)
        return false;
    bool is_go = arch->go_cfi_mark == GO_MARK_ALIGNMENT ||
                 (arch->go_cfi_mark == GO_MARK_SP_RULE && rule_saved(rule, arch->sp_slot));
    return is_go && rule->cfa.offset > arch->word_size && rule_saved(rule, rule->return_slot) &&
           !rule_saved(rule, arch->fp_slot);
}

bool cfi_rule_of_row(const struct arch *arch, const struct cfi_entry *entry,
                     const struct cfi_row *row, struct unwind_rule *rule)
{
    const struct cfi_section *section = entry->section;
    rule_init(rule, METHOD_CFI, TRUST_EXACT);
    rule->flags = entry->is_signal_frame ? RULE_SIGNAL : 0;
    rule->return_slot = arch_slot_of_dwarf(arch, entry->return_column);
    rule->cfa = value_of_cell(arch, section, &row->cfa, 0);

    bool interpreted = needs_interpreter(rule->cfa);
    for (const struct cfi_cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->column == entry->return_column && cell->kind == CFI_UNDEFINED)
            rule->flags |= RULE_OUTERMOST;
        unsigned slot = arch_slot_of_dwarf(arch, cell->column);
        if (slot == NO_SLOT || (cell->kind == CFI_SAME_VALUE && slot != arch->sp_slot))
            continue;
        /* Where the CFA lies above the caller's stack pointer (s390x), CFI has a rule for that
         * register. The CFA gives the same value, and does so also when the saved copy is in a
         * floating-point register, of which the kernel records stale values. */
        if (slot == arch->sp_slot && arch->cfa_above_sp && !entry->is_signal_frame)
            continue;
        struct value_rule value = value_of_cell(arch, section, cell, slot);
        interpreted |= needs_interpreter(value);
        rule_save(rule, value);
    }
    if (interpreted)
        rule->expressions = section->frames;
    if (has_implicit_record(arch, entry, rule))
        rule->flags |= RULE_IMPLICIT_RECORD;
    return rule->flags & RULE_OUTERMOST ||
           (rule->cfa.kind != VALUE_UNDEFINED && rule->return_slot != NO_SLOT);
}

bool cfi_rule_at(const struct arch *arch, const struct cfi_entry *entry, uint64_t address,
                 struct unwind_rule *rule)
{
    struct cfi_rows rows;
    return cfi_rows_find(&rows, entry, address) && cfi_rule_of_row(arch, entry, &rows.row, rule);
}
