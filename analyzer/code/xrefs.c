#include "analyzer/code/xrefs.h"

#include "analyzer/code/sweep.h"
#include "base/sorted.h"

/* A direct call. `next` is the first instruction after it that is not padding. */
struct seen_call {
    uint64_t target, next;
};

struct xrefs_builder {
    const struct machine_code *text;
    const address_set *boundaries;
    struct xrefs *xrefs;
    VECTOR(struct seen_call) calls;
};

/* A small negative number among Thumb code reads as a call whose second half is all ones. */
static bool may_be_number(const struct linear_sweep *sweep, const struct instruction *instruction)
{
    return sweep->decoder.is_thumb && instruction->size == 4 &&
           load_u16(sweep->decoder.code.data - 2, false) == 0xffff;
}

static void sweep_range(struct xrefs_builder *builder, struct range range)
{
    const struct machine_code *text = builder->text;
    struct xrefs *xrefs = builder->xrefs;
    struct range function;
    bool is_function = machine_code_function_at(text, range.start, &function), after_call = false;
    bool falls_through = false;
    struct linear_sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, text, range); sweep_next(&sweep, &instruction);) {
        if (after_call && !instruction.is_padding)
            VECTOR_LAST(&builder->calls).next = instruction.address;
        after_call &= instruction.is_padding;
        if (!falls_through && text->set->starts_function &&
            text->set->starts_function(text, &instruction))
            VECTOR_PUSH(&xrefs->called, instruction.address);
        falls_through = instruction.flow == FLOW_NEXT && !instruction.is_padding;
        if (!after_call && instruction.flow != FLOW_CALL)
            sweep_skip_straight_line(&sweep);
        uint64_t target = instruction.target;
        if ((instruction.flow != FLOW_CALL && instruction.flow != FLOW_JUMP) ||
            !instruction_is_direct(&instruction) || may_be_number(&sweep, &instruction))
            continue;
        after_call = instruction.flow == FLOW_CALL;
        if (after_call)
            VECTOR_PUSH(&builder->calls, (struct seen_call){.target = target, .next = range.end});
        else if (!is_function || !range_contains(function, target))
            VECTOR_PUSH(&xrefs->jumps,
                        (struct jump_xref){.target = target, .source = instruction.address});
    }
}

static uint64_t function_of_target(const struct machine_code *text, uint64_t target)
{
    return text->set->function_of_target ? text->set->function_of_target(text, target) : target;
}

/* Whether a function runs, with no branch on the way, into an endless loop or into a call of such
 * a function. musl's _Exit() and exit() do, and a static program calls them too rarely to show it.
 */
static bool runs_into_loop(const struct machine_code *text, uint64_t start, bool follows_calls)
{
    enum {
        MAX_INSTRUCTIONS = 24 /* Twice what those two have. */
    };
    struct decoder decoder = decoder_at(
        text, start,
        machine_code_is_thumb(text, (struct range){start, start + 2 * MAX_INSTRUCTIONS}));
    for (unsigned i = 0; i < MAX_INSTRUCTIONS; i++) {
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        bool is_direct = instruction_is_direct(&instruction);
        if (instruction.flow == FLOW_NEXT)
            continue;
        if (instruction.flow != FLOW_CALL)
            return instruction.flow == FLOW_JUMP && is_direct &&
                   instruction_ends_run(&instruction) && instruction.target >= start &&
                   instruction.target <= instruction.address;
        if (!follows_calls || instruction.predicate || instruction.is_conditional)
            return false;
        if (is_direct && runs_into_loop(text, instruction.target, false))
            return true;
    }
    return false;
}

/* Lists the call targets, and those that do not return. A call that returns is hardly ever a
 * function's last instruction, so a callee is taken not to return if its calls often are. */
static void classify_call_targets(struct xrefs_builder *builder)
{
    enum {
        /* One call in OFTEN, or MANY in all. A few may be misread, and a callee that does not
         * return is also called from the middle of functions. */
        OFTEN = 32,
        MANY = 4,
    };
    struct xrefs *xrefs = builder->xrefs;
    const struct seen_call *calls = builder->calls.items;
    size_t count = builder->calls.count;
    VECTOR_SORT(&builder->calls, compare_leading_addresses);
    for (size_t i = 0; i < count; i++)
        if (!i || calls[i].target != calls[i - 1].target)
            VECTOR_PUSH(&xrefs->called, function_of_target(builder->text, calls[i].target));
    address_set_finish(&xrefs->called);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t last_instructions = 0;
        for (; end < count && calls[end].target == calls[first].target; end++)
            last_instructions += xrefs_is_called(xrefs, calls[end].next) ||
                                 address_set_has(builder->boundaries, calls[end].next);
        if (last_instructions * OFTEN >= end - first || last_instructions >= MANY ||
            runs_into_loop(builder->text, calls[first].target, true))
            VECTOR_PUSH(&xrefs->noreturn_functions, calls[first].target);
    }
}

static void sweep_section(void *sink, struct range section)
{
    struct xrefs_builder *builder = sink;
    for (uint64_t at = section.start, end; at < section.end; at = end) {
        end = min_u64(address_set_around(builder->boundaries, at).end, section.end);
        sweep_range(builder, (struct range){at, end});
    }
}

static int compare_jumps(const void *a, const void *b)
{
    const struct jump_xref *first = a, *second = b;
    return COMPARE(first->target, second->target) ?: COMPARE(first->source, second->source);
}

void xrefs_build(const struct machine_code *text, const address_set *boundaries,
                 struct xrefs *xrefs)
{
    struct xrefs_builder builder = {.text = text, .boundaries = boundaries, .xrefs = xrefs};
    machine_code_each_range(text, sweep_section, &builder);
    classify_call_targets(&builder);
    VECTOR_FREE(&builder.calls);
    size_t kept = 0;
    struct range around = {0};
    VECTOR_EACH (jump, &xrefs->jumps) {
        if (!range_contains(around, jump->source))
            around = xrefs_range_around(xrefs, boundaries, jump->source);
        if (!range_contains(around, jump->target) && !xrefs_is_called(xrefs, jump->target))
            xrefs->jumps.items[kept++] = *jump;
    }
    xrefs->jumps.count = kept;
    VECTOR_SORT(&xrefs->jumps, compare_jumps);
}

void xrefs_free(struct xrefs *xrefs)
{
    VECTOR_FREE(&xrefs->called);
    VECTOR_FREE(&xrefs->noreturn_functions);
    VECTOR_FREE(&xrefs->jumps);
}

bool xrefs_is_jumped_to(const struct xrefs *xrefs, uint64_t address)
{
    size_t count = COUNT_UP_TO(&xrefs->jumps, address);
    return count && xrefs->jumps.items[count - 1].target == address;
}

struct range xrefs_range_around(const struct xrefs *xrefs, const address_set *boundaries,
                                uint64_t address)
{
    struct range gap = address_set_around(boundaries, address);
    struct range between_calls = address_set_around(&xrefs->called, address);
    return (struct range){max_u64(gap.start, between_calls.start),
                          min_u64(gap.end, between_calls.end)};
}
