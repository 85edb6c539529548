#include "analyzer/unwind/rules/exidx.h"

#include "formats/arm/exidx.h"
#include "formats/elf/image.h"

bool exidx_rule(const struct elf_image *image, uint64_t address, struct unwind_rule *rule)
{
    struct exidx_table table = exidx_table_of(image);
    struct exidx_frame frame;
    size_t index;
    if (!exidx_table_find(&table, address, &index) || !exidx_table_frame(&table, index, &frame))
        return false;

    *rule = (struct unwind_rule){
        .cfa = {.kind = VALUE_REGISTER, .base = frame.base, .offset = frame.size},
        .method = METHOD_EXIDX,
        .trust = TRUST_CHECKED,
        .return_slot = frame.popped >> EXIDX_PC & 1 ? SLOT_PC : EXIDX_LR};
    for (unsigned number = 0; number < EXIDX_REGISTER_COUNT; number++) {
        if (!(frame.popped >> number & 1))
            continue;
        struct value_rule value = {.slot = number == EXIDX_PC ? SLOT_PC : number,
                                   .kind = VALUE_AT_REGISTER,
                                   .base = frame.base,
                                   .offset = frame.offsets[number]};
        if (number == EXIDX_SP) {
            rule->cfa = value;
            rule->cfa_addend = frame.size;
        } else {
            rule_save(rule, value);
        }
    }
    return true;
}

static bool find_in_call(const struct rule_query *query, struct unwind_rule *rule)
{
    return query->in_call && query->image &&
           exidx_rule(query->image, query_instruction(query), rule);
}

static bool find_outside_call(const struct rule_query *query, struct unwind_rule *rule)
{
    return !query->in_call && query->image && exidx_rule(query->image, query->address, rule);
}

const struct rule_source exidx_in_call_source = {.find = find_in_call};
const struct rule_source exidx_source = {.find = find_outside_call};
