#include "formats/elf/go_module.h"

#include "base/memory.h"
#include "formats/elf/go_frames.h"
#include "formats/elf/relocations.h"

/* The low bits tell the formats apart. */
#define MIN_MAGIC 0xfffffff0u

/* Positions in words in runtime.moduledata. Those up to `text` are the same since Go 1.16. */
enum {
    MODULE_TABLE = 0,
    MODULE_FTAB_LENGTH = 17,
    MODULE_TEXT = 22,
    /* `gofunc` is word 38 in Go 1.18 and 40 in Go 1.20 to 1.26. Nothing in the file gives the
     * layout, so each word from there on is tried, with room for later versions. */
    MODULE_FIRST_GOFUNC = 38,
    MODULE_WORDS = 48,
    /* A program has one moduledata. Each false match costs a pass over the relocations. */
    MAX_CANDIDATES = 8,
};

/* The words of the moduledata that points to the table, to be freed; or NULL. Its pointers may be
 * zero until they are relocated, so it is found by the length and capacity of its `ftab` slice. */
static uint64_t *read_module(const struct elf_image *image, const struct go_functions *table,
                             uint64_t table_address)
{
    const struct elf_section *section = elf_image_section(image, ".go.module");
    if (!section)
        section = elf_image_section(image, ".noptrdata");
    if (!section)
        return NULL;
    struct cursor cursor = cursor_over(section->bytes, image->big_endian);
    cursor_skip(&cursor, MODULE_FTAB_LENGTH * (size_t)image->word_size);
    uint64_t length = cursor_uint(&cursor, image->word_size);
    for (size_t at = 0, tried = 0; !cursor.failed && tried < MAX_CANDIDATES;
         at += image->word_size) {
        uint64_t capacity = cursor_uint(&cursor, image->word_size);
        if (length == table->count + 1 && capacity == length) {
            AUTO_FREE uint64_t *words = elf_read_pointers(image, section, at, MODULE_WORDS);
            if (words && words[MODULE_TABLE] == table_address)
                return TAKE(words);
            tried++;
        }
        length = capacity;
    }
    return NULL;
}

static void find_funcdata(const struct elf_image *image, const uint64_t *module,
                          struct go_functions *table)
{
    for (size_t word = MODULE_FIRST_GOFUNC; word < MODULE_WORDS; word++) {
        table->funcdata = elf_image_bytes_at(image, module[word]);
        if (go_inline_trees_are_sound(table))
            return;
    }
    table->funcdata = (struct bytes){0};
}

/* The start of .text is no substitute for `text`: with cgo, C's start-up code comes first. */
static struct error *open_at(const struct elf_image *image, const struct elf_section *section,
                             size_t offset, struct go_functions *table)
{
    TRY(go_functions_parse(bytes_from(section->bytes, offset), image->big_endian, table));
    if (!table->relative)
        return NULL;
    AUTO_FREE uint64_t *module = read_module(image, table, section->address + offset);
    if (module) {
        table->text_start = module[MODULE_TEXT];
        find_funcdata(image, module, table);
    }
    if (table->text_start)
        return NULL;
    *table = (struct go_functions){0};
    return error_create(ERROR_UNSUPPORTED, "nothing tells where the code of .gopclntab starts");
}

/* An external linker merges the table of a position-independent program into other data. */
static void search(const struct elf_image *image, const struct elf_section *section,
                   struct go_functions *table)
{
    for (size_t at = 0; at + sizeof(uint32_t) < section->bytes.size; at += image->word_size) {
        if (load_u32(section->bytes.data + at, image->big_endian) < MIN_MAGIC)
            continue;
        error_destroy(go_functions_parse(bytes_from(section->bytes, at), image->big_endian, table));
        if (table->count && *go_function_name(table, table->count - 1)) {
            error_destroy(open_at(image, section, at, table));
            return;
        }
    }
    *table = (struct go_functions){0};
}

struct error *go_functions_open(const struct elf_image *image, struct go_functions *table)
{
    *table = (struct go_functions){0};
    const struct elf_section *section = elf_image_section(image, ".gopclntab");
    if (!section)
        section = elf_image_section(image, ".data.rel.ro.gopclntab");
    if (section)
        return section->type == SHT_NOBITS ? NULL : open_at(image, section, 0, table);
    section = elf_image_section(image, ".data.rel.ro");
    if (section && elf_image_section(image, ".go.buildinfo"))
        search(image, section, table);
    return NULL;
}
