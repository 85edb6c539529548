#include "analyzer/code/code.h"

#include "analyzer/code/call_graph.h"
#include "analyzer/code/callers.h"
#include "analyzer/code/signal.h"

struct code {
    struct machine_code text;
    struct table_cache tables;
    struct call_graph graph;
    struct reverse_calls callers;
};

static struct code *create(struct machine_code text)
{
    struct code *code = NEW(struct code);
    code->text = text;
    table_cache_init(&code->tables, &code->text);
    call_graph_init(&code->graph, &code->tables);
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
    reverse_calls_free(&code->callers);
    call_graph_free(&code->graph);
    table_cache_free(&code->tables);
    machine_code_free(&code->text);
    free(code);
}

bool code_analyze(struct code *code, uint64_t address, bool in_call, struct unwind_rule *rule)
{
    const struct machine_code *text = &code->text;
    if (!in_call && text->set->helper_rule && text->set->helper_rule(text, address, rule))
        return true;
    if (in_call && code_call_before(code, address).kind == CALL_NONE)
        return false;
    return table_cache_rule_at(&code->tables, address, in_call, rule);
}

bool code_offer_prologue(struct code *code, struct range function,
                         bool (*accept)(void *context, const struct unwind_rule *rule),
                         void *context)
{
    return table_cache_offer_prologue(&code->tables, function, accept, context);
}

bool code_exceeds_limits(struct code *code, uint64_t address)
{
    return table_cache_exceeds_limits(&code->tables, address);
}

bool code_signal_rule(struct code *code, uint64_t address, struct unwind_rule *rule)
{
    enum trampoline_position position = signal_trampoline_at(&code->text, address, rule);
    if (position != TRAMPOLINE_AFTER)
        return position == TRAMPOLINE_INSIDE;
    struct range next;
    return !machine_code_function_at(&code->text, address, &next) || next.start != address;
}

bool code_function_at(struct code *code, uint64_t address, struct range *function)
{
    return table_cache_function_at(&code->tables, address, function);
}

bool code_is_stub(struct code *code, uint64_t address)
{
    return machine_code_stub_size(&code->text, address);
}

bool code_is_called(struct code *code, uint64_t address)
{
    const struct xrefs *xrefs =
        regions_xrefs_for(&code->tables.regions, (struct range){address, address});
    return xrefs && xrefs_is_called(xrefs, address);
}

/* Code cannot be decoded backwards, so each size of call instruction is tried in turn. */
struct call code_call_before(struct code *code, uint64_t return_address)
{
    const struct machine_code *text = &code->text;
    if (!machine_code_has(text, return_address - 1))
        return (struct call){.kind = CALL_UNREADABLE};
    for (const struct call_form *form = text->set->calls; form->size; form++) {
        uint64_t address = return_address - form->size;
        if (address % form->alignment)
            continue;
        struct decoder decoder = decoder_at(text, address, form->is_thumb);
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        if (instruction.flow != FLOW_CALL || instruction.size != form->size)
            continue;
        uint64_t target = table_cache_call_target(&code->tables, &instruction);
        if (machine_code_has(text, target))
            return (struct call){.kind = CALL_DIRECT, .target = target};
        if (!instruction_is_direct(&instruction) || machine_code_may_call(text, target))
            return (struct call){.kind = CALL_INDIRECT};
    }
    return (struct call){.kind = CALL_NONE};
}

enum reach code_reaches(struct code *code, uint64_t target, uint64_t address)
{
    enum reach reach = call_graph_reaches(&code->graph, target, address, false);
    return reach == REACH_MAYBE ? call_graph_reaches(&code->graph, target, address, true) : reach;
}

bool code_plainly_reaches(struct code *code, uint64_t target, uint64_t address)
{
    return address != ADDRESS_ELSEWHERE &&
           call_graph_reaches(&code->graph, target, address, false) == REACH_YES;
}

void code_each_callee(struct code *code, uint64_t address, unsigned kinds, callee_found *found,
                      void *sink)
{
    call_graph_each_callee(&code->graph, address, kinds, found, sink);
}

bool code_each_caller(struct code *code, struct range function, caller_found *found, void *sink)
{
    return reverse_calls_each(&code->callers, &code->text, function, found, sink);
}

bool code_has_caller_index(const struct code *code)
{
    return code && reverse_calls_span(&code->text).end;
}

uint64_t code_last_formed_function(const struct code *code, struct range range)
{
    return last_formed_function(&code->text, range);
}

uint64_t code_last_call(struct code *code, uint64_t address)
{
    return call_graph_last_call(&code->graph, address);
}

bool code_returns_soon(struct code *code, uint64_t address)
{
    return call_graph_returns_soon(&code->graph, address);
}
