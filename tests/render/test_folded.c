#include "render/call_tree.h"
#include "render/folded.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

static void assert_folds_to(struct profile *profile, struct naming naming, const char *expected)
{
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, profile, &(struct view_options){.naming = naming}));
    CLEANUP(writer_free) struct writer output = {0};
    write_folded(&output, &view);
    assert_string_equal(writer_text(&output), expected);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static uint64_t self_weight(const struct call_tree *tree, uint32_t node)
{
    uint64_t weight = tree->nodes.items[node].total;
    CALL_TREE_EACH_CHILD (child, tree, node)
        weight -= tree->nodes.items[child].total;
    return weight;
}

/* Each line must be a node of the call tree, whose children are distinct and in order. */
static void assert_tree_holds(struct profile *profile, const struct string_pool *stacks,
                              const uint64_t *weights)
{
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, profile, &(struct view_options){0}));
    CLEANUP(call_tree_free) struct call_tree tree;
    call_tree_build(&tree, &view, ESCAPE_FOLDED, NULL);
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_FREE const char **paths = NEW_ARRAY(const char *, tree.nodes.count);
    for (uint32_t id = 1; id < tree.nodes.count; id++) {
        const struct call_node *node = &tree.nodes.items[id];
        const char *name = call_tree_name(&tree, id).text;
        paths[id] = node->parent ? arena_format(&arena, "%s;%s", paths[node->parent], name) : name;
        assert_int_equal(self_weight(&tree, id),
                         weights[string_pool_find(stacks, paths[id], strlen(paths[id]))]);
        if (node->next_sibling)
            assert_true(strcmp(name, call_tree_name(&tree, node->next_sibling).text) < 0);
    }
    assert_int_equal(tree.nodes.items[CALL_TREE_ROOT].total, view.total.kept.weight);
}

/* The names start one another, and go on with bytes on both sides of ' ', the digits and ';'. */
static void check_random_profile(uint64_t seed)
{
    static const char *const names[] = {"a", "a.b", "a b", "a 1", "a 2x", "a<", "a:", "b", "é"};
    CLEANUP(profile_free) struct profile profile = {0};
    CLEANUP(string_pool_free) struct string_pool stacks = {0};
    uint64_t weights[64] = {0};
    for (size_t i = 1; i < COUNT_OF(weights); i++) {
        const char *comm = random_below(&seed, 3) ? NULL : random_below(&seed, 2) ? "a" : "b";
        CLEANUP(writer_free) struct writer text = {0};
        write_format(&text, "%s%s", comm ? comm : "", comm ? ";" : "");
        size_t start = text.size;
        for (size_t depth = 1 + random_below(&seed, 3); depth--;)
            write_format(&text, "%s%s", names[random_below(&seed, COUNT_OF(names))],
                         depth ? ";" : "");
        uint64_t weight = 1 + random_below(&seed, 30);
        ADD_SAMPLE(&profile, writer_text(&text) + start, .comm = comm, .weight = weight);
        weights[string_pool_add_text(&stacks, writer_text(&text))] += weight;
    }
    AUTO_VECTOR VECTOR(char *) lines = {0};
    for (string_id id = 1; id < string_pool_size(&stacks); id++)
        VECTOR_PUSH(&lines, arena_format(&stacks.arena, "%s %d", string_pool_get(&stacks, id).text,
                                         (int)weights[id]));
    VECTOR_SORT(&lines, compare_lines);
    CLEANUP(writer_free) struct writer expected = {0};
    VECTOR_EACH (line, &lines)
        write_format(&expected, "%s\n", *line);
    assert_folds_to(&profile, (struct naming){0}, writer_text(&expected));
    assert_tree_holds(&profile, &stacks, weights);
}

TEST(output_equals_summing_and_sorting_whole_lines)
{
    for (uint64_t seed = 0; seed < 300; seed++)
        check_random_profile(seed);
}

TEST(names_that_fold_alike_are_one_line)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "x;y", .separator = '/', .comm = "a b");
    ADD_SAMPLE(&profile, "x:y|1", .comm = "a_b", .tid = 2);
    assert_folds_to(&profile, (struct naming){0}, "a_b;x:y 2\n");
}

TEST(every_sample_is_counted_even_with_no_frames)
{
    CLEANUP(profile_free) struct profile profile = {0};
    assert_folds_to(&profile, (struct naming){0}, "");
    ADD_SAMPLE(&profile, "", .comm = "app", .weight = 1500);
    ADD_SAMPLE(&profile, "", .weight = 2000);
    profile.weight_decimals = 3;
    assert_folds_to(&profile, (struct naming){0}, "[unknown] 2\napp 1.5\n");
}

TEST(root_frames_follow_the_options)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "f", .comm = "app", .pid = 1, .tid = 2);
    ADD_SAMPLE(&profile, "f", .comm = "app", .pid = NOT_RECORDED, .tid = 3, .input = 1);
    profile.inputs.items[1].host = profile_intern(&profile, "web");
    assert_folds_to(&profile, (struct naming){.pid = true}, "app-1;f 1\napp-?;f 1\n");
    assert_folds_to(&profile, (struct naming){.tid = true}, "app-1/2;f 1\napp-?/3;f 1\n");
    assert_folds_to(&profile, (struct naming){.label_events = true, .label_inputs = true},
                    "cycles;perf.data;app;f 1\ncycles;web;app;f 1\n");
}

TEST(frame_names_follow_the_options)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "[truncated];[a+b+0x10];run|j;get|ki7;old_[k]|k");
    assert_folds_to(&profile, (struct naming){.tag_kernel = true, .lines = true},
                    "[truncated];[a+b+0x10];run;get:test.c:7_[k];old_[k] 1\n");
    assert_folds_to(
        &profile,
        (struct naming){.tag_kernel = true, .tag_jit = true, .tag_inline = true, .addresses = true},
        "[truncated];[a+b <400>];run_[j];get_[i];old_[k] 1\n");
}

TEST(a_node_sums_up_the_frames_merged_into_it)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "f|i;z", .weight = 5);
    ADD_SAMPLE(&profile, "f|l;[skipped]", .weight = 3);
    ADD_SAMPLE(&profile, "f|i", .weight = 2);
    profile.locations.items[0].method = METHOD_STITCHED;
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, &profile, &(struct view_options){0}));
    CLEANUP(call_tree_free) struct call_tree tree;
    call_tree_build(&tree, &view, ESCAPE_SAFE, NULL);

    const struct call_node *merged = &tree.nodes.items[tree.entry_nodes[2]];
    assert_int_equal(merged->total, 10);
    assert_int_equal(self_weight(&tree, tree.entry_nodes[2]), 2);
    assert_int_equal(merged->methods, 1 << METHOD_CFI | 1 << METHOD_STITCHED);
    assert_false(merged->inlined);
    assert_string_equal(call_tree_name(&tree, merged->first_child).text, "[skipped]");
    assert_int_equal(tree.nodes.items[merged->first_child].causes, 1 << CAUSE_NO_UNWIND_INFO);
}

/* Returns how many nodes it compared. */
static size_t assert_wide_nodes_equal(const struct call_tree *whole, uint32_t node,
                                      const struct call_tree *pruned, uint32_t twin, uint64_t least)
{
    assert_string_equal(call_tree_name(whole, node).text, call_tree_name(pruned, twin).text);
    assert_int_equal(whole->nodes.items[node].total, pruned->nodes.items[twin].total);
    if (whole->nodes.items[node].total < least)
        return 1;
    assert_int_equal(self_weight(whole, node), self_weight(pruned, twin));
    size_t count = 1;
    twin = pruned->nodes.items[twin].first_child;
    CALL_TREE_EACH_CHILD (child, whole, node) {
        count += assert_wide_nodes_equal(whole, child, pruned, twin, least);
        twin = pruned->nodes.items[twin].next_sibling;
    }
    assert_int_equal(twin, 0);
    return count;
}

/* Call sites split each name into three nodes, of which none may be wide before they merge. */
TEST(pruning_changes_nothing_in_wide_nodes_or_their_children)
{
    CLEANUP(profile_free) struct profile profile = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        CLEANUP(writer_free) struct writer text = {0};
        for (size_t depth = 1 + random_below(&seed, 12); depth--;)
            write_format(&text, "f%d|%d%s", (int)random_below(&seed, 1 + random_below(&seed, 4)),
                         (int)random_below(&seed, 3), depth ? ";" : "");
        ADD_SAMPLE(&profile, writer_text(&text), .comm = i % 3 ? "a" : "b", .tid = i % 3,
                   .weight = 1 + random_below(&seed, 30));
    }
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, &profile, &(struct view_options){.threads = 4}));
    uint64_t total = view.total.kept.weight, least = total / 300;
    AUTO_FREE double *shares = NEW_ARRAY(double, view.profile->entries.count);
    for (size_t i = 0; i < view.profile->entries.count; i++)
        shares[i] = (double)view.profile->entries.items[i].weight / total;
    CLEANUP(call_tree_free) struct call_tree whole, pruned;
    call_tree_build(&whole, &view, ESCAPE_SAFE, NULL);
    call_tree_build(&pruned, &view, ESCAPE_SAFE,
                    &(struct pruning){.shares = shares, .least_share = (double)least / total});
    assert_in_range(assert_wide_nodes_equal(&whole, 0, &pruned, 0, least), 300, pruned.nodes.count);
    assert_true(pruned.nodes.count < whole.nodes.count / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_equals_summing_and_sorting_whole_lines),
        cmocka_unit_test(names_that_fold_alike_are_one_line),
        cmocka_unit_test(every_sample_is_counted_even_with_no_frames),
        cmocka_unit_test(root_frames_follow_the_options),
        cmocka_unit_test(frame_names_follow_the_options),
        cmocka_unit_test(a_node_sums_up_the_frames_merged_into_it),
        cmocka_unit_test(pruning_changes_nothing_in_wide_nodes_or_their_children),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
