#include "analyzer/code/xrefs.h"

#include "analyzer/code/sweep.h"
#include "base/sorted.h"
#include "base/tasks.h"

enum {
    PART_SIZE = 128 << 10 /* About a millisecond of decoding. */
};

/* A direct call. `next` is the first instruction after it that is not padding, or 0 if a boundary
 * comes before that. */
struct seen_call {
    uint64_t target, next;
};

struct xrefs_builder {
    const struct machine_code *text;
    const address_set *boundaries;
    struct xrefs xrefs;
    VECTOR(struct seen_call) calls;
};

/* A stretch of code that starts and ends at boundaries. */
struct swept_part {
    struct range range;
    struct once swept;
    struct xrefs_builder found;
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
    struct xrefs *xrefs = &builder->xrefs;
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
            VECTOR_PUSH(&builder->calls, (struct seen_call){.target = target});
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
 * a function. musl's _Exit() and exit() do, and a static program calls them too rarely to show
 * it. */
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
    struct xrefs *xrefs = &builder->xrefs;
    const struct seen_call *calls = builder->calls.items;
    size_t count = builder->calls.count;
    sort_by_address(builder->calls.items, count, sizeof *calls);
    for (size_t i = 0; i < count; i++)
        if (!i || calls[i].target != calls[i - 1].target)
            VECTOR_PUSH(&xrefs->called, function_of_target(builder->text, calls[i].target));
    address_set_finish(&xrefs->called);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t last_instructions = 0;
        for (; end < count && calls[end].target == calls[first].target; end++)
            last_instructions += !calls[end].next || xrefs_is_called(xrefs, calls[end].next);
        if (last_instructions * OFTEN >= end - first || last_instructions >= MANY ||
            runs_into_loop(builder->text, calls[first].target, true))
            VECTOR_PUSH(&xrefs->noreturn_functions, calls[first].target);
    }
}

struct sweep_plan {
    struct xrefs_sweep *sweep;
    struct xrefs_builder empty;
};

static void plan_section(void *sink, struct range section)
{
    const struct sweep_plan *plan = sink;
    for (uint64_t at = section.start, end; at < section.end; at = end) {
        end = min_u64(address_set_around(plan->empty.boundaries, add_saturating(at, PART_SIZE)).end,
                      section.end);
        VECTOR_PUSH(&plan->sweep->parts,
                    (struct swept_part){.range = {at, end}, .found = plan->empty});
    }
}

static void sweep_part(struct swept_part *part)
{
    if (!once_begin(&part->swept))
        return;
    struct xrefs_builder found = part->found;
    for (uint64_t at = part->range.start, end; at < part->range.end; at = end) {
        end = min_u64(address_set_around(found.boundaries, at).end, part->range.end);
        sweep_range(&found, (struct range){at, end});
    }
    part->found = found;
    once_end(&part->swept);
}

static void sweep_free_parts(void *context, size_t unused)
{
    (void)unused;
    struct xrefs_sweep *sweep = context;
    for (size_t part; (part = atomic_fetch_add(&sweep->next_part, 1)) < sweep->parts.count;)
        sweep_part(&sweep->parts.items[part]);
}

static void xrefs_free(struct xrefs *xrefs)
{
    VECTOR_FREE(&xrefs->called);
    VECTOR_FREE(&xrefs->noreturn_functions);
    VECTOR_FREE(&xrefs->jumps);
}

static void take_part(struct xrefs_builder *all, struct xrefs_builder *part)
{
    VECTOR_APPEND(&all->calls, part->calls.items, part->calls.count);
    VECTOR_APPEND(&all->xrefs.called, part->xrefs.called.items, part->xrefs.called.count);
    VECTOR_APPEND(&all->xrefs.jumps, part->xrefs.jumps.items, part->xrefs.jumps.count);
    VECTOR_FREE(&part->calls);
    xrefs_free(&part->xrefs);
}

static int compare_jumps(const void *a, const void *b)
{
    const struct jump_xref *first = a, *second = b;
    return COMPARE(first->target, second->target) ?: COMPARE(first->source, second->source);
}

static void keep_far_jumps(struct xrefs *xrefs, const address_set *boundaries)
{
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

const struct xrefs *xrefs_of(struct xrefs_sweep *sweep, const struct machine_code *text,
                             const address_set *boundaries)
{
    if (once_is_done(&sweep->finished))
        return &sweep->xrefs;
    struct xrefs_builder all = {.text = text, .boundaries = boundaries};
    if (once_begin(&sweep->planned)) {
        machine_code_each_range(text, plan_section,
                                &(struct sweep_plan){.sweep = sweep, .empty = all});
        once_end(&sweep->planned);
    }
    unsigned threads = min_u64(task_pool_size(), sweep->parts.count);
    parallel_for(threads, threads, sweep_free_parts, sweep);
    if (once_begin(&sweep->finished)) {
        VECTOR_EACH (part, &sweep->parts) {
            sweep_part(part);
            take_part(&all, &part->found);
        }
        classify_call_targets(&all);
        VECTOR_FREE(&all.calls);
        keep_far_jumps(&all.xrefs, boundaries);
        sweep->xrefs = all.xrefs;
        once_end(&sweep->finished);
    }
    return &sweep->xrefs;
}

void xrefs_sweep_free(struct xrefs_sweep *sweep)
{
    VECTOR_FREE(&sweep->parts);
    xrefs_free(&sweep->xrefs);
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
