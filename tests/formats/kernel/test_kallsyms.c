#include "formats/kernel/kallsyms.h"
#include "tests/support/unit.h"

static void read_in_pieces(struct kallsyms *symbols, const char *text, size_t piece)
{
    struct bytes all = {(const uint8_t *)text, strlen(text)};
    for (size_t at = 0; at < all.size; at += piece)
        kallsyms_add_text(symbols, bytes_slice(all, at, min_u64(piece, all.size - at)));
    kallsyms_finish(symbols);
}

static const char *name_at(const struct kallsyms *symbols, uint64_t address)
{
    struct kallsyms_function function;
    return kallsyms_find(symbols, address, &function) ? function.name : "";
}

static const char *name_in(const char *text, uint64_t address)
{
    static char name[64];
    CLEANUP(kallsyms_free) struct kallsyms symbols = {0};
    read_in_pieces(&symbols, text, 4096);
    return strcpy(name, name_at(&symbols, address)); // NOLINT(*.strcpy)
}

TEST(pieces_of_any_size_and_text_as_people_save_it)
{
    static const char text[] = "\xef\xbb\xbf"
                               "1000 T _text\r\n\n# a comment\n  1010\tt\tfirst \n"
                               "9000 t second\t[module]\n?\n10A0 T _etext";
    for (size_t piece = 1; piece <= sizeof text; piece++) {
        CLEANUP(kallsyms_free) struct kallsyms symbols = {0};
        read_in_pieces(&symbols, text, piece);
        assert_int_equal(symbols.text, 0x1000);
        assert_string_equal(name_at(&symbols, 0x109f), "first");
        assert_string_equal(name_at(&symbols, 0x10a0), "");
        assert_string_equal(name_at(&symbols, 0x9000), "second");
        assert_int_equal(kallsyms_module_start(&symbols, "module"), 0x9000);
        assert_int_equal(kallsyms_module_start(&symbols, "other"), 0);
        assert_int_equal(symbols.bad_lines, 1);
        assert_int_equal(symbols.first_bad_line, 6);
    }
}

TEST(the_public_alias_wins_and_a_section_edge_loses)
{
    assert_string_equal(name_in("10 t local\n10 T __global\n", 0x10), "__global");
    assert_string_equal(name_in("10 T __memcpy\n10 W memcpy\n", 0x10), "memcpy");
    assert_string_equal(name_in("10 t handle\n10 T _stext\n10 T __irqentry_text_start\n", 0x10),
                        "handle");
}

TEST(a_function_covers_no_data_and_no_gap)
{
    assert_string_equal(name_in("10 T code\n20 r table\n30 r more\n40 T next\n", 0x38), "");
    assert_string_equal(name_in("10 T code\n20 t $x\n28 t .L1\n40 T next\n", 0x38), "code");
    assert_string_equal(name_in("10 T last\n", 0xfff), "last");
    assert_string_equal(name_in("10 T last\n", 0x1000), "");
    assert_string_equal(name_in("10 t a\t[one]\n9000 t b\t[two]\n", 0x5000), "");
    assert_string_equal(name_in("10 T code\n", 0xf), "");
}

TEST(lines_in_any_order)
{
    enum {
        COUNT = 40
    };
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        unsigned order[COUNT];
        for (unsigned i = 0; i < COUNT; i++)
            order[i] = i + 1;
        for (unsigned i = random_below(&seed, COUNT); i < COUNT; i++) {
            unsigned other = i + random_below(&seed, COUNT - i), held = order[i];
            order[i] = order[other];
            order[other] = held;
        }
        uint64_t is_code = random_below(&seed, UINT64_MAX);
        CLEANUP(writer_free) struct writer text = {0};
        for (unsigned i = 0; i < COUNT; i++)
            write_format(&text, "%x0 %c %u\n", order[i], is_code >> order[i] & 1 ? 't' : 'd',
                         order[i]);
        CLEANUP(kallsyms_free) struct kallsyms symbols = {0};
        read_in_pieces(&symbols, writer_text(&text), 100);
        for (unsigned i = 1; i <= COUNT; i++)
            assert_int_equal(strtoul(name_at(&symbols, i * 16 + 15), NULL, 10),
                             is_code >> i & 1 ? i : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_any_size_and_text_as_people_save_it),
        cmocka_unit_test(the_public_alias_wins_and_a_section_edge_loses),
        cmocka_unit_test(a_function_covers_no_data_and_no_gap),
        cmocka_unit_test(lines_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
