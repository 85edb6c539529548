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
    scene_samples(&scene, "main left work=1 inner");
    size_t cut = scene_samples(&scene, "main left | work=1 inner leaf");
    scene_samples(&scene, "main right work=1 inner");
    scene_samples(&scene, "main left work=1 inner");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_stack_whose_root_is_never_seen_goes_as_far_as_the_evidence)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left | work=1 inner=1 leaf");
    size_t cut = scene_sample(&scene, "main left work=1 | inner=1 leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_large_dump_of_another_event_serves_far_ahead)
{
    SCENE(scene, TWO_CALLERS);
    scene.facts.dump_room = 65528;
    scene_sample(&scene, "main");
    scene.facts.dump_room = 2048;
    size_t cut = scene_sample(&scene, "main left | work=1 inner=1 leaf");
    for (int i = 0; i < 7000; i++)
        scene_sample(&scene, "main right work=2 inner=2 leaf");
    scene.facts.dump_room = 65000;
    scene_sample(&scene, "main left work=1 inner");
    assert_stitched(scene, cut, "main left work inner leaf");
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
    /* Two calls do not show which of left's two call sites this one came from. */
    assert_stitched(scene, cut, "main left? work inner leaf");
}

TEST(equal_cut_stacks_differ_where_the_evidence_depends_on_the_time)
{
    SCENE(scene, TWO_CALLERS);
    size_t before = scene_sample(&scene, "main left | work=2,7 inner leaf");
    scene_sample(&scene, "main left work=1,7 other");
    size_t between = scene_sample(&scene, "main left | work=2,7 inner leaf");
    scene_sample(&scene, "main left work=3,7 other");
    size_t after = scene_sample(&scene, "main left | work=2,7 inner leaf");
    assert_stitched(scene, before, "| work inner leaf");
    assert_stitched(scene, between, "main left? work inner leaf");
    assert_stitched(scene, after, "| work inner leaf");
}

TEST(a_slot_seen_in_several_calls_gives_the_caller_and_in_many_its_call_site)
{
    for (int calls = 10; calls <= 40; calls *= 4) {
        SCENE(scene, TWO_CALLERS);
        for (int i = 0; i < calls; i++) {
            AUTO_FREE char *stack = mem_format("main left work=%d,7 other", i + 10);
            scene_sample(&scene, stack);
        }
        size_t cut = scene_sample(&scene, "main left | work=2,7 inner leaf");
        assert_stitched(scene, cut,
                        calls == 10 ? "main left? work inner leaf" : "main left work inner leaf");
    }
}

TEST(a_slot_seen_once_gives_nothing_to_a_rare_stack)
{
    SCENE(scene,
          "start 16 main; main 32 left *right; left 48 work; right 48 work; work 64 leaf; leaf 16");
    scene_sample(&scene, "start main left work=1");
    size_t cut = scene_sample(&scene, "start main right | work=2 leaf");
    assert_stitched(scene, cut, "| work leaf");
}

#define CALLED_BY_POINTER "start 16 main; main 32 run; run 48 *_work; _work 64 leaf; leaf 16"

TEST(a_slot_seen_once_serves_a_common_stack)
{
    SCENE(scene, CALLED_BY_POINTER);
    scene_sample(&scene, "start main run _work=1");
    size_t cut = scene_samples(&scene, "start main run | _work=2 leaf");
    assert_stitched(scene, cut, "start main run _work leaf");
}

TEST(weak_evidence_is_dropped_unless_it_completes_the_stack)
{
    SCENE(scene, CALLED_BY_POINTER "; _outer 32 *_run; _run 48 *_work");
    scene_sample(&scene, "start _outer | _run _work=1");
    size_t cut = scene_samples(&scene, "start _outer _run | _work=2 leaf");
    assert_stitched(scene, cut, "| _work leaf");
}

TEST(a_slot_seen_once_gives_nothing_if_the_code_shows_a_rival)
{
    SCENE(scene, "start 16 main; " TWO_CALLERS);
    scene_sample(&scene, "start main left work=1");
    size_t cut = scene_samples(&scene, "start main right | work=2 inner leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_slot_seen_once_gives_nothing_if_a_neighbour_of_its_caller_is_alike)
{
    SCENE(scene, "start 16 main; main 32 *_left *_right; _left 48 work; _right 48 work;"
                 "work 64 leaf; leaf 16");
    scene_sample(&scene, "start main _left work=1");
    size_t cut = scene_samples(&scene, "start main _right | work=2 leaf");
    assert_stitched(scene, cut, "| work leaf");
}

TEST(registers_from_one_other_call_do_not_settle_a_dispute)
{
    SCENE(scene, "start 16 main; " TWO_CALLERS);
    scene_samples(&scene, "start main left work=1 inner=5 leaf");
    scene_samples(&scene, "start main right work=2 other");
    size_t cut = scene_samples(&scene, "start main right work=2 | inner=6 leaf");
    assert_stitched(scene, cut, "| inner leaf");
}

TEST(the_stack_of_another_thread_serves_at_the_same_offset_in_its_page)
{
    SCENE(scene, CALLED_BY_POINTER);
    scene_sample(&scene, "start main run _work=1");
    scene.facts.lineage.id = 2;
    scene.stack_top -= 0x801000;
    size_t cut = scene_sample(&scene, "start main run | _work=2 leaf");
    scene.facts.lineage.id = 3;
    scene.stack_top -= 0x801010;
    size_t shifted = scene_sample(&scene, "start main run | _work=2 leaf");
    assert_stitched(scene, cut, "start main run _work leaf");
    assert_stitched(scene, shifted, "| _work leaf");
}

/* "main" and so many frames of "rec", of which the dump holds the last `held`. */
static char *recursion(unsigned depth, unsigned held)
{
    CLEANUP(writer_free) struct writer text = {0};
    write_text(&text, "main");
    for (unsigned i = 0; i < depth; i++)
        write_text(&text, i + held == depth ? " | rec" : " rec");
    return mem_strdup(writer_text(&text));
}

TEST(a_recursion_is_repeated_over_a_stretch_no_longer_than_what_is_seen_of_it)
{
    SCENE(scene, "main 32 rec; rec 64 rec");
    AUTO_FREE char *shallow = recursion(40, 0), *whole = recursion(60, 0);
    AUTO_FREE char *deep = recursion(60, 5), *far = recursion(200, 5);
    scene_sample(&scene, shallow);
    size_t near_cut = scene_samples(&scene, deep), far_cut = scene_samples(&scene, far);
    scene_sample(&scene, shallow);
    assert_stitched(scene, near_cut, whole);
    assert_stitched(scene, far_cut, "| rec rec rec rec rec");
}

TEST(a_recursion_with_other_registers_does_not_get_the_seen_one_s_caller)
{
    SCENE(scene, "main 32 *_left *_right; _left 48 rec; _right 48 rec; rec 64 rec");
    CLEANUP(writer_free) struct writer left = {0}, right = {0};
    write_text(&left, "main _left");
    write_text(&right, "main _right");
    for (int depth = 0; depth < 40; depth++) {
        write_text(&left, " rec=1");
        write_text(&right, depth == 37 ? " | rec=2" : " rec=2");
    }
    scene_samples(&scene, writer_text(&left));
    size_t cut = scene_samples(&scene, writer_text(&right));
    scene_samples(&scene, writer_text(&left));
    assert_stitched(scene, cut, "| rec rec rec");
}

TEST(a_function_with_one_call_site_has_that_caller)
{
    SCENE(scene, "main 32 *_run; _run 48 _middle; _middle 32 _work; _work 64 leaf; leaf 16");
    size_t cut = scene_samples(&scene, "main _run _middle | _work leaf");
    assert_stitched(scene, cut, "| _run _middle _work leaf");
}

TEST(of_several_callers_the_one_whose_chain_lands_on_a_sampled_frame_is_taken)
{
    SCENE(scene, "start 16 main; main 32 _load _check; _load 64 _read; _check 32 _parse;"
                 "_read 2000 _parse; _parse 48 leaf; leaf 16");
    scene_sample(&scene, "start main");
    size_t cut = scene_samples(&scene, "start main _load _read | _parse leaf");
    assert_stitched(scene, cut, "start main _load _read _parse leaf");
}

TEST(two_chains_that_land_give_no_caller)
{
    SCENE(scene, "start 16 main; main 32 _load _check; _load 64 _read; _check 2064 _parse;"
                 "_read 2000 _parse; _parse 48 leaf; leaf 16");
    scene_sample(&scene, "start main");
    size_t cut = scene_samples(&scene, "start main _load _read | _parse leaf");
    assert_stitched(scene, cut, "| _parse leaf");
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
    scene.facts.lineage = (struct lineage){.id = 2, .process = 2};
    size_t cut = scene_sample(&scene, "main right | work=1 inner leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

TEST(a_child_uses_what_its_parent_showed_before_the_fork)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    struct lineage child = {.id = 2, .process = 2, .parent = 1, .forked_at = scene.facts.time};
    scene.facts.lineage = child;
    size_t cut = scene_sample(&scene, "main left | work=1 inner leaf");
    assert_stitched(scene, cut, "main left work inner leaf");
}

TEST(a_child_does_not_use_what_its_parent_showed_after_the_fork)
{
    SCENE(scene, TWO_CALLERS);
    scene_sample(&scene, "main left work=1 inner");
    scene.facts.lineage = (struct lineage){.id = 2, .process = 2, .parent = 1};
    size_t cut = scene_sample(&scene, "main right | work=1 inner leaf");
    assert_stitched(scene, cut, "| work inner leaf");
}

/* The reverse call graph is not built for a large object, so these read the sampled functions. */
#define LARGE_SCENE(name, program) SCENE(name, program "; _padding 0")

TEST(a_large_frame_gets_the_one_function_at_its_cfa_that_calls_it)
{
    LARGE_SCENE(scene,
                "start 16 main; main 32 run idle; run 48 huge; idle 48; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    scene_sample(&scene, "start main idle");
    size_t cut = scene_samples(&scene, "start main run | huge leaf");
    assert_stitched(scene, cut, "start main run huge leaf");
}

TEST(a_large_frame_gets_no_caller_while_an_unsampled_one_fits_too)
{
    LARGE_SCENE(
        scene,
        "start 16 main; main 32 run rival; run 48 huge; rival 48 huge; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    size_t cut = scene_samples(&scene, "start main rival | huge leaf");
    assert_stitched(scene, cut, "| huge leaf");
}

TEST(a_sampled_function_whose_cfa_is_unknown_is_a_rival_too)
{
    LARGE_SCENE(scene, "start 16 main; main 32 run *outer; run 80 huge; outer 32 aligned;"
                       "aligned 48 huge; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    scene_sample(&scene, "start main outer |? aligned");
    size_t cut = scene_samples(&scene, "start main outer aligned | huge leaf");
    assert_stitched(scene, cut, "| huge leaf");
}

TEST(a_large_frame_that_calls_itself_keeps_no_sampled_caller_that_leads_nowhere)
{
    LARGE_SCENE(scene, "start 16 main; main 32 *search; search 10000 search huge;"
                       "huge 5000 huge leaf; leaf 16");
    scene_sample(&scene, "start main search | search");
    size_t cut = scene_samples(&scene, "start main search huge huge | huge leaf");
    assert_stitched(scene, cut, "| huge leaf");
}

TEST(a_large_frame_gets_a_caller_that_reaches_it_by_a_tail_call)
{
    LARGE_SCENE(
        scene,
        "start 16 main; main 32 run; run 48 wrapper; wrapper 16 >huge; huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    size_t cut = scene_samples(&scene, "start main run | huge leaf");
    assert_stitched(scene, cut, "start main run huge leaf");
}

TEST(a_function_that_no_sample_shows_fills_the_gap_above_a_large_frame)
{
    LARGE_SCENE(scene,
                "start 16 main; main 32 run; run 48 unseen wrong; unseen 80 huge; wrong 96 huge;"
                "huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    size_t cut = scene_samples(&scene, "start main run unseen | huge leaf");
    assert_stitched(scene, cut, "start main run unseen huge leaf");
}

TEST(a_gap_that_two_functions_fill_stays_open)
{
    LARGE_SCENE(scene,
                "start 16 main; main 32 run; run 48 unseen rival; unseen 80 huge; rival 80 huge;"
                "huge 40000 leaf; leaf 16");
    scene_sample(&scene, "start main run");
    size_t cut = scene_samples(&scene, "start main run unseen | huge leaf");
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

/* By then only one sample in eight is indexed whole. Each call here is shown by one sample. */
TEST(late_in_a_recording_the_neighbours_of_a_cut_stack_still_serve)
{
    enum {
        ROUNDS = 16
    };
    for (unsigned threads = 1; threads <= 16; threads *= 16) {
        SCENE(scene, TWO_CALLERS);
        scene.threads = threads;
        size_t cuts[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < (round ? 500 : 3000); i++)
                scene_sample(&scene, "main");
            const char *caller = round % 2 ? "left" : "right";
            AUTO_FREE char *whole = mem_format("main %s work=%d inner", caller, round + 1);
            AUTO_FREE char *cut = mem_format("main %s | work=%d inner leaf", caller, round + 1);
            scene_sample(&scene, whole);
            cuts[round] = scene_sample(&scene, cut);
        }
        for (int round = 0; round < ROUNDS; round++)
            assert_stitched(scene, cuts[round],
                            round % 2 ? "main left work inner leaf" : "main right work inner leaf");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_call_in_an_earlier_or_a_later_sample_gives_the_callers),
        cmocka_unit_test(dumps_that_overlap_are_joined),
        cmocka_unit_test(a_call_that_was_seen_with_two_callers_gives_none),
        cmocka_unit_test(a_stack_whose_root_is_never_seen_goes_as_far_as_the_evidence),
        cmocka_unit_test(a_large_dump_of_another_event_serves_far_ahead),
        cmocka_unit_test(a_caller_with_two_call_sites_is_shown_without_one),
        cmocka_unit_test(a_slot_seen_before_and_after_with_one_caller_gives_it),
        cmocka_unit_test(equal_cut_stacks_differ_where_the_evidence_depends_on_the_time),
        cmocka_unit_test(a_slot_seen_in_several_calls_gives_the_caller_and_in_many_its_call_site),
        cmocka_unit_test(a_slot_seen_once_gives_nothing_to_a_rare_stack),
        cmocka_unit_test(a_slot_seen_once_serves_a_common_stack),
        cmocka_unit_test(weak_evidence_is_dropped_unless_it_completes_the_stack),
        cmocka_unit_test(a_slot_seen_once_gives_nothing_if_the_code_shows_a_rival),
        cmocka_unit_test(a_slot_seen_once_gives_nothing_if_a_neighbour_of_its_caller_is_alike),
        cmocka_unit_test(registers_from_one_other_call_do_not_settle_a_dispute),
        cmocka_unit_test(the_stack_of_another_thread_serves_at_the_same_offset_in_its_page),
        cmocka_unit_test(a_recursion_is_repeated_over_a_stretch_no_longer_than_what_is_seen_of_it),
        cmocka_unit_test(a_recursion_with_other_registers_does_not_get_the_seen_one_s_caller),
        cmocka_unit_test(a_function_with_one_call_site_has_that_caller),
        cmocka_unit_test(of_several_callers_the_one_whose_chain_lands_on_a_sampled_frame_is_taken),
        cmocka_unit_test(two_chains_that_land_give_no_caller),
        cmocka_unit_test(a_register_that_never_changed_in_a_slot_must_match),
        cmocka_unit_test(another_process_is_no_evidence),
        cmocka_unit_test(a_child_uses_what_its_parent_showed_before_the_fork),
        cmocka_unit_test(a_child_does_not_use_what_its_parent_showed_after_the_fork),
        cmocka_unit_test(a_large_frame_gets_the_one_function_at_its_cfa_that_calls_it),
        cmocka_unit_test(a_large_frame_gets_no_caller_while_an_unsampled_one_fits_too),
        cmocka_unit_test(a_sampled_function_whose_cfa_is_unknown_is_a_rival_too),
        cmocka_unit_test(
            a_large_frame_that_calls_itself_keeps_no_sampled_caller_that_leads_nowhere),
        cmocka_unit_test(a_large_frame_gets_a_caller_that_reaches_it_by_a_tail_call),
        cmocka_unit_test(a_function_that_no_sample_shows_fills_the_gap_above_a_large_frame),
        cmocka_unit_test(a_gap_that_two_functions_fill_stays_open),
        cmocka_unit_test(samples_keep_their_order_through_many_turns_of_the_queue),
        cmocka_unit_test(late_in_a_recording_the_neighbours_of_a_cut_stack_still_serve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
