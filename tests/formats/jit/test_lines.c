#include "formats/jit/lines.h"
#include "tests/support/jitdump_builder.h"
#include "tests/support/unit.h"

enum {
    PADDING_OFFSET = 16, /* In the file's header. */
    V8_BIAS = 0x40,
};

/* Of the last function. An expected line of 0 means none. */
static void assert_line(struct jitdump_builder *dump, uint64_t offset, const char *file,
                        uint32_t line)
{
    CLEANUP(code_map_free) struct code_map map = {0};
    assert_ok(code_map_read_jitdump(&map, written_bytes(&dump->bytes)));
    AUTO_VECTOR jit_lines lines = {0};
    jit_lines_read(&map, &VECTOR_LAST(&map.codes), &lines);
    struct jit_line found = *(jit_lines_find(&lines, offset) ?: &(struct jit_line){0});
    assert_int_equal(found.line, line);
    assert_int_equal(found.file.size, strlen(file));
    if (found.file.size)
        assert_memory_equal(found.file.data, file, found.file.size);
}

TEST(a_line_holds_up_to_the_next_and_moves_with_its_function)
{
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(big_endian, 0);
        jitdump_lines(&dump, 0x1000, WORDS(0x1002, 0x1004, 0x1008),
                      (const char *[]){"a", "b", "\xff"}, 1);
        jitdump_load(&dump, 10, 0x1000, 1, "f");
        jitdump_move(&dump, 20, 0x2000, 1);
        assert_line(&dump, 1, "", 0);
        assert_line(&dump, 3, "a", 1);
        assert_line(&dump, 4, "b", 2);
        assert_line(&dump, 15, "b", 3);
    }
}

TEST(a_jvm_methods_line_holds_up_to_its_address)
{
    CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(false, 0);
    jitdump_lines(&dump, 0x1000, WORDS(0x1005, 0x100a), (const char *[]){"a", "b"}, 1);
    jitdump_load(&dump, 10, 0x1000, 1, "LA;f()V");
    assert_line(&dump, 4, "a", 1);
    assert_line(&dump, 9, "b", 2);
    assert_line(&dump, 10, "", 0);
}

TEST(lines_of_another_address_are_not_the_next_functions)
{
    CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(false, 0);
    jitdump_lines(&dump, 0x1000, WORDS(0x1000), (const char *[]){"a"}, 1);
    jitdump_load(&dump, 10, 0x3000, 1, "f");
    assert_line(&dump, 0, "", 0);
}

TEST(node_20s_freed_file_names_are_taken_from_the_functions_name)
{
    for (int same_file = 0; same_file <= 1; same_file++) {
        CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(false, 0);
        memcpy(dump.bytes.data + PADDING_OFFSET, "\xef\xbe\xad\xde", 4);
        jitdump_lines(&dump, 0x1000, WORDS(0x1000 + V8_BIAS, 0x1004 + V8_BIAS, 0x1008 + V8_BIAS),
                      (const char *[]){"\0%\0\0p/a.js", "/app/b.js", "m%\0\0p/a.js"}, 9);
        jitdump_load(&dump, 10, 0x1000, 1, same_file ? "JS:*f /app/a.js:3:14" : "JS:*f /c.js:3:14");
        assert_line(&dump, 0, same_file ? "/app/a.js" : "", 1);
        assert_line(&dump, 4, "/app/b.js", 2);
        assert_line(&dump, 8, same_file ? "/app/a.js" : "", 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_holds_up_to_the_next_and_moves_with_its_function),
        cmocka_unit_test(a_jvm_methods_line_holds_up_to_its_address),
        cmocka_unit_test(lines_of_another_address_are_not_the_next_functions),
        cmocka_unit_test(node_20s_freed_file_names_are_taken_from_the_functions_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
