#include "formats/dwarf/file_checksums.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/path.h"
#include "base/vector.h"

/* From libiberty, whose md5.h distributions do not install. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

enum {
    MD5_SIZE = 16
};

struct source_check {
    struct bytes line_strings, strings; /* .debug_line_str and .debug_str */
    const char *path, *base_name;
    uint32_t digest[MD5_SIZE / sizeof(uint32_t)];
    VECTOR(const char *)
    directories; /* Of the current table. The first is the compile directory. */
    enum checksum_verdict verdict;
};

/* A list of directories or of files: DWARF 5, section 6.2.4, items 14 to 21. */
struct entry_list {
    struct cursor formats; /* Pairs of a content type and a form. */
    uint8_t format_count, offset_size;
    uint64_t count;
    bool has_md5;
};

struct list_entry {
    const char *name;
    uint64_t directory;
    struct bytes md5;
};

static struct entry_list read_list_header(struct cursor *header, uint8_t offset_size)
{
    struct entry_list list = {.format_count = cursor_u8(header), .offset_size = offset_size};
    list.formats = *header;
    for (unsigned i = 0; i < list.format_count; i++) {
        list.has_md5 |= cursor_uleb(header) == DW_LNCT_MD5;
        cursor_uleb(header);
    }
    list.count = cursor_uleb(header);
    /* Entries without fields take no bytes, so nothing would bound their number. */
    if (!list.format_count)
        list.count = 0;
    return list;
}

static struct list_entry read_entry(const struct source_check *check, struct entry_list list,
                                    struct cursor *header)
{
    struct list_entry entry = {.name = ""};
    for (unsigned i = 0; i < list.format_count; i++) {
        uint64_t content = cursor_uleb(&list.formats), form = cursor_uleb(&list.formats);
        const char *text = "";
        uint64_t number = 0;
        struct bytes block = {0};
        switch (form) {
        case DW_FORM_string:
            text = cursor_string(header);
            break;
        case DW_FORM_line_strp:
        case DW_FORM_strp:
            text = bytes_string_at(form == DW_FORM_strp ? check->strings : check->line_strings,
                                   cursor_uint(header, list.offset_size));
            break;
        case DW_FORM_udata:
            number = cursor_uleb(header);
            break;
        case DW_FORM_data1:
        case DW_FORM_data2:
            number = cursor_uint(header, form == DW_FORM_data1 ? 1 : 2);
            break;
        case DW_FORM_data4:
        case DW_FORM_data8:
            number = cursor_uint(header, form == DW_FORM_data4 ? 4 : 8);
            break;
        case DW_FORM_data16:
        case DW_FORM_block:
            block = cursor_bytes(header, form == DW_FORM_block ? cursor_uleb(header) : MD5_SIZE);
            break;
        default:
            cursor_fail(header);
        }
        if (content == DW_LNCT_path)
            entry.name = text;
        else if (content == DW_LNCT_directory_index)
            entry.directory = number;
        else if (content == DW_LNCT_MD5)
            entry.md5 = block;
    }
    return entry;
}

static bool is_wanted_file(const struct source_check *check, struct list_entry file)
{
    if (strcmp(path_base_name(file.name), check->base_name) != 0 ||
        file.directory >= check->directories.count)
        return false;
    const char *parts[] = {file.directory ? check->directories.items[0] : "",
                           check->directories.items[file.directory], file.name};
    char *path = mem_strdup("");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *longer =
            *parts[i] == '/' || !*path ? mem_strdup(parts[i]) : mem_format("%s/%s", path, parts[i]);
        free(path);
        path = longer;
    }
    path_simplify(path);
    bool is_wanted = strcmp(path, check->path) == 0;
    free(path);
    return is_wanted;
}

static void check_table(struct source_check *check, struct cursor unit, uint8_t offset_size)
{
    static const uint8_t no_md5[MD5_SIZE]; /* What assemblers write for a file that has none. */
    if (cursor_u16(&unit) != 5)
        return;
    cursor_skip(&unit, 2); /* The sizes of an address and of a segment. */
    struct cursor header = cursor_split(&unit, cursor_uint(&unit, offset_size));
    cursor_skip(&header, 5); /* From minimum_instruction_length to line_range. */
    cursor_skip(&header, cursor_u8(&header) - 1); /* The operand counts of the standard opcodes. */

    struct entry_list directories = read_list_header(&header, offset_size);
    check->directories.count = 0;
    for (uint64_t i = 0; i < directories.count && !header.failed; i++)
        VECTOR_PUSH(&check->directories, read_entry(check, directories, &header).name);
    struct entry_list files = read_list_header(&header, offset_size);
    for (uint64_t i = 0; files.has_md5 && i < files.count && !header.failed; i++) {
        struct list_entry file = read_entry(check, files, &header);
        if (file.md5.size != MD5_SIZE || memcmp(file.md5.data, no_md5, MD5_SIZE) == 0 ||
            !is_wanted_file(check, file))
            continue;
        bool matches = memcmp(file.md5.data, check->digest, MD5_SIZE) == 0;
        check->verdict = matches ? CHECKSUM_MATCHES : CHECKSUM_DIFFERS;
        if (matches)
            return;
    }
}

enum checksum_verdict dwarf_check_source(const struct elf_image *image, const char *path,
                                         struct bytes contents)
{
    struct source_check check = {
        .line_strings = elf_image_contents(image, ".debug_line_str"),
        .strings = elf_image_contents(image, ".debug_str"),
        .path = path,
        .base_name = path_base_name(path),
    };
    md5_buffer(contents.size ? (const char *)contents.data : "", contents.size, check.digest);
    struct cursor tables = cursor_over(elf_image_contents(image, ".debug_line"), image->big_endian);
    while (cursor_left(&tables) && check.verdict != CHECKSUM_MATCHES) {
        uint64_t length = cursor_u32(&tables);
        bool is_64_bit = length == UINT32_MAX;
        struct cursor unit = cursor_split(&tables, is_64_bit ? cursor_u64(&tables) : length);
        check_table(&check, unit, is_64_bit ? 8 : 4);
    }
    VECTOR_FREE(&check.directories);
    return check.verdict;
}
