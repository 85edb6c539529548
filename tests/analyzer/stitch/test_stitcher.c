/* Each kind of evidence: a case that needs it, and the cases in which it must not be believed. */
#include "tests/support/stitch_scene.h"
#include "tests/support/unit.h"

#define TWO_CALLERS                                                                             \
    "main 32 left right; left 48 work work; right 48 work; work 64 inner other; inner 32 leaf;" \
    "other 16; leaf 16"

#define assert_stitched(scene, sample, expected) \
    assert_string_equal(scene_result(&(scene), sample), expected)

TEST(the_same_call_in_an_earlier_or_a_later_sample_gives_the_callers)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    size_t left = scene_sample(&scene, "main left | work=1 inner leaf");
    size_t right = scene_sample(&scene, "main right | work=2 inner leaf");
    scene_sample(&scene, "main right work=2 inner");
    assert_stitched(scene, left, "main left work inner leaf");
    assert_stitched(scene, right, "main right work inner leaf");
}

TEST(dumps_that_overlap_are_joined)
{
    SCENE(scene, TWO_CALLERS);
    size_t cut = scene_sample(&scene, "main left work=1 | inner=1 leaf");
    scene_sample(&scene, "main left | work=1 inner=1 leaf");
    scene_sample(&scene, "main left work=1 inner");
    assert_stitched(scene, cut, "main left work inner leaf");
}

TEST(a_call_that_was_seen_with_two_callers_gives_none)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    size_t cut = scene_sample(&scene, "main left | work=1 inner leaf");
    scene_sample(&scene, "main right work=1 inner");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_caller_with_two_call_sites_is_shown_without_one)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    size_t cut = scene_sample(&scene, "main left | work=1 inner leaf");
    scene_sample(&scene, "main left#2 work=1 inner");
    assert_stitched(scene, cut, "main left? work inner leaf");
}

TEST(a_slot_seen_before_and_after_with_one_caller_gives_it)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1,7 other");
    size_t cut = scene_sample(&scene, "main left | work=2,7 inner leaf");
    scene_sample(&scene, "main left work=3,7 other");
    assert_stitched(scene, cut, "main left work inner leaf");
}

TEST(a_slot_seen_in_many_calls_with_one_caller_gives_it)
{
    SCENE(scene, TWO_CALLERS);
    for (int i = 0; i < 40; i++) {
        AUTO_FREE char *stack = mem_format("main left work=%d,7 other", i + 10);
        scene_sample(&scene, stack);
    }
    size_t cut = scene_sample(&scene, "main left | work=2,7 inner leaf");
    assert_stitched(scene, cut, "main left work inner leaf");
}

TEST(a_slot_seen_only_twice_before_gives_nothing)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1,7 other");
    scene_sample(&scene, "main left work=3,7 other");
    size_t cut = scene_sample(&scene, "main right | work=2,7 inner leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_register_that_never_changed_in_a_slot_must_match)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1,7 other");
    size_t cut = scene_sample(&scene, "main right | work=2,8 inner leaf");
    scene_sample(&scene, "main left work=3,7 other");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(another_process_is_no_evidence)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    scene.facts.lineage.id = 2;
    size_t cut = scene_sample(&scene, "main right | work=1 inner leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_child_uses_what_its_parent_showed_before_the_fork)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    struct lineage child = {.id = 2, .parent = 1, .forked_at = scene.facts.time};
    scene.facts.lineage = child;
    size_t cut = scene_sample(&scene, "main left | work=1 inner leaf");
    assert_stitched(scene, cut, "main left work inner leaf");
}

TEST(a_child_does_not_use_what_its_parent_showed_after_the_fork)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    scene.facts.lineage = (struct lineage){.id = 2, .parent = 1};
    size_t cut = scene_sample(&scene, "main right | work=1 inner leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_large_frame_gets_the_one_function_at_its_cfa_that_calls_it)
{
    SCENE(scene, "main 32 run idle; run 48 huge; idle 48; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "main run");
    scene_sample(&scene, "main idle");
    size_t cut = scene_sample(&scene, "main run | huge leaf");
    assert_stitched(scene, cut, "main run huge leaf");
}

TEST(a_large_frame_gets_no_caller_while_an_unsampled_one_fits_too)
{
    SCENE(scene,
          "start 16 main; main 32 run rival; run 48 huge; rival 48 huge; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    size_t cut = scene_sample(&scene, "start main rival | huge leaf");
    assert_stitched(scene, cut, "| huge leaf");
}

TEST(a_large_frame_gets_a_caller_that_reaches_it_by_a_tail_call)
{
    SCENE(scene, "main 32 run; run 48 wrapper; wrapper 16 >huge; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "main run");
    size_t cut = scene_sample(&scene, "main run | huge leaf");
    assert_stitched(scene, cut, "main run huge leaf");
}

TEST(a_function_that_no_sample_shows_fills_the_gap_above_a_large_frame)
{
    SCENE(scene, "main 32 run; run 48 unseen wrong; unseen 80 huge; wrong 96 huge;"
                 "huge 40000 leaf; leaf 16");
    scene_sample(&scene, "main run");
    size_t cut = scene_sample(&scene, "main run unseen | huge leaf");
    assert_stitched(scene, cut, "main run unseen huge leaf");
}

TEST(a_gap_that_two_functions_fill_stays_open)
{
    SCENE(scene, "main 32 run; run 48 unseen rival; unseen 80 huge; rival 80 huge;"
                 "huge 40000 leaf; leaf 16");
    scene_sample(&scene, "main run");
    size_t cut = scene_sample(&scene, "main run unseen | huge leaf");
    assert_stitched(scene, cut, "| huge leaf");
}

TEST(samples_keep_their_order_through_many_turns_of_the_queue)
{
    SCENE(scene, TWO_CALLERS);
    static const char *const stacks[][2] = {
        {"main left work=1 inner", "main left work inner"},
        {"main left | work=1 inner leaf", "main left work inner leaf"},
        {"main right", "main right"},
    };
    for (size_t i = 0; i < 30000; i++)
        scene_sample(&scene, stacks[i % 3][0]);
    for (size_t i = 0; i < 30000; i++)
        assert_stitched(scene, i, stacks[i % 3][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_call_in_an_earlier_or_a_later_sample_gives_the_callers),
        cmocka_unit_test(dumps_that_overlap_are_joined),
        cmocka_unit_test(a_call_that_was_seen_with_two_callers_gives_none),
        cmocka_unit_test(a_caller_with_two_call_sites_is_shown_without_one),
        cmocka_unit_test(a_slot_seen_before_and_after_with_one_caller_gives_it),
        cmocka_unit_test(a_slot_seen_in_many_calls_with_one_caller_gives_it),
        cmocka_unit_test(a_slot_seen_only_twice_before_gives_nothing),
        cmocka_unit_test(a_register_that_never_changed_in_a_slot_must_match),
        cmocka_unit_test(another_process_is_no_evidence),
        cmocka_unit_test(a_child_uses_what_its_parent_showed_before_the_fork),
        cmocka_unit_test(a_child_does_not_use_what_its_parent_showed_after_the_fork),
        cmocka_unit_test(a_large_frame_gets_the_one_function_at_its_cfa_that_calls_it),
        cmocka_unit_test(a_large_frame_gets_no_caller_while_an_unsampled_one_fits_too),
        cmocka_unit_test(a_large_frame_gets_a_caller_that_reaches_it_by_a_tail_call),
        cmocka_unit_test(a_function_that_no_sample_shows_fills_the_gap_above_a_large_frame),
        cmocka_unit_test(a_gap_that_two_functions_fill_stays_open),
        cmocka_unit_test(samples_keep_their_order_through_many_turns_of_the_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
