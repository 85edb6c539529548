#include "base/cursor.h"
#include "tests/support/unit.h"

#define OVER(big_endian, text) \
    cursor_over((struct bytes){(const uint8_t *)(text), sizeof(text) - 1}, big_endian)

TEST(numbers_follow_the_byte_order_at_any_alignment)
{
    struct cursor little = OVER(false, "\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17"), big = little;
    big.big_endian = true;
    const uint64_t expected[][2] = {{1, 1},
                                    {0x0302, 0x0203},
                                    {0x07060504, 0x04050607},
                                    {0x0f0e0d0c0b0a0908, 0x08090a0b0c0d0e0f}};
    for (unsigned i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(cursor_uint(&little, 1 << i), expected[i][0]);
        assert_int_equal(cursor_uint(&big, 1 << i), expected[i][1]);
    }
    assert_false(little.failed || big.failed || cursor_left(&little));
}

TEST(a_failure_lasts)
{
    struct cursor cursor = OVER(false, "abc");
    assert_int_equal(cursor_u32(&cursor), 0);
    cursor_seek(&cursor, 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed && cursor_split(&cursor, 0).failed);
}

TEST(sizes_that_overflow_fail)
{
    struct cursor cursors[4];
    for (size_t i = 0; i < COUNT_OF(cursors); i++) {
        cursors[i] = OVER(false, "abcdefgh");
        cursor_skip(&cursors[i], 1);
    }
    assert_null(cursor_take(&cursors[0], UINT64_MAX));
    assert_int_equal(cursor_array(&cursors[1], (1ULL << 62) + 1, 4).size, 0);
    cursor_seek(&cursors[2], 9);
    cursor_uint(&cursors[3], 3);
    for (size_t i = 0; i < COUNT_OF(cursors); i++)
        assert_true(cursors[i].failed);
}

TEST(a_part_ends_where_it_was_split)
{
    struct cursor whole = OVER(true, "\1\2\3\4\5");
    struct cursor part = cursor_split(&whole, 3);
    assert_int_equal(cursor_u16(&part), 0x102);
    assert_int_equal(cursor_u16(&part), 0);
    assert_true(part.failed);
    cursor_align(&whole, 4);
    cursor_align(&whole, 4);
    assert_int_equal(cursor_u8(&whole), 5);
}

TEST(leb128_reaches_both_extremes_and_may_be_padded)
{
    struct cursor cursor = OVER(false, "\xb9\x64"
                                       "\xff\x7e"
                                       "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
                                       "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f"
                                       "\x85\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00"
                                       "\xc0\x00"
                                       "\xff");
    assert_int_equal(cursor_uleb(&cursor), 12857);
    assert_int_equal(cursor_sleb(&cursor), -129);
    assert_int_equal(cursor_uleb(&cursor), UINT64_MAX);
    assert_int_equal(cursor_sleb(&cursor), INT64_MIN);
    assert_int_equal(cursor_uleb(&cursor), 5);
    assert_int_equal(cursor_sleb(&cursor), 64);
    assert_false(cursor.failed);
    assert_int_equal(cursor_sleb(&cursor), 0);
    assert_true(cursor.failed);
}

TEST(a_string_needs_its_terminator)
{
    struct cursor cursor = OVER(false, "one\0two"), empty = {0};
    assert_string_equal(cursor_string(&cursor), "one");
    assert_string_equal(cursor_string(&cursor), "");
    assert_string_equal(cursor_string(&empty), "");
    assert_true(cursor.failed && empty.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_follow_the_byte_order_at_any_alignment),
        cmocka_unit_test(a_failure_lasts),
        cmocka_unit_test(sizes_that_overflow_fail),
        cmocka_unit_test(a_part_ends_where_it_was_split),
        cmocka_unit_test(leb128_reaches_both_extremes_and_may_be_padded),
        cmocka_unit_test(a_string_needs_its_terminator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
