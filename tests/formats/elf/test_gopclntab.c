/* The formats of the Go versions that are not installed. */
#include "base/writer.h"
#include "formats/elf/gopclntab.h"
#include "tests/support/unit.h"

static void put(struct writer *out, uint64_t value, unsigned size, bool big_endian)
{
    for (unsigned i = 0; i < size; i++)
        write_char(out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

/* One function, main.f, from 0x1010 to 0x1040. The name comes last. */
static void build(struct writer *out, uint32_t magic, unsigned word, bool big)
{
    bool oldest = magic == 0xfffffffb, relative = magic <= 0xfffffff1;
    unsigned field = relative ? 4 : word, header = 8 + word * (oldest ? 1 : relative ? 8 : 7);
    uint64_t text = relative ? 0x1000 : 0, names = header + 4 * field + 4;
    put(out, magic, 4, big);
    write_bytes(out, (uint8_t[]){0, 0, 1, word}, 4);
    const uint64_t words[] = {1, 0, text, names, 0, 0, 0, header};
    for (size_t i = 0; i < (oldest ? 1 : COUNT_OF(words)); i++)
        if (i != 2 || relative)
            put(out, words[i], word, big);
    const uint64_t fields[] = {0x1010 - text, (oldest ? header : 0) + 3 * field, 0x1040 - text,
                               0x1010 - text};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(out, fields[i], field, big);
    put(out, oldest ? names : 0, 4, big);
    write_bytes(out, "main.f", sizeof "main.f");
}

static void check(uint32_t magic, unsigned word, bool big)
{
    CLEANUP(writer_free) struct writer out = {0};
    build(&out, magic, word, big);
    struct go_functions table;
    assert_ok(go_functions_parse((struct bytes){(uint8_t *)out.data, out.size}, big, &table));
    assert_int_equal(table.count, 1);
    assert_int_equal(go_function_range(&table, 0).start, 0x1010);
    assert_int_equal(go_function_range(&table, 0).end, 0x1040);
    assert_string_equal(go_function_name(&table, 0), "main.f");
    for (size_t size = 0; size < out.size; size++) {
        error_destroy(go_functions_parse((struct bytes){(uint8_t *)out.data, size}, big, &table));
        assert_true(!table.count || !*go_function_name(&table, 0));
    }
}

TEST(every_format_is_read_whole_or_not_at_all)
{
    const uint32_t magics[] = {0xfffffffb, 0xfffffffa, 0xfffffff0, 0xfffffff1};
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        for (unsigned variant = 0; variant < 4; variant++)
            check(magics[i], variant & 1 ? 4 : 8, variant & 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_read_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
