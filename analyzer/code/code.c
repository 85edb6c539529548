#include "analyzer/code/code.h"

#include "analyzer/code/code_private.h"
#include "analyzer/code/ppc64_tail.h"
#include "analyzer/code/signal.h"

struct code *code_create(const struct arch *arch, const struct elf_image *image,
                         struct known_functions functions)
{
    struct code *code = NEW(struct code);
    code->program = program_of(arch, image, functions);
    atlas_init(&code->atlas, &code->program);
    call_graph_init(&code->graph);
    return code;
}

void code_destroy(struct code *code)
{
    atlas_free(&code->atlas);
    call_graph_free(&code->graph);
    program_free(&code->program);
    free(code);
}

/* MIPS calls its own functions through a register, loaded from the GOT some time before. */
struct call code_describe_call(struct code *code, const struct instruction *instruction)
{
    if (instruction_is_direct(instruction))
        return (struct call){CALL_DIRECT, instruction->target};
    const struct outline *outline = code->program.image->machine == EM_MIPS
                                        ? atlas_outline_at(&code->atlas, instruction->address)
                                        : NULL;
    uint64_t target =
        outline ? outline_call_target(outline, instruction_end(instruction)) : TARGET_UNKNOWN;
    return target == TARGET_UNKNOWN ? (struct call){CALL_INDIRECT}
                                    : (struct call){CALL_DIRECT, target};
}

struct call code_call_before(struct code *code, uint64_t return_address)
{
    const struct program *program = &code->program;
    if (!program_has_code(program, return_address - 1))
        return (struct call){CALL_UNREADABLE};
    for (const struct call_form *form = program->set->calls; form->size; form++) {
        uint64_t address = return_address - form->size;
        if (address % form->alignment)
            continue;
        struct decoder decoder = decoder_at(program->arch, program->image, address, form->is_thumb);
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        if (instruction.flow == FLOW_CALL && instruction.size == form->size &&
            (!instruction_is_direct(&instruction) || program_has_code(program, instruction.target)))
            return code_describe_call(code, &instruction);
    }
    return (struct call){CALL_NONE};
}

bool code_function_at(struct code *code, uint64_t address, struct range *function)
{
    if (program_function_at(&code->program, address, function))
        return true;
    const struct outline *outline = atlas_outline_at(&code->atlas, address);
    return outline && outline_function_at(outline, address, function);
}

bool code_is_stub(struct code *code, uint64_t address)
{
    return program_stub_size(&code->program, address);
}

bool code_is_called(struct code *code, uint64_t address)
{
    const struct survey *survey = atlas_survey_for(&code->atlas, (struct range){address, address});
    return survey && survey_is_called(survey, address);
}

bool code_signal_rule(struct code *code, uint64_t address, struct unwind_rule *rule)
{
    const struct program *program = &code->program;
    enum trampoline_place place =
        signal_trampoline_at(program->arch, program->image, address, rule);
    if (place != TRAMPOLINE_AFTER)
        return place == TRAMPOLINE_INSIDE;
    struct range next;
    return !program_function_at(program, address, &next) || next.start != address;
}

bool code_analyze(struct code *code, uint64_t address, bool in_call, struct unwind_rule *rule)
{
    if (!in_call && ppc64_tail_rule(&code->program, address, rule))
        return true;
    if (in_call && code_call_before(code, address).kind == CALL_NONE)
        return false;
    const struct outline *outline = atlas_outline_at(&code->atlas, address - in_call);
    return outline && outline_rule_at(outline, address, in_call, rule);
}
