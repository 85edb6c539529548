#include "analyzer/code/code.h"

#include "analyzer/code/code_private.h"
#include "analyzer/code/signal.h"

static struct code *create(struct machine_code text)
{
    struct code *code = NEW(struct code);
    code->text = text;
    atlas_init(&code->atlas, &code->text);
    call_graph_init(&code->graph);
    return code;
}

struct code *code_create(const struct arch *arch, const struct elf_image *image,
                         struct known_functions functions)
{
    return create(machine_code_of_image(arch, image, functions));
}

struct code *code_create_from_bytes(const struct arch *arch, bool big_endian, uint64_t address,
                                    struct bytes bytes)
{
    return create(machine_code_of_bytes(arch, big_endian, address, bytes));
}

void code_destroy(struct code *code)
{
    atlas_free(&code->atlas);
    call_graph_free(&code->graph);
    machine_code_free(&code->text);
    free(code);
}

/* MIPS calls its own functions through a register, loaded from the GOT some time before. */
struct call code_describe_call(struct code *code, const struct instruction *instruction)
{
    if (instruction_is_direct(instruction))
        return (struct call){CALL_DIRECT, instruction->target};
    const struct outline *outline = code->text.set->calls_through_got
                                        ? atlas_outline_at(&code->atlas, instruction->address)
                                        : NULL;
    uint64_t target =
        outline ? outline_call_target(outline, instruction_end(instruction)) : TARGET_UNKNOWN;
    return target == TARGET_UNKNOWN ? (struct call){CALL_INDIRECT}
                                    : (struct call){CALL_DIRECT, target};
}

struct call code_call_before(struct code *code, uint64_t return_address)
{
    const struct machine_code *text = &code->text;
    if (!machine_code_has(text, return_address - 1))
        return (struct call){CALL_UNREADABLE};
    for (const struct call_form *form = text->set->calls; form->size; form++) {
        uint64_t address = return_address - form->size;
        if (address % form->alignment)
            continue;
        struct decoder decoder = decoder_at(text, address, form->is_thumb);
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        if (instruction.flow == FLOW_CALL && instruction.size == form->size &&
            (!instruction_is_direct(&instruction) ||
             machine_code_may_call(text, instruction.target)))
            return instruction_is_direct(&instruction) &&
                           !machine_code_has(text, instruction.target)
                       ? (struct call){CALL_INDIRECT}
                       : code_describe_call(code, &instruction);
    }
    return (struct call){CALL_NONE};
}

bool code_function_at(struct code *code, uint64_t address, struct range *function)
{
    if (machine_code_function_at(&code->text, address, function))
        return true;
    const struct outline *outline = atlas_outline_at(&code->atlas, address);
    return outline && outline_function_at(outline, address, function);
}

bool code_is_stub(struct code *code, uint64_t address)
{
    return machine_code_stub_size(&code->text, address);
}

bool code_is_called(struct code *code, uint64_t address)
{
    const struct survey *survey = atlas_survey_for(&code->atlas, (struct range){address, address});
    return survey && survey_is_called(survey, address);
}

bool code_signal_rule(struct code *code, uint64_t address, struct unwind_rule *rule)
{
    const struct machine_code *text = &code->text;
    enum trampoline_place place = signal_trampoline_at(text, address, rule);
    if (place != TRAMPOLINE_AFTER)
        return place == TRAMPOLINE_INSIDE;
    struct range next;
    return !machine_code_function_at(text, address, &next) || next.start != address;
}

bool code_analyze(struct code *code, uint64_t address, bool in_call, struct unwind_rule *rule)
{
    if (!in_call && code->text.set->helper_rule &&
        code->text.set->helper_rule(&code->text, address, rule))
        return true;
    if (in_call && code_call_before(code, address).kind == CALL_NONE)
        return false;
    const struct outline *outline = atlas_outline_at(&code->atlas, address - in_call);
    return outline && outline_rule_at(outline, address, in_call, rule);
}
