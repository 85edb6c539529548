#include "formats/jit/code_map.h"
#include "tests/support/jitdump_builder.h"
#include "tests/support/unit.h"

static void assert_named(const struct code_map *map, uint64_t address, uint64_t time,
                         const char *name)
{
    const struct jit_code *code = code_map_find(map, address, time);
    assert_int_equal(code ? code->name.size : 0, strlen(name));
    if (code)
        assert_memory_equal(code->name.data, name, code->name.size);
}

TEST(a_map_as_compilers_and_people_write_it)
{
    static const char text[] = "\xef\xbb\xbf"
                               "1000 10 JS:*f a.js:1\r\n\n0x2000 0X1A\tjava.lang.String::length \n"
                               "3000 zz bad\n4000 10\n5000 1 last";
    CLEANUP(code_map_free) struct code_map map = {0};
    code_map_read_text(&map, (struct bytes){(const uint8_t *)text, sizeof text - 1});
    assert_named(&map, 0x100f, 0, "JS:*f a.js:1");
    assert_named(&map, 0x1010, 0, "");
    assert_named(&map, 0x2019, 0, "java.lang.String::length");
    assert_named(&map, 0x5000, 0, "last");
    assert_int_equal(map.bad_entries, 2);
    assert_int_equal(map.first_bad_entry, 4);
    code_map_free(&map);
    code_map_read_text(&map, (struct bytes){(const uint8_t *)"1 1 a\r2 1 b\r", 12});
    assert_named(&map, 2, 0, "b");
}

TEST(a_jitdump_in_either_byte_order)
{
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(big_endian, 0);
        jitdump_load(&dump, 10, 0x1000, 7, "moved");
        jitdump_record(&dump, 99, 15, 5);
        put_zeros(&dump.bytes, 5);
        jitdump_move(&dump, 20, 0x2000, 7);
        jitdump_load(&dump, 30, 0x1000, 8, "later");
        put_zeros(&dump.bytes, 100);
        CLEANUP(code_map_free) struct code_map map = {0};
        assert_ok(code_map_read_jitdump(&map, written_bytes(&dump.bytes)));
        assert_named(&map, 0x1000, 29, "moved");
        assert_named(&map, 0x1000, 30, "later");
        assert_named(&map, 0x2000, 19, "");
        assert_named(&map, 0x2000, 20, "moved");
        assert_true(map.has_clock_times && !map.bad_entries);
    }
}

TEST(a_cut_jitdump_keeps_its_whole_records)
{
    CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(false, 1);
    size_t header = dump.bytes.size;
    jitdump_load(&dump, 10, 0x1000, 1, "first");
    size_t first = dump.bytes.size;
    jitdump_load(&dump, 20, 0x2000, 2, "second");
    for (size_t size = 0; size < dump.bytes.size; size++) {
        CLEANUP(code_map_free) struct code_map map = {0};
        CLEANUP(error_destroy_cleanup)
        struct error *error =
            code_map_read_jitdump(&map, bytes_slice(written_bytes(&dump.bytes), 0, size));
        assert_int_equal(!error, size >= header);
        assert_int_equal(map.codes.count, size >= first);
        assert_false(map.has_clock_times);
    }
}

TEST(the_tree_finds_what_a_scan_does)
{
    enum {
        MOST = 60,
        SPACE = 200
    };
    for (uint64_t seed = 1, count = 0; count <= MOST; count++) {
        struct range ranges[MOST];
        CLEANUP(code_map_free) struct code_map map = {0};
        for (size_t i = 0; i < count; i++) {
            uint64_t start = random_below(&seed, SPACE),
                     size = random_below(&seed, i % 9 ? 12 : SPACE);
            ranges[i] = (struct range){start, start + size};
            code_map_add(&map, start, size, i, (struct bytes){0});
        }
        code_map_finish(&map);
        for (uint64_t address = 0; address < SPACE; address++) {
            uint64_t time = random_below(&seed, MOST), latest = min_u64(time + 1, count);
            while (latest && !range_contains(ranges[latest - 1], address))
                latest--;
            const struct jit_code *code = code_map_find(&map, address, time);
            assert_int_equal(code ? code->order + 1 : 0, latest);
        }
    }
}

TEST(earlier_code_at_an_address_is_found_in_turn)
{
    CLEANUP(code_map_free) struct code_map map = {0};
    for (uint64_t i = 0; i < 100; i++)
        code_map_add(&map, 100 - i, 2 * i + 1, 0, (struct bytes){0});
    code_map_finish(&map);
    uint32_t order = 100;
    for (const struct jit_code *code = code_map_find(&map, 110, 0); code;
         code = code_map_find_before(&map, 110, code))
        assert_int_equal(code->order, --order);
    assert_int_equal(order, 10);
}

/* A search that looked at every function over an address would need 10^11 steps here. */
TEST(addresses_that_are_reused_very_often)
{
    enum {
        COUNT = 300000
    };
    CLEANUP(code_map_free) struct code_map map = {0};
    for (uint64_t i = 0; i < COUNT; i++)
        code_map_add(&map, i % 64, 128, i, (struct bytes){0});
    code_map_finish(&map);
    for (uint64_t time = 0; time < COUNT; time++)
        assert_int_equal(code_map_find(&map, 100, time)->order, time);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_as_compilers_and_people_write_it),
        cmocka_unit_test(a_jitdump_in_either_byte_order),
        cmocka_unit_test(a_cut_jitdump_keeps_its_whole_records),
        cmocka_unit_test(the_tree_finds_what_a_scan_does),
        cmocka_unit_test(addresses_that_are_reused_very_often),
        cmocka_unit_test(earlier_code_at_an_address_is_found_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
