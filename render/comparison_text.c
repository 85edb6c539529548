#include "render/comparison_text.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "render/call_tree.h"

enum {
    NUMBER_COLUMNS = 58,
    MIN_NAME_COLUMNS = 20,
};

struct function_change {
    struct pooled_string name;
    struct change total, self;
    uint32_t open_calls; /* On the way to the node that is being visited. */
    bool is_real;        /* One of its changes is beyond noise. */
    double size;
};

typedef VECTOR(struct function_change) function_list;

/* Visits each node but the root twice: before its callees, and after them. */
struct tree_walk {
    const struct call_tree *tree;
    uint32_t node;
    bool is_leaving;
};

static bool tree_walk_next(struct tree_walk *walk)
{
    const struct call_node *node = &walk->tree->nodes.items[walk->node];
    if (!walk->is_leaving) {
        walk->is_leaving = !node->first_child;
        walk->node = node->first_child ?: walk->node;
    } else {
        walk->is_leaving = !node->next_sibling;
        walk->node = node->next_sibling ?: node->parent;
    }
    return walk->node != CALL_TREE_ROOT;
}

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

static uint64_t scale_before(const struct comparison *comparison, uint64_t weight)
{
    double scaled = round((double)weight * comparison->scale);
    if (comparison->scale == 1)
        return weight;
    return scaled < (double)UINT64_MAX ? (uint64_t)scaled : UINT64_MAX;
}

void write_comparison_folded(struct writer *writer, const struct comparison *comparison)
{
    CLEANUP(call_tree_free) struct call_tree tree;
    call_tree_build(&tree, &comparison->view, ESCAPE_FOLDED);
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
            write_weight(writer, scale_before(comparison, own[walk.node].before.weight), decimals);
            write_char(writer, ' ');
            write_weight(writer, own[walk.node].after.weight, decimals);
            write_char(writer, '\n');
        }
        write_char(&stack, ';');
    }
}

static void add_change(struct change *sum, const struct change *part)
{
    sum->before.weight = add_saturating(sum->before.weight, part->before.weight);
    sum->after.weight = add_saturating(sum->after.weight, part->after.weight);
}

/* By name id. */
static struct function_change *sum_functions(const struct comparison *comparison,
                                             const struct call_tree *tree)
{
    struct function_change *functions =
        NEW_ARRAY(struct function_change, string_pool_size(&tree->names));
    AUTO_FREE struct change *costs = sum_own_costs(comparison, tree);
    for (struct tree_walk walk = {.tree = tree}; tree_walk_next(&walk);) {
        const struct call_node *node = &tree->nodes.items[walk.node];
        struct function_change *function = &functions[node->name];
        if (!walk.is_leaving) {
            function->name = call_tree_name(tree, walk.node);
            function->open_calls++;
            add_change(&function->self, &costs[walk.node]);
            continue;
        }
        if (--function->open_calls == 0)
            add_change(&function->total, &costs[walk.node]);
        add_change(&costs[node->parent], &costs[walk.node]);
    }
    return functions;
}

static bool is_real(const struct comparison *comparison, const struct change *change)
{
    return comparison_change(comparison, change) != 0 && !comparison_is_noise(comparison, change);
}

static int compare_functions(const void *a, const void *b)
{
    const struct function_change *left = a, *right = b;
    return COMPARE(right->is_real, left->is_real)
               ?: COMPARE(right->size, left->size) ?: strcmp(left->name.text, right->name.text);
}

static void list_changes(const struct comparison *comparison, const struct call_tree *tree,
                         function_list *changed)
{
    AUTO_FREE struct function_change *functions = sum_functions(comparison, tree);
    for (size_t name = 0; name < string_pool_size(&tree->names); name++) {
        struct function_change function = functions[name];
        function.size = fmax(fabs(comparison_change(comparison, &function.total)),
                             fabs(comparison_change(comparison, &function.self)));
        function.is_real =
            is_real(comparison, &function.total) || is_real(comparison, &function.self);
        if (function.size > 0)
            VECTOR_PUSH(changed, function);
    }
    VECTOR_SORT(changed, compare_functions);
}

static void write_change_json(struct json *json, const char *key,
                              const struct comparison *comparison, const struct change *change)
{
    json_begin_object(json, key);
    json_weight(json, "before", change->before.weight, comparison->profile.weight_decimals);
    json_weight(json, "after", change->after.weight, comparison->profile.weight_decimals);
    json_real(json, "change_percent", 100 * comparison_change(comparison, change), 4);
    json_bool(json, "beyond_noise", is_real(comparison, change));
    json_end_object(json);
}

static void write_json(struct writer *writer, const struct comparison *comparison,
                       const function_list *functions)
{
    struct json json = {.writer = writer, .indent = true};
    json_begin_object(&json, NULL);
    json_bool(&json, "normalized", comparison->normalized);
    write_change_json(&json, "total", comparison, &comparison->whole);
    json_begin_array(&json, "functions");
    VECTOR_EACH (function, functions) {
        json_begin_object(&json, NULL);
        json_string(&json, "name", function->name.text);
        write_change_json(&json, "total", comparison, &function->total);
        write_change_json(&json, "self", comparison, &function->self);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static void write_side(struct writer *writer, const struct comparison *comparison, bool is_after)
{
    const struct profile *profile = &comparison->profile;
    struct profile_event event = is_after ? comparison->event_after : comparison->event_before;
    struct cost cost = is_after ? comparison->whole.after : comparison->whole.before;
    const char *unit = profile_text(profile, event.unit);
    write_format(writer, "%-8s%s", is_after ? "After:" : "Before:",
                 format_weight(cost.weight, profile->weight_decimals, unit).text);
    if (cost.samples && strcmp(unit, "samples") != 0)
        write_format(writer, ", %s", format_weight(cost.samples, 0, "samples").text);
    if (comparison->kept[is_after])
        write_format(writer, "; the filters keep %s", comparison->kept[is_after]);
    write_char(writer, '\n');
}

/* Without normalizing, both shares are of the total before, so that they differ by the change. */
static void write_cells(struct writer *writer, const struct comparison *comparison,
                        const struct change *change)
{
    const struct change *whole = &comparison->whole;
    uint64_t whole_after = comparison->normalized ? whole->after.weight : whole->before.weight;
    double difference = 100 * comparison_change(comparison, change);
    write_format(writer, difference != 0 ? "%8s %8s %+8.2f%c  " : "%8s %8s %8.2f%c  ",
                 format_percent(change->before.weight, whole->before.weight).text,
                 format_percent(change->after.weight, whole_after).text, difference,
                 difference != 0 && !is_real(comparison, change) ? '~' : ' ');
}

static void write_rows(struct writer *writer, const struct comparison *comparison,
                       const function_list *functions, unsigned columns)
{
    write_format(writer, "%s ~ marks a change within noise.\n\n",
                 comparison->normalized ? "Shares are of each side's total."
                                        : "Shares are of the total before.");
    write_format(writer, "%8s %20s%8s\n", "Total", "", "Self");
    for (int i = 0; i < 2; i++)
        write_format(writer, "%8s %8s %8s   ", "before", "after", "change");
    write_text(writer, "Function\n");
    size_t room = max_u64(columns, NUMBER_COLUMNS + MIN_NAME_COLUMNS) - NUMBER_COLUMNS;
    VECTOR_EACH (function, functions) {
        write_cells(writer, comparison, &function->total);
        write_cells(writer, comparison, &function->self);
        write_clipped(writer, function->name.text, columns ? room : SIZE_MAX);
        write_char(writer, '\n');
    }
}

void write_change_table(struct writer *writer, const struct comparison *comparison,
                        struct change_table_options options)
{
    CLEANUP(call_tree_free) struct call_tree tree;
    call_tree_build(&tree, &comparison->view, ESCAPE_SAFE);
    AUTO_VECTOR function_list functions = {0};
    list_changes(comparison, &tree, &functions);
    size_t more = functions.count - min_u64(functions.count, options.limit ?: SIZE_MAX);
    functions.count -= more;
    if (options.json) {
        write_json(writer, comparison, &functions);
        return;
    }
    write_side(writer, comparison, false);
    write_side(writer, comparison, true);
    if (functions.count)
        write_rows(writer, comparison, &functions, options.columns);
    else
        write_text(writer, "No function's cost changed.\n");
    if (more)
        write_format(writer, "... and %s more\n", format_count(more).text);
}
