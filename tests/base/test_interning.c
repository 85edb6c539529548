/* The arena, and what is interned: strings, stacks, and the items of a profile. */
#include <stdio.h>

#include "base/profile.h"
#include "tests/support/unit.h"

TEST(arena_memory_is_zeroed_aligned_and_its_own)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct bytes blocks[600];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        size_t size = random_below(&seed, i % 50 ? 2000 : 400000);
        uint8_t *block = arena_alloc(&arena, size);
        assert_int_equal((uintptr_t)block % 8, 0);
        assert_true(!size || (!block[0] && !memcmp(block, block + 1, size - 1)));
        blocks[i] = (struct bytes){memset(block, (int)(i % 255 + 1), size), size};
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_true(!blocks[i].size || (blocks[i].data[0] == i % 255 + 1 &&
                                        blocks[i].data[blocks[i].size - 1] == i % 255 + 1));
    assert_string_equal(arena_strndup(&arena, "abcdef", 3), "abc");
    assert_string_equal(arena_format(&arena, "%s-%d", "a", 7), "a-7");
}

TEST(equal_text_has_one_id_and_stays_in_place)
{
    CLEANUP(string_pool_free) struct string_pool pool = {0};
    assert_int_equal(string_pool_find(&pool, "0", 1), 0);
    assert_int_equal(string_pool_add_text(&pool, NULL), 0);
    const char *first = string_pool_get(&pool, string_pool_add_text(&pool, "0")).text;
    for (unsigned i = 0; i < 20000; i++) {
        char text[16];
        size_t length = snprintf(text, sizeof text, "%u", i % 10000);
        assert_int_equal(string_pool_find(&pool, text, length), i && i < 10000 ? 0 : i % 10000 + 1);
        assert_int_equal(string_pool_add(&pool, text, length), i % 10000 + 1);
    }
    assert_ptr_equal(string_pool_get(&pool, 1).text, first);
    assert_int_equal(string_pool_add(&pool, "0\0x", 3), 10001);
}

static stack_id find_slowly(const struct stack_tree *tree, stack_id caller, uint32_t frame)
{
    stack_id id = 1;
    while (id < stack_tree_size(tree) &&
           (stack_tree_node(tree, id).caller != caller || stack_tree_node(tree, id).frame != frame))
        id++;
    return id;
}

TEST(a_stack_has_one_id)
{
    CLEANUP(stack_tree_free) struct stack_tree tree = {0};
    uint64_t seed = 2;
    for (unsigned i = 0; i < 4000; i++) {
        stack_id caller = random_below(&seed, min_u64(stack_tree_size(&tree), 500));
        uint32_t frame = random_below(&seed, 3);
        stack_id expected = find_slowly(&tree, caller, frame);
        assert_int_equal(stack_tree_push(&tree, caller, frame), expected);
    }
}

static stack_id push_counting(void *tree, stack_id caller, uint32_t frame)
{
    return stack_tree_push_new(tree, caller, frame + 100);
}

TEST(shared_callers_are_copied_once_under_each_root)
{
    CLEANUP(stack_tree_free) struct stack_tree source = {0}, target = {0};
    stack_id shared = stack_tree_push(&source, EMPTY_STACK, 1);
    stack_id left = stack_tree_push(&source, shared, 2),
             right = stack_tree_push(&source, shared, 3);
    stack_id roots[] = {EMPTY_STACK, stack_tree_push(&target, EMPTY_STACK, 7)};
    CLEANUP(stack_copier_free) struct stack_copier copier = stack_copier_create(&source);
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        stack_id first = stack_copy(&copier, roots[i], left, push_counting, &target);
        stack_id second = stack_copy(&copier, roots[i], right, push_counting, &target);
        stack_id caller = stack_tree_node(&target, first).caller;
        assert_int_equal(stack_tree_node(&target, second).frame, 103);
        assert_int_equal(stack_tree_node(&target, caller).caller, roots[i]);
        AUTO_FREE struct stack_links *links = stack_tree_link(&target);
        assert_int_equal(links[caller].first_callee, first);
        assert_int_equal(links[first].next_sibling, second);
        assert_int_equal(stack_copy(&copier, roots[i], EMPTY_STACK, push_counting, &target),
                         roots[i]);
    }
    assert_int_equal(target.nodes.count, 7);
}

TEST(stacks_that_were_added_as_new_are_found_again)
{
    CLEANUP(stack_tree_free) struct stack_tree tree = {0};
    uint64_t seed = 3;
    for (unsigned i = 0; i < 4000; i++) {
        stack_id caller = min_u64(random_below(&seed, 500), stack_tree_size(&tree) - 1);
        uint32_t frame = random_below(&seed, 3);
        stack_id expected = find_slowly(&tree, caller, frame);
        if (i % 500 == 499)
            stack_tree_shrink(&tree);
        bool as_new = expected == stack_tree_size(&tree) && random_below(&seed, 4);
        assert_int_equal((as_new ? stack_tree_push_new : stack_tree_push)(&tree, caller, frame),
                         expected);
    }
}

TEST(entries_differ_by_each_key_and_sum_without_wrapping)
{
    CLEANUP(profile_free) struct profile profile = {0};
    const struct profile_entry entries[] = {
        {.weight = 5, .samples = 1},
        {.stack = 1, .weight = UINT64_MAX - 1},
        {.thread = 1},
        {.event = 1},
        {.flags = STACK_COMPLETE},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(entries); i++) {
        profile.keep_samples = i == COUNT_OF(entries);
        assert_int_equal(profile_add_sample(&profile, &entries[i % COUNT_OF(entries)], i, 0),
                         i % COUNT_OF(entries));
    }
    assert_int_equal(profile.entries.items[0].weight, 10);
    assert_int_equal(profile.entries.items[0].samples, 2);
    assert_int_equal(profile.entries.items[1].weight, UINT64_MAX);
    assert_int_equal(profile.samples.count, 1);
    assert_int_equal(profile.samples.items[0].weight, 5);
}

TEST(locations_differ_by_each_member)
{
    CLEANUP(profile_free) struct profile profile = {0};
    const struct location locations[] = {
        {0},           {.address = 1}, {.object = 1},     {.function_offset = 1},
        {.name = 1},   {.file = 1},    {.line = 1},       {.kind = 1},
        {.method = 1}, {.cause = 1},   {.inlined = true},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(locations); i++)
        assert_int_equal(profile_add_location(&profile, &locations[i % COUNT_OF(locations)]),
                         i % COUNT_OF(locations));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_its_own),
        cmocka_unit_test(equal_text_has_one_id_and_stays_in_place),
        cmocka_unit_test(a_stack_has_one_id),
        cmocka_unit_test(shared_callers_are_copied_once_under_each_root),
        cmocka_unit_test(stacks_that_were_added_as_new_are_found_again),
        cmocka_unit_test(entries_differ_by_each_key_and_sum_without_wrapping),
        cmocka_unit_test(locations_differ_by_each_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
