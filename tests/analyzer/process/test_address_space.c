#include "analyzer/process/address_space.h"
#include "tests/support/unit.h"

enum {
    ADDRESSES = 96,
    SPACES = 5
};

/* For each address, the number of the mapping that holds it, or 0. */
struct model {
    struct address_space *space;
    unsigned owners[ADDRESSES + 1];
};

static void compare(const struct model *model)
{
    const struct mapping *next = NULL;
    for (unsigned address = ADDRESSES; address--;) {
        const struct mapping *found = address_space_find(model->space, address);
        unsigned owner = model->owners[address];
        assert_int_equal(found ? found->offset : 0, owner);
        if (found) {
            assert_int_equal(found->range.end == address + 1, model->owners[address + 1] != owner);
            assert_int_equal(found->range.start == address,
                             !address || model->owners[address - 1] != owner);
            next = found;
        }
        assert_ptr_equal(address_space_from(model->space, address), next);
    }
}

TEST(spaces_that_share_their_past_each_match_an_array)
{
    struct model models[SPACES] = {0};
    uint64_t seed = 1;
    for (unsigned number = 1; number < 3000; number++) {
        struct model *model = &models[random_below(&seed, SPACES)];
        struct range range = {random_below(&seed, ADDRESSES)};
        range.end = min_u64(range.start + random_below(&seed, number % 9 ? 8 : 60), ADDRESSES);
        unsigned action = random_below(&seed, 10);
        if (action == 0) {
            struct model copy = models[random_below(&seed, SPACES)];
            address_space_keep(copy.space);
            address_space_release(model->space);
            *model = copy;
        } else {
            unsigned owner = action > 2 ? number : 0;
            model->space =
                owner ? address_space_map(model->space, &(struct mapping){range, .offset = owner})
                      : address_space_unmap(model->space, range);
            for (uint64_t address = range.start; address < range.end; address++)
                model->owners[address] = owner;
        }
        for (size_t i = 0; i < SPACES; i++)
            compare(&models[i]);
    }
    for (size_t i = 0; i < SPACES; i++)
        address_space_release(models[i].space);
}

TEST(a_remnant_keeps_the_recorded_start_and_offset)
{
    struct mapping all = {{0, UINT64_MAX}, .start = 0, .length = UINT64_MAX, .offset = 7};
    struct address_space *space =
        address_space_unmap(address_space_map(NULL, &all), (struct range){10, 20});
    const struct mapping *upper = address_space_find(space, UINT64_MAX - 1);
    assert_true(upper->range.start == 20 && upper->start == 0 && upper->offset == 7);
    address_space_release(space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spaces_that_share_their_past_each_match_an_array),
        cmocka_unit_test(a_remnant_keeps_the_recorded_start_and_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
