#include "base/memory.h"
#include "base/sorted.h"
#include "tests/support/unit.h"

struct item {
    uint64_t address, position, check;
};

TEST(sorting_keeps_each_item_whole_and_equal_ones_in_order)
{
    static const uint64_t masks[] = {0, 1, 0xff0, 0xfffff0, 0x8000000000000003, UINT64_MAX};
    uint64_t seed = 1;
    for (size_t round = 0; round < 10 * COUNT_OF(masks); round++) {
        size_t count = round < 3 * COUNT_OF(masks) ? round / COUNT_OF(masks) : round * 50;
        AUTO_FREE struct item *items = NEW_ARRAY(struct item, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t address = random_below(&seed, UINT64_MAX) & masks[round % COUNT_OF(masks)];
            items[i] = (struct item){address, i, address ^ i};
        }
        sort_by_address(items, count, sizeof *items);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(items[i].check, items[i].address ^ items[i].position);
            assert_true(!i || (COMPARE(items[i - 1].address, items[i].address)
                                   ?: COMPARE(items[i - 1].position, items[i].position)) < 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_keeps_each_item_whole_and_equal_ones_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
