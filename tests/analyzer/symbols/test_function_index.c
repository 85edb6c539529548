#include "analyzer/symbols/function_index.h"
#include "tests/support/unit.h"

TEST(finds_the_covering_range_that_starts_last)
{
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round, base = random_below(&seed, 2) ? 0xffffffff7ffffc00 : 0;
        AUTO_VECTOR function_index index = {0};
        struct range ranges[40];
        for (size_t i = 0; i < COUNT_OF(ranges); i++) {
            uint64_t start = base + 16 * random_below(&seed, 256);
            ranges[i] = (struct range){start, start + 1 + random_below(&seed, i % 8 ? 64 : 1024)};
            VECTOR_PUSH(&index, (struct function_entry){ranges[i], i});
        }
        function_index_finish(&index);
        for (uint64_t address = base; address < base + 5200; address += 7) {
            const struct range *expected = NULL;
            for (size_t i = 0; i < COUNT_OF(ranges); i++)
                if (range_contains(ranges[i], address) &&
                    (!expected || ranges[i].start > expected->start))
                    expected = &ranges[i];
            uint32_t found = function_index_find(&index, address);
            assert_int_equal(found == NO_ID ? 1 : index.items[found].range.start,
                             expected ? expected->start : 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_covering_range_that_starts_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
