#include "render/annotate/frame_costs.h"

#include "base/sorted.h"
#include "render/tally.h"

struct cost_finder {
    const struct profile *profile;
    const struct function_list *list;
    frame_costs *costs;
    /* By stack. */
    uint32_t *functions;  /* That of its innermost frame. */
    uint32_t *slots;      /* That frame's index in `costs`, or NO_ID if it is not listed. */
    struct cost *beneath; /* The samples with that stack, or with callees under it. */
};

static struct cost cost_less(struct cost a, struct cost b)
{
    return (struct cost){.weight = a.weight - min_u64(a.weight, b.weight),
                         .samples = a.samples - min_u64(a.samples, b.samples)};
}

/* Sums the event's samples up the tree, and gives each listed frame that they pass a slot. */
static void make_slots(struct cost_finder *finder, const struct code_listing *listing,
                       uint32_t event)
{
    const struct stack_tree *stacks = &finder->profile->stacks;
    AUTO_FREE bool *is_used = NEW_ARRAY(bool, stack_tree_size(stacks));
    VECTOR_EACH (entry, &finder->profile->entries)
        if (entry->event == event) {
            cost_add(&finder->beneath[entry->stack], entry);
            is_used[entry->stack] = true;
        }
    struct map slot_of_key = {0};
    finder->slots[EMPTY_STACK] = NO_ID;
    for (stack_id stack = stack_tree_size(stacks) - 1; stack; stack--) {
        struct stack_node node = stack_tree_node(stacks, stack);
        is_used[node.caller] |= is_used[stack];
        add_cost(&finder->beneath[node.caller], finder->beneath[stack]);
        uint32_t instruction = is_used[stack] ? listing->of_location[node.frame] : NO_ID;
        finder->slots[stack] = NO_ID;
        if (instruction == NO_ID)
            continue;
        uint64_t key = (uint64_t)finder->functions[stack] << 32 | instruction;
        union map_value *slot = map_insert(&slot_of_key, key);
        if (!slot->number) {
            VECTOR_PUSH(
                finder->costs,
                (struct frame_cost){.key = key, .instruction = instruction, .top_callee = NO_ID});
            slot->number = finder->costs->count;
        }
        finder->slots[stack] = slot->number - 1;
    }
    map_free(&slot_of_key);
}

/* A depth-first walk that keeps each function's innermost frame on the path. A frame gets all that
 * is beneath it, and gives back what is beneath the next frame of its own function. */
static void add_totals(const struct cost_finder *finder)
{
    const struct stack_tree *stacks = &finder->profile->stacks;
    struct frame_cost *costs = finder->costs->items;
    AUTO_FREE struct stack_links *links = stack_tree_link(stacks);
    AUTO_FREE stack_id *innermost = NEW_ARRAY(stack_id, finder->list->functions.count);
    AUTO_FREE stack_id *outer = NEW_ARRAY(stack_id, stack_tree_size(stacks));
    for (stack_id stack = links[EMPTY_STACK].first_callee; stack;) {
        if (finder->slots[stack] != NO_ID) {
            outer[stack] = innermost[finder->functions[stack]];
            innermost[finder->functions[stack]] = stack;
            add_cost(&costs[finder->slots[stack]].cost.total, finder->beneath[stack]);
        }
        if (outer[stack]) {
            struct cost *total = &costs[finder->slots[outer[stack]]].cost.total;
            *total = cost_less(*total, finder->beneath[stack]);
        }
        stack_id next = links[stack].first_callee;
        for (; stack && !next; stack = stack_tree_node(stacks, stack).caller) {
            if (finder->slots[stack] != NO_ID)
                innermost[finder->functions[stack]] = outer[stack];
            next = links[stack].next_sibling;
        }
        stack = next;
    }
}

/* Whether a function also has a frame further in than `stack`, on the way to `leaf`. */
static bool recurs(const struct cost_finder *finder, stack_id stack, stack_id leaf)
{
    for (; leaf != stack; leaf = stack_tree_node(&finder->profile->stacks, leaf).caller)
        if (finder->functions[leaf] == finder->functions[stack])
            return true;
    return false;
}

/* A sample is the self cost of its innermost frame, and inlined cost of the frames at the same
 * address that this one is inlined into. */
static void add_sampled(const struct cost_finder *finder, const struct profile_entry *entry)
{
    const struct profile *profile = finder->profile;
    const struct location *leaf = profile_leaf(profile, entry->stack);
    for (stack_id stack = entry->stack; stack;
         stack = stack_tree_node(&profile->stacks, stack).caller) {
        const struct location *location = profile_leaf(profile, stack);
        if (location->address != leaf->address || location->object != leaf->object)
            return;
        if (finder->slots[stack] != NO_ID && !recurs(finder, stack, entry->stack)) {
            struct instruction_cost *cost = &finder->costs->items[finder->slots[stack]].cost;
            cost_add(stack == entry->stack ? &cost->self : &cost->inlined, entry);
        }
        if (!location->inlined)
            return;
    }
}

/* Samples beneath a frame were made by a call, unless an interrupt or a signal came between. */
static void add_called(const struct cost_finder *finder)
{
    const struct profile *profile = finder->profile;
    for (stack_id stack = 1; stack < stack_tree_size(&profile->stacks); stack++) {
        stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
        if (finder->slots[caller] == NO_ID)
            continue;
        const struct location *inner = profile_leaf(profile, stack),
                              *outer = profile_leaf(profile, caller);
        if (!inner->inlined && inner->kind != FRAME_KERNEL && outer->method != METHOD_SIGNAL)
            add_cost(&finder->costs->items[finder->slots[caller]].called, finder->beneath[stack]);
    }
}

static void find_top_callees(const struct cost_finder *finder)
{
    const struct profile *profile = finder->profile;
    struct map weights = {0}; /* By slot and callee. */
    AUTO_FREE uint64_t *best = NEW_ARRAY(uint64_t, finder->costs->count);
    for (stack_id stack = 1; stack < stack_tree_size(&profile->stacks); stack++) {
        const struct location *callee = profile_leaf(profile, stack);
        stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
        if (!finder->beneath[stack].weight || callee->inlined || !location_is_code(callee))
            continue;
        /* The call is also made by each frame that the caller is inlined into. */
        for (bool goes_on = caller; goes_on;
             caller = stack_tree_node(&profile->stacks, caller).caller) {
            uint32_t slot = finder->slots[caller];
            goes_on = profile_leaf(profile, caller)->inlined &&
                      stack_tree_node(&profile->stacks, caller).caller;
            if (slot == NO_ID)
                continue;
            union map_value *weight =
                map_insert(&weights, (uint64_t)slot << 32 | finder->functions[stack]);
            weight->number = add_saturating(weight->number, finder->beneath[stack].weight);
            if (weight->number > best[slot]) {
                best[slot] = weight->number;
                finder->costs->items[slot].top_callee = finder->functions[stack];
            }
        }
    }
    map_free(&weights);
}

static void add_recursive(const struct cost_finder *finder, uint32_t event)
{
    size_t count = finder->costs->count;
    AUTO_FREE bool *outermost = find_outermost(&finder->profile->stacks, finder->slots, count);
    AUTO_FREE struct tally *passing =
        tally_by_key(finder->profile, event, finder->slots, count, outermost);
    for (size_t i = 0; i < count; i++) {
        struct frame_cost *frame = &finder->costs->items[i];
        frame->recursive = cost_less(passing[i].total, frame->cost.total);
    }
}

void frame_costs_find(frame_costs *costs, const struct profile *profile,
                      const struct function_list *list, const struct code_listing *listing,
                      uint32_t event)
{
    size_t size = stack_tree_size(&profile->stacks);
    AUTO_FREE uint32_t *functions = function_list_by_stack(list, profile);
    AUTO_FREE uint32_t *slots = NEW_ARRAY(uint32_t, size);
    AUTO_FREE struct cost *beneath = NEW_ARRAY(struct cost, size);
    struct cost_finder finder = {.profile = profile,
                                 .list = list,
                                 .costs = costs,
                                 .functions = functions,
                                 .slots = slots,
                                 .beneath = beneath};
    costs->count = 0;
    make_slots(&finder, listing, event);
    add_totals(&finder);
    VECTOR_EACH (entry, &profile->entries)
        if (entry->event == event && entry->stack)
            add_sampled(&finder, entry);
    add_called(&finder);
    find_top_callees(&finder);
    add_recursive(&finder, event);
    VECTOR_SORT(costs, compare_leading_addresses);
}

const struct frame_cost *frame_costs_of(const frame_costs *costs, uint32_t function,
                                        const struct frame_cost **end)
{
    uint64_t key = (uint64_t)function << 32;
    *end = costs->count ? costs->items + COUNT_UP_TO(costs, key | UINT32_MAX) : NULL;
    return costs->count ? costs->items + COUNT_BELOW(costs, key) : NULL;
}
