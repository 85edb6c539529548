#include <stdio.h>

#include "render/functions.h"
#include "render/tally.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

enum {
    NAMES = 4
};

/* Adds a stack of one-letter names, and counts it the plain way. */
static void add_random_sample(struct profile *profile, uint64_t *seed, struct tally *expected)
{
    char stack[32] = "";
    size_t depth = 1 + random_below(seed, 8);
    for (size_t i = 0; i < depth; i++)
        sprintf(stack + strlen(stack), "%s%c|%d", i ? ";" : "",
                'a' + (int)random_below(seed, NAMES), (int)random_below(seed, 2));
    uint64_t weight = 1 + random_below(seed, 100);
    bool counts = !profile->entries.count || random_below(seed, 4);
    ADD_SAMPLE(profile, stack, .weight = weight, .event = counts ? "cycles" : "faults");
    for (int name = 0; counts && name < NAMES; name++) {
        expected[name].total.weight += strchr(stack, 'a' + name) ? weight : 0;
        expected[name].self.weight += stack[strlen(stack) - 3] == 'a' + name ? weight : 0;
    }
}

static void check_random_profile(uint64_t seed)
{
    CLEANUP(profile_free) struct profile profile = {0};
    struct tally expected[NAMES] = {0};
    for (size_t count = 1 + random_below(&seed, 40); count--;)
        add_random_sample(&profile, &seed, expected);
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, &profile, &(struct view_options){0}));
    CLEANUP(function_list_free) struct function_list list;
    function_list_build(&list, &view, GROUP_BY_FUNCTION);
    assert_in_range(list.functions.count, 1, NAMES);

    AUTO_FREE uint32_t *keys = function_list_by_stack(&list, &profile);
    AUTO_FREE bool *outermost = find_outermost(&profile.stacks, keys, list.functions.count);
    AUTO_FREE struct tally *tallies =
        tally_by_key(&profile, 0, keys, list.functions.count, outermost);
    for (uint32_t id = 0; id < list.functions.count; id++) {
        const struct tally *right = &expected[*function_list_name(&list, id) - 'a'];
        assert_int_equal(tallies[id].total.weight, right->total.weight);
        assert_int_equal(tallies[id].self.weight, right->self.weight);
        assert_int_equal(tallies[id].is_used, right->total.weight > 0);
    }
}

TEST(a_sample_counts_once_for_each_function_that_it_has)
{
    for (uint64_t seed = 0; seed < 500; seed++)
        check_random_profile(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_counts_once_for_each_function_that_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
