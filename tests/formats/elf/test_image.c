#include <zlib.h>
#include <zstd.h>

#include "formats/elf/image.h"
#include "tests/support/perf_builder.h"
#include "tests/support/unit.h"

enum {
    CODE_AT = 0x200,
    CODE_SIZE = 0x40,
    CODE_ADDRESS = 0x11200,
    MAX_SECTIONS = 8,
};

static const char dwarf[] = "the same words, the same words, the same words";

/* A file as lld lays it out: its data and its code share a page, and are mapped apart. */
struct builder {
    struct perf_builder form;
    struct writer file, names;
    struct elf_section sections[MAX_SECTIONS];
    size_t name_offsets[MAX_SECTIONS], count;
};

static void builder_free(struct builder *elf)
{
    writer_free(&elf->file);
    writer_free(&elf->names);
}

/* In a layout, a digit is a size and 'w' is the file's word. */
static void put(const struct builder *elf, struct writer *out, const char *layout,
                struct words values)
{
    for (size_t i = 0; i < values.count; i++)
        put_number(&elf->form, out, values.items[i],
                   layout[i] != 'w'    ? layout[i] - '0'
                   : elf->form.word_32 ? 4
                                       : 8);
}

/* What has been written since `start` becomes a section. */
static void end_section(struct builder *elf, const char *name, uint32_t type, uint64_t flags,
                        size_t start)
{
    write_char(&elf->names, '\0');
    elf->name_offsets[elf->count] = elf->names.size;
    write_text(&elf->names, name);
    elf->sections[elf->count++] = (struct elf_section){
        .type = type, .flags = flags, .offset = start, .size = elf->file.size - start};
    put_zeros(&elf->file, -elf->file.size % 8);
}

static void add_compressed(struct builder *elf, const char *name, uint32_t method, uint64_t claimed)
{
    size_t start = elf->file.size;
    uint8_t stream[256];
    uLongf size = sizeof stream;
    if (method == 2)
        size = ZSTD_compress(stream, size, dwarf, sizeof dwarf, 1);
    else
        compress(stream, &size, (const uint8_t *)dwarf, sizeof dwarf);
    if (!method) {
        write_text(&elf->file, "ZLIB");
        put_number(&(struct perf_builder){.big_endian = true}, &elf->file, claimed, 8);
    } else if (elf->form.word_32) {
        put(elf, &elf->file, "444", WORDS(method, claimed, 1));
    } else {
        put(elf, &elf->file, "44ww", WORDS(method, 0, claimed, 1));
    }
    write_bytes(&elf->file, stream, size);
    end_section(elf, name, SHT_PROGBITS, method ? SHF_COMPRESSED : 0, start);
}

static struct builder begin(unsigned form)
{
    struct builder elf = {.form = {.big_endian = form & 1, .word_32 = form & 2}, .count = 1};
    put_zeros(&elf.file, CODE_AT + CODE_SIZE);
    end_section(&elf, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, CODE_AT);
    put(&elf, &elf.file, "444", WORDS(4, 8, NT_GNU_BUILD_ID));
    write_bytes(&elf.file, "GNU\0abcdefgh", 12);
    end_section(&elf, ".note.gnu.build-id", SHT_NOTE, 0, CODE_AT + CODE_SIZE);
    return elf;
}

static void put_segment(const struct builder *elf, struct writer *out, uint32_t flags,
                        uint64_t offset, uint64_t address, uint64_t size)
{
    if (elf->form.word_32)
        put(elf, out, "44444444",
            WORDS(PT_LOAD, offset, address, address, size, size, flags, 4096));
    else
        put(elf, out, "44wwwwww",
            WORDS(PT_LOAD, flags, offset, address, address, size, size, 4096));
}

static struct bytes finish(struct builder *elf)
{
    size_t start = elf->file.size;
    write_bytes(&elf->file, elf->names.data, elf->names.size);
    write_char(&elf->file, '\0');
    end_section(elf, "", SHT_STRTAB, 0, start);
    elf->name_offsets[elf->count - 1] = 0;
    size_t table = elf->file.size;
    for (size_t i = 0; i < elf->count; i++) {
        const struct elf_section *section = &elf->sections[i];
        put(elf, &elf->file, "44wwww44ww",
            WORDS(elf->name_offsets[i], section->type, section->flags, 0, section->offset,
                  section->size, 0, 0, 4, 0));
    }
    bool narrow = elf->form.word_32;
    CLEANUP(writer_free) struct writer head = {0};
    write_text(&head, ELFMAG);
    put(elf, &head, "1118",
        WORDS(narrow ? ELFCLASS32 : ELFCLASS64, elf->form.big_endian ? ELFDATA2MSB : ELFDATA2LSB,
              EV_CURRENT, 0));
    write_char(&head, '\0');
    put(elf, &head, "224www4222222",
        WORDS(ET_DYN, EM_MIPS, EV_CURRENT, CODE_ADDRESS, narrow ? 52 : 64, table, 0,
              narrow ? 52 : 64, narrow ? 32 : 56, 2, narrow ? 40 : 64, elf->count, elf->count - 1));
    put_segment(elf, &head, PF_R, 0, 0, CODE_AT);
    put_segment(elf, &head, PF_R | PF_X, CODE_AT, CODE_ADDRESS, CODE_SIZE);
    memcpy(elf->file.data, head.data, head.size);
    return written_bytes(&elf->file);
}

TEST(headers_in_each_byte_order_and_word_size)
{
    for (unsigned form = 0; form < 4; form++) {
        CLEANUP(builder_free) struct builder elf = begin(form);
        CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
        assert_ok(elf_image_from_memory(finish(&elf), &image));
        assert_int_equal(image->word_size, elf.form.word_32 ? 4 : 8);
        assert_int_equal(image->big_endian, elf.form.big_endian);
        assert_int_equal(image->machine, EM_MIPS);
        assert_int_equal(image->build_id.size, 8);
        assert_memory_equal(image->build_id.bytes, "abcdefgh", 8);
        assert_true(elf_image_has_code(image));
        assert_int_equal(elf_image_mapped_segment(image, 0, 4096)->address, CODE_ADDRESS);
        assert_null(elf_image_mapped_segment(image, 4096, 4096));
        assert_int_equal(elf_image_code_at(image, CODE_ADDRESS + 1).size, CODE_SIZE - 1);
        assert_int_equal(elf_image_code_at(image, 1).size, 0);
        assert_int_equal(elf_image_bytes_at(image, 1).size, CODE_AT - 1);
    }
}

TEST(compressed_sections_are_whole_or_refused)
{
    for (unsigned form = 0; form < 4 * 3; form++) {
        uint32_t method = form / 4;
        CLEANUP(builder_free) struct builder elf = begin(form);
        add_compressed(&elf, method ? ".debug_info" : ".zdebug_info", method, sizeof dwarf);
        add_compressed(&elf, ".zdebug_short", method, sizeof dwarf - 1);
        add_compressed(&elf, ".zdebug_long", method, sizeof dwarf + 1);
        add_compressed(&elf, ".zdebug_huge", method, INT32_MAX);
        CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
        assert_ok(elf_image_from_memory(finish(&elf), &image));
        assert_string_equal(elf_image_contents(image, ".debug_info").data, dwarf);
        assert_int_equal(elf_image_contents(image, ".debug_short").size, 0);
        assert_int_equal(elf_image_contents(image, ".debug_long").size, 0);
        assert_int_equal(elf_image_contents(image, ".debug_huge").size, 0);
    }
}

TEST(a_cut_file_is_refused_or_known_to_be_damaged)
{
    CLEANUP(builder_free) struct builder elf = begin(0);
    struct bytes whole = finish(&elf);
    for (size_t size = 0; size < whole.size; size++) {
        AUTO_FREE void *copy = memcpy(mem_alloc(size, 1), whole.data, size);
        CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
        error_destroy(elf_image_from_memory((struct bytes){copy, size}, &image));
        assert_true(!image || image->sections_damaged);
        assert_int_equal(image && elf_image_has_code(image), size >= CODE_AT + CODE_SIZE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_in_each_byte_order_and_word_size),
        cmocka_unit_test(compressed_sections_are_whole_or_refused),
        cmocka_unit_test(a_cut_file_is_refused_or_known_to_be_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
