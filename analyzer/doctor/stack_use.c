#include "analyzer/doctor/stack_use.h"

#include <math.h>

#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* Stack pointers are rounded to this, which bounds the table of depths. */
    GRAIN = 128,
    PAGE = 4096, /* A smaller frame cannot have a page that was never written. */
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
    uint32_t frames;               /* The most that one of them has up to there. */
    uint32_t function;             /* In a cut stack, that of the last frame. */
    const struct object *large_in; /* Its object, if that frame has a whole page. */
    bool is_whole;
};

void stack_use_free(struct stack_use *use)
{
    map_free(&use->tops);
    map_free(&use->unreadable);
    map_free(&use->unreadable_objects);
    map_free(&use->cut_ends);
    map_free(&use->switchers);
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
    const struct arch *arch = unwind_info_rule_arch(site->info);
    const struct unwind_rule *rule = site_rule(site);
    use->deep_frames += site->role == SITE_RETURN;
    use->framed += site->role == SITE_RETURN && arch &&
                   frame_record_state(arch, rule) == RECORD_PRESENT &&
                   (rule->cfa.base == arch->fp_slot || arch->link_slot != NO_SLOT);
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
    uint64_t key =
        hash_combine(depth.lineage.id * 2ULL + depth.is_whole, depth.sp + depth.function);
    union map_value *index = map_insert(&use->depth_index, key);
    if (!index->number) {
        VECTOR_PUSH(&use->depths, depth);
        index->number = use->depths.count;
    }
    struct stack_depth *held = &use->depths.items[index->number - 1];
    held->samples++;
    held->frames = max_u64(held->frames, depth.frames);
    held->reached = max_u64(held->reached, depth.reached);
}

/* A dump that is not full ends at a page that the kernel could not read. */
static void note_unreadable(struct stack_use *use, const struct sample_facts *facts,
                            const struct trace_view *trace)
{
    if (!trace->outcome.stitched &&
        !(trace_ran_out(&trace->outcome) && trace->outcome.cause == CAUSE_STACK_UNREADABLE))
        return;
    const struct trace_frame *first = trace->frames, *end = first + trace->count, *last;
    while (first < end && !first->sp)
        first++;
    for (last = first;
         last + 1 < end && last[1].method != METHOD_STITCHED && last[1].method != METHOD_BRIDGED;)
        last++;
    if (last == end || !last->site)
        return;
    uint64_t cfa = last + 1 < end ? last[1].sp : trace->outcome.caller_sp;
    if (cfa > last->sp + PAGE && cfa + ABOVE_TOP <= first->sp + facts->dump_room) {
        site_rule(last->site);
        map_insert(&use->unreadable, last->site->function);
        map_insert(&use->unreadable_objects, last->site->info->object->index);
    }
}

static void note_top(struct stack_use *use, const struct sample_facts *facts, uint64_t sp)
{
    union map_value *top = map_insert(&use->tops, facts->lineage.id);
    if (top->number && max_u64(top->number, sp) - min_u64(top->number, sp) > MAX_DUMP_SIZE)
        map_insert(&use->switchers, facts->lineage.id);
    top->number = max_u64(top->number, sp);
}

void stack_use_add_evidence(struct stack_use *use, const struct sample_facts *facts,
                            const struct trace_view *trace)
{
    note_unreadable(use, facts, trace);
    if (trace->count && trace->outcome.end == END_OUTERMOST)
        note_top(use, facts, trace->frames[trace->count - 1].sp);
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
    if (outcome->end == END_OUTERMOST)
        note_top(use, facts, reached);
    note_unreadable(use, facts, trace);
    struct site *last = is_cut ? end[-1].site : NULL;
    if (last && site_rule(last))
        map_insert(&use->cut_ends, hash_combine(last->function, outcome->caller_sp))->number++;
    add_depth(use,
              (struct stack_depth){.lineage = facts->lineage,
                                   .sp = frame->sp / GRAIN * GRAIN,
                                   .reached = reached,
                                   .frames = end - frame,
                                   .function = last ? last->function : 0,
                                   .large_in = last && outcome->caller_sp > end[-1].sp + 2ULL * PAGE
                                                   ? last->info->object
                                                   : NULL,
                                   .is_whole = !is_cut});
    if (!trace_ran_out(outcome) && !outcome->stitched)
        return;
    use->deep_stacks++;
    for (; frame < end; frame++)
        add_frame(use, frame->site, frame->sp, frame + 1 < end ? frame[1].sp : outcome->caller_sp);
}

struct depth_need {
    uint64_t bytes, samples, frames;
    bool is_lower_bound, is_whole;
};

static struct depth_need need_of(const struct stack_use *use, const struct stack_depth *depth)
{
    const union map_value *known =
        map_find(&use->tops, depth->lineage.id) ?: map_find(&use->tops, depth->lineage.parent);
    bool has_top = known && !map_find(&use->switchers, depth->lineage.id) && !depth->is_whole &&
                   known->number + ABOVE_TOP >= depth->reached &&
                   known->number - depth->sp < MAX_STACK_SIZE;
    uint64_t bytes = (has_top ? known->number : depth->reached) - depth->sp;
    return (struct depth_need){
        .bytes = min_u64(bytes, MAX_STACK_SIZE) + ABOVE_TOP,
        .samples = depth->samples,
        .frames =
            depth->frames * min_u64(bytes, MAX_STACK_SIZE) / max_u64(depth->reached - depth->sp, 1),
        .is_lower_bound = !depth->is_whole && !has_top,
        .is_whole = depth->is_whole,
    };
}

static int compare_largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct depth_need *)b)->bytes, ((const struct depth_need *)a)->bytes);
}

static int compare_most_frames_first(const void *a, const void *b)
{
    return COMPARE(((const struct depth_need *)b)->frames, ((const struct depth_need *)a)->frames);
}

static uint64_t frames_needed(const struct stack_use *use, uint64_t spared)
{
    AUTO_VECTOR VECTOR(struct depth_need) needs = {0};
    VECTOR_EACH (depth, &use->depths)
        VECTOR_PUSH(&needs, need_of(use, depth));
    VECTOR_SORT(&needs, compare_most_frames_first);
    uint64_t seen = 0;
    VECTOR_EACH (need, &needs)
        if ((seen += need->samples) > spared)
            return need->frames;
    return 0;
}

struct object *stack_use_main_object(const struct stack_use *use)
{
    CLEANUP(map_free) struct map calls = {0};
    struct object *most = NULL;
    uint64_t most_calls = 0;
    VECTOR_EACH (function, &use->functions) {
        struct object *object = function->site->info->object;
        uint64_t sum = map_insert(&calls, object->index)->number += function->calls;
        if (sum > most_calls) {
            most = object;
            most_calls = sum;
        }
    }
    return most;
}

double stack_use_share_reached(const struct stack_use *use, double interval)
{
    double all = 0, reached = 0;
    for (size_t i = 0; i < use->cut_ends.count; i++) {
        double samples = (double)use->cut_ends.entries[i].value.number;
        all += samples;
        reached += samples * (1 - exp(-samples / interval));
    }
    return all > 0 ? reached / all : 1;
}

/* The C library's few frames may lack one. */
bool stack_use_has_frame_pointers(const struct stack_use *use)
{
    return use->deep_frames && use->framed >= use->deep_frames - use->deep_frames / 10;
}

struct dump_need stack_use_need(const struct stack_use *use)
{
    AUTO_VECTOR VECTOR(struct depth_need) needs = {0};
    uint64_t all = 0, too_deep = 0, unbounded = 0, unreadable = 0, out_of_reach = 0;
    VECTOR_EACH (depth, &use->depths) {
        struct depth_need need = need_of(use, depth);
        all += need.samples;
        if (need.is_whole && need.bytes <= use->dump_room + GRAIN + ABOVE_TOP)
            continue;
        too_deep += need.samples;
        unbounded += need.is_lower_bound ? need.samples : 0;
        /* An object that leaves pages of one large frame unwritten does so in its others too. */
        bool is_unreadable =
            !need.is_whole &&
            (map_find(&use->unreadable, depth->function) ||
             (depth->large_in && map_find(&use->unreadable_objects, depth->large_in->index)));
        unreadable += is_unreadable ? need.samples : 0;
        out_of_reach +=
            is_unreadable || (!need.is_whole && need.bytes > USABLE_DUMP) ? need.samples : 0;
        VECTOR_PUSH(&needs, need);
    }
    VECTOR_SORT(&needs, compare_largest_first);
    struct dump_need result = {
        .of_cut_ones_only = too_deep <= all / 100,
        .samples = all,
        .unreadable = unreadable,
        .out_of_reach = out_of_reach,
        .frames = frames_needed(use, all / 100),
    };
    VECTOR_EACH (function, &use->functions)
        if (map_find(&use->unreadable, function->site->function))
            result.behind_unreadable = max_u64(result.behind_unreadable, function->stacks);
    result.behind_unreadable = max_u64(result.behind_unreadable, unreadable);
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
    result.size = (max_u64(result.bytes, use->dump_room) / DUMP_STEP + 1) * DUMP_STEP;
    if (result.is_lower_bound || result.size > USABLE_DUMP)
        result.size = MAX_DUMP_SIZE;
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
