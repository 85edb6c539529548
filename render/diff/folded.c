#include "render/diff/folded.h"

#include "base/text.h"
#include "render/call_tree.h"

/* By node, the cost of the stacks that end there. */
static struct change *sum_own_costs(const struct comparison *comparison,
                                    const struct call_tree *tree)
{
    struct change *own = NEW_ARRAY(struct change, tree->nodes.count);
    for (size_t entry = 0; entry < comparison->profile.entries.count; entry++)
        change_add(&own[tree->entry_nodes[entry]], comparison,
                   &comparison->profile.entries.items[entry]);
    return own;
}

void write_comparison_folded(struct writer *writer, const struct comparison *comparison)
{
    CLEANUP(call_tree_free) struct call_tree tree;
    call_tree_build(&tree, &comparison->view, ESCAPE_FOLDED, NULL);
    AUTO_FREE struct change *own = sum_own_costs(comparison, &tree);
    unsigned decimals = comparison->profile.weight_decimals;
    CLEANUP(writer_free) struct writer stack = {0}; /* With a ';' after each frame. */
    for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk) && !writer->failure;) {
        struct pooled_string name = call_tree_name(&tree, walk.node);
        if (walk.is_leaving) {
            stack.size -= name.length + 1;
            continue;
        }
        write_bytes(&stack, name.text, name.length);
        if (tree.nodes.items[walk.node].ends_stack) {
            write_bytes(writer, stack.data, stack.size);
            write_char(writer, ' ');
            write_weight(writer, comparison_scale_before(comparison, own[walk.node].before.weight),
                         decimals);
            write_char(writer, ' ');
            write_weight(writer, own[walk.node].after.weight, decimals);
            write_char(writer, '\n');
        }
        write_char(&stack, ';');
    }
}
