#include "analyzer/doctor/stack_use.h"

enum {
    /* Stack pointers are rounded to this, which bounds the table of depths. */
    GRAIN = 128,
    /* Some architectures save the return address above the caller's stack pointer. */
    ABOVE_TOP = 160,
    /* Further than this from the top, a stack pointer is on another stack. */
    MAX_STACK_SIZE = 1 << 26,
    /* A function is named if it takes a twentieth of the deep stacks' bytes. */
    NOTABLE_PART = 20,
};

/* The samples of one lineage with about the same stack pointer. */
struct stack_depth {
    struct lineage lineage;
    uint64_t sp;
    uint64_t reached; /* The highest address that their stacks are known to extend to. */
    uint64_t samples;
    bool is_whole;
};

void stack_use_free(struct stack_use *use)
{
    map_free(&use->tops);
    map_free(&use->depth_index);
    map_free(&use->function_index);
    VECTOR_FREE(&use->depths);
    VECTOR_FREE(&use->functions);
    *use = (struct stack_use){0};
}

static void add_frame(struct stack_use *use, struct site *site, uint64_t sp, uint64_t caller_sp)
{
    if (!site || !sp || caller_sp <= sp || caller_sp - sp > MAX_STACK_SIZE)
        return;
    site_rule(site);
    union map_value *index = map_insert(&use->function_index, site->function);
    if (!index->number) {
        VECTOR_PUSH(&use->functions, (struct function_use){.site = site});
        index->number = use->functions.count;
    }
    struct function_use *function = &use->functions.items[index->number - 1];
    /* A frame cuts a stack only once, however far it is beyond any dump. */
    uint64_t bytes = min_u64(caller_sp - sp, MAX_DUMP_SIZE);
    use->deep_bytes += bytes;
    function->bytes += bytes;
    function->calls++;
    function->stacks += function->last_stack != use->deep_stacks;
    function->last_stack = use->deep_stacks;
    function->largest = max_u64(function->largest, caller_sp - sp);
}

static void add_depth(struct stack_use *use, struct stack_depth depth)
{
    uint64_t key = hash_combine(depth.lineage.id * 2ULL + depth.is_whole, depth.sp);
    union map_value *index = map_insert(&use->depth_index, key);
    if (!index->number) {
        VECTOR_PUSH(&use->depths, depth);
        index->number = use->depths.count;
    }
    struct stack_depth *held = &use->depths.items[index->number - 1];
    held->samples++;
    held->reached = max_u64(held->reached, depth.reached);
}

void stack_use_add(struct stack_use *use, const struct sample_facts *facts,
                   const struct trace_view *trace)
{
    const struct trace_frame *frame = trace->frames,
                             *end = frame + frames_on_dumped_stack(frame, trace->count);
    /* No dump of any size holds two stacks. */
    if (end < trace->frames + trace->count)
        return;
    while (frame < end && !frame->sp)
        frame++;
    if (frame == end || !facts->dump_room)
        return;
    use->dump_room = max_u64(use->dump_room, facts->dump_room);
    const struct trace_outcome *outcome = &trace->outcome;
    bool is_cut = outcome->end == END_CUT && outcome->cause == CAUSE_STACK_DUMP_TOO_SMALL;
    uint64_t reached = max_u64(end[-1].sp, outcome->caller_sp);
    if (is_cut)
        reached = max_u64(reached, frame->sp + facts->dump_room);
    if (outcome->end == END_OUTERMOST) {
        union map_value *top = map_insert(&use->tops, facts->lineage.id);
        top->number = max_u64(top->number, reached);
    }
    add_depth(use, (struct stack_depth){.lineage = facts->lineage,
                                        .sp = frame->sp / GRAIN * GRAIN,
                                        .reached = reached,
                                        .is_whole = !is_cut});
    if (!is_cut && !outcome->stitched)
        return;
    use->deep_stacks++;
    for (; frame < end; frame++)
        add_frame(use, frame->site, frame->sp, frame + 1 < end ? frame[1].sp : outcome->caller_sp);
}

struct depth_need {
    uint64_t bytes, samples;
    bool is_lower_bound, is_whole;
};

static struct depth_need need_of(const struct stack_use *use, const struct stack_depth *depth)
{
    const union map_value *known =
        map_find(&use->tops, depth->lineage.id) ?: map_find(&use->tops, depth->lineage.parent);
    bool has_top = known && !depth->is_whole && known->number + ABOVE_TOP >= depth->reached &&
                   known->number - depth->sp < MAX_STACK_SIZE;
    uint64_t bytes = (has_top ? known->number : depth->reached) - depth->sp;
    return (struct depth_need){
        .bytes = min_u64(bytes, MAX_STACK_SIZE) + ABOVE_TOP,
        .samples = depth->samples,
        .is_lower_bound = !depth->is_whole && !has_top,
        .is_whole = depth->is_whole,
    };
}

static int compare_largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct depth_need *)b)->bytes, ((const struct depth_need *)a)->bytes);
}

struct dump_need stack_use_need(const struct stack_use *use)
{
    AUTO_VECTOR VECTOR(struct depth_need) needs = {0};
    uint64_t all = 0, too_deep = 0, unbounded = 0, beyond_any = 0;
    VECTOR_EACH (depth, &use->depths) {
        struct depth_need need = need_of(use, depth);
        all += need.samples;
        if (need.is_whole && need.bytes <= use->dump_room + GRAIN + ABOVE_TOP)
            continue;
        too_deep += need.samples;
        unbounded += need.is_lower_bound ? need.samples : 0;
        beyond_any += need.is_lower_bound || need.bytes > USABLE_DUMP ? need.samples : 0;
        VECTOR_PUSH(&needs, need);
    }
    VECTOR_SORT(&needs, compare_largest_first);
    struct dump_need result = {
        .of_cut_ones_only = too_deep <= all / 100,
        .samples = all,
        .too_deep = too_deep,
        .beyond_any = beyond_any,
    };
    uint64_t spared = (result.of_cut_ones_only ? too_deep : all) / 100, seen = 0;
    result.is_lower_bound = unbounded > spared;
    VECTOR_EACH (need, &needs) {
        result.bytes = need->bytes;
        seen += need->samples;
        if (seen > spared)
            break;
    }
    uint64_t affordable = min_u64(result.bytes + result.bytes / 4, USABLE_DUMP - 1);
    VECTOR_EACH (need, &needs)
        if (need->bytes <= affordable && !need->is_lower_bound)
            result.bytes = max_u64(result.bytes, need->bytes);
    return result;
}

size_t stack_use_largest(const struct stack_use *use, struct function_use *largest, size_t room)
{
    size_t count = 0;
    VECTOR_EACH (function, &use->functions) {
        if (function->bytes < use->deep_bytes / NOTABLE_PART ||
            function->stacks < use->deep_stacks / NOTABLE_PART)
            continue;
        size_t at = count < room ? count++ : room;
        for (; at && largest[at - 1].bytes < function->bytes; at--)
            if (at < room)
                largest[at] = largest[at - 1];
        if (at < room)
            largest[at] = *function;
    }
    return count;
}
