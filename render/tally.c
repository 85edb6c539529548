#include "render/tally.h"

bool *find_used_stacks(const struct profile *profile)
{
    bool *used = NEW_ARRAY(bool, stack_tree_size(&profile->stacks));
    VECTOR_EACH (entry, &profile->entries)
        used[entry->stack] = true;
    for (stack_id stack = stack_tree_size(&profile->stacks) - 1; stack; stack--)
        used[stack_tree_node(&profile->stacks, stack).caller] |= used[stack];
    return used;
}

bool *find_outermost(const struct stack_tree *stacks, const uint32_t *keys, size_t key_count)
{
    AUTO_FREE struct stack_links *links = stack_tree_link(stacks);
    AUTO_FREE bool *is_on_path = NEW_ARRAY(bool, key_count);
    bool *outermost = NEW_ARRAY(bool, stack_tree_size(stacks));
    for (stack_id stack = links[EMPTY_STACK].first_callee; stack;) {
        if (keys[stack] != NO_ID && !is_on_path[keys[stack]])
            outermost[stack] = is_on_path[keys[stack]] = true;
        stack_id next = links[stack].first_callee;
        for (; stack && !next; stack = stack_tree_node(stacks, stack).caller) {
            if (outermost[stack])
                is_on_path[keys[stack]] = false;
            next = links[stack].next_sibling;
        }
        stack = next;
    }
    return outermost;
}

struct tally *tally_by_key(const struct profile *profile, uint32_t event, const uint32_t *keys,
                           size_t key_count, const bool *outermost)
{
    size_t size = stack_tree_size(&profile->stacks);
    AUTO_FREE struct cost *totals = NEW_ARRAY(struct cost, size);
    AUTO_FREE bool *used = NEW_ARRAY(bool, size);
    struct tally *tallies = NEW_ARRAY(struct tally, key_count);
    VECTOR_EACH (entry, &profile->entries) {
        if (entry->event != event || !entry->stack)
            continue;
        used[entry->stack] = true;
        cost_add(&totals[entry->stack], entry);
        if (keys[entry->stack] != NO_ID)
            cost_add(&tallies[keys[entry->stack]].self, entry);
    }
    for (stack_id stack = size - 1; stack; stack--) {
        if (!used[stack])
            continue;
        stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
        used[caller] = true;
        add_cost(&totals[caller], totals[stack]);
        if (keys[stack] == NO_ID)
            continue;
        tallies[keys[stack]].is_used = true;
        if (outermost[stack])
            add_cost(&tallies[keys[stack]].total, totals[stack]);
    }
    return tallies;
}
