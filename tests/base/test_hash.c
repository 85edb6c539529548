#include "base/string_pool.h"
#include "tests/support/unit.h"

TEST(map_agrees_with_an_array)
{
    uint64_t seed = 1, model[300] = {0};
    CLEANUP(map_free) struct map map = {0};
    for (uint64_t step = 1; step < 20000; step++) {
        uint64_t key = random_below(&seed, COUNT_OF(model));
        union map_value *held = map_find(&map, key);
        assert_int_equal(held ? held->number : 0, model[key]);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key])
            map_insert(&map, key)->number = step;
        else
            map_remove(&map, key);
    }
}

TEST(equal_strings_get_equal_ids)
{
    CLEANUP(string_pool_free) struct string_pool pool = {0};
    string_id id = string_pool_add(&pool, "main loop", 4);
    assert_int_equal(string_pool_add_text(&pool, "main"), id);
    assert_int_not_equal(string_pool_add_text(&pool, "main loop"), id);
    assert_int_equal(string_pool_add_text(&pool, ""), 0);
    assert_string_equal(string_pool_get(&pool, id).text, "main");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(equal_strings_get_equal_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
