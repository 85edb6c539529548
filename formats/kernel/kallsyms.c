#include "formats/kernel/kallsyms.h"

#include "base/sorted.h"
#include "base/text.h"
#include "formats/hex.h"
#include "formats/names/alias.h"

enum {
    MAX_LINE_LENGTH = 4096,   /* The kernel's limit on a name is 512. */
    MAX_NAME_BYTES = 1 << 30, /* Keeps offsets within 32 bits. */
    LONG_ADDRESS = 16,        /* The digits of a 64-bit address. */
    /* How far the last function of the kernel or of a module is taken to reach. */
    LAST_FUNCTION_ALIGNMENT = 4096,
};

static bool is_word(struct bytes word, const char *text)
{
    return word.size == strlen(text) && memcmp(word.data, text, word.size) == 0;
}

static bool is_code(char type)
{
    return (type | 0x20) == 't' || (type | 0x20) == 'w';
}

/* Notes the symbols that bound the kernel's code. Returns true for those that end code. */
static bool note_bound(struct kallsyms *symbols, struct bytes name, uint64_t address)
{
    if (name.data[name.size - 1] != 't' || name.data[0] != '_')
        return false;
    if (is_word(name, "_text"))
        symbols->text = address;
    if (is_word(name, "_stext"))
        symbols->stext = address;
    if (!is_word(name, "_etext"))
        return is_word(name, "_einittext");
    symbols->etext = address;
    return true;
}

/* Mapping symbols ($x, $d) of Arm and RISC-V, and the assembler's local labels. */
static bool is_label(struct bytes name)
{
    return name.data[0] == '$' || (name.size > 1 && name.data[0] == '.' && name.data[1] == 'L');
}

/* Returns the name's offset. A recent x86 kernel lists __pfx_NAME before each function NAME, so a
 * name that is the tail of the one before it shares those bytes. That halves the memory. */
static uint32_t keep_name(struct writer *names, struct bytes name)
{
    size_t tail = names->size - name.size;
    if (names->size <= name.size || names->data[tail - 1] != '_' ||
        memcmp(names->data + tail, name.data, name.size) != 0) {
        write_char(names, '\0');
        write_bytes(names, name.data, name.size);
    }
    return names->size - name.size;
}

static void add_symbol(struct kallsyms *symbols, struct kallsyms_entry entry, struct bytes name)
{
    bool ends_code = note_bound(symbols, name, entry.address);
    bool names_code = is_code(entry.type) && !ends_code;
    symbols->hidden += names_code && !entry.address;
    if (!entry.address || is_label(name) || symbols->names.size > MAX_NAME_BYTES)
        return;
    if (symbols->entries.count)
        symbols->out_of_order |= entry.address < VECTOR_LAST(&symbols->entries).address;
    if (names_code) {
        entry.name = keep_name(&symbols->names, name);
        symbols->functions++;
    }
    VECTOR_PUSH(&symbols->entries, entry);
}

/* Takes " [module]" off the end of a line. */
static const uint8_t *take_module(struct kallsyms *symbols, const uint8_t *at, const uint8_t *end,
                                  uint16_t *module)
{
    const uint8_t *open = end[-1] == ']' ? memrchr(at, '[', end - at) : NULL;
    if (!open || open == at || open[-1] > ' ')
        return end;
    string_id id = string_pool_add(&symbols->modules, (const char *)open + 1, end - open - 2);
    *module = id <= UINT16_MAX ? id : 1;
    while (open > at && open[-1] <= ' ')
        open--;
    return open;
}

/* Consecutive addresses share their leading digits, whose value is kept from the line before. */
static bool scan_address(struct kallsyms *symbols, const uint8_t **at, const uint8_t *end,
                         uint64_t *address)
{
    const uint8_t *start = *at;
    if (end - start > LONG_ADDRESS && *symbols->known_digits &&
        memcmp(start, symbols->known_digits, sizeof symbols->known_digits) == 0) {
        *at += sizeof symbols->known_digits;
        if (scan_hex(at, end, address) && *at - start == LONG_ADDRESS) {
            *address |= symbols->known_bits;
            return true;
        }
        *at = start;
    }
    if (!scan_hex(at, end, address))
        return false;
    if (*at - start == LONG_ADDRESS) {
        memcpy(symbols->known_digits, start, sizeof symbols->known_digits);
        symbols->known_bits = *address & UINT64_MAX
                                             << 4 * (LONG_ADDRESS - sizeof symbols->known_digits);
    }
    return true;
}

static bool read_symbol(struct kallsyms *symbols, const uint8_t *at, const uint8_t *end)
{
    struct kallsyms_entry entry = {0};
    if (!scan_address(symbols, &at, end, &entry.address) || !scan_blanks(&at, end) || at == end)
        return false;
    entry.type = (char)*at++;
    if (!scan_blanks(&at, end) || at == end)
        return false;
    end = take_module(symbols, at, end, &entry.module);
    if (end > at)
        add_symbol(symbols, entry, (struct bytes){at, end - at});
    return end > at;
}

static void read_line(struct kallsyms *symbols, const uint8_t *at, const uint8_t *end)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    bool too_long = end - at > MAX_LINE_LENGTH;
    if (!symbols->lines++ && end - at >= 3 && memcmp(at, byte_order_mark, 3) == 0)
        at += 3;
    while (end > at && end[-1] <= ' ')
        end--;
    scan_blanks(&at, end);
    if (!too_long && (at == end || *at == '#' || read_symbol(symbols, at, end)))
        return;
    if (!symbols->bad_lines++)
        symbols->first_bad_line = symbols->lines;
}

static void hold_back(struct kallsyms *symbols, const uint8_t *at, const uint8_t *end)
{
    size_t room = MAX_LINE_LENGTH + 1 - symbols->unfinished.size;
    write_bytes(&symbols->unfinished, at, min_u64(end - at, room));
}

static void read_held_line(struct kallsyms *symbols)
{
    const uint8_t *line = (const uint8_t *)symbols->unfinished.data;
    read_line(symbols, line, line + symbols->unfinished.size);
    symbols->unfinished.size = 0;
}

void kallsyms_add_text(struct kallsyms *symbols, struct bytes piece)
{
    if (!piece.size)
        return;
    const uint8_t *at = piece.data, *end = at + piece.size;
    for (const uint8_t *newline; (newline = memchr(at, '\n', end - at)); at = newline + 1) {
        if (symbols->unfinished.size) {
            hold_back(symbols, at, newline);
            read_held_line(symbols);
        } else {
            read_line(symbols, at, newline);
        }
    }
    hold_back(symbols, at, end);
}

static int compare_entries(const void *left, const void *right)
{
    const struct kallsyms_entry *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->name, b->name);
}

/* The kernel's own symbols come in order, and only the modules' after them do not. */
static void sort_entries(struct kallsyms *symbols)
{
    struct kallsyms_entry *entries = symbols->entries.items;
    size_t count = symbols->entries.count, sorted = 1;
    while (sorted < count && entries[sorted - 1].address <= entries[sorted].address)
        sorted++;
    size_t rest = count - sorted;
    AUTO_FREE struct kallsyms_entry *tail = NEW_ARRAY(struct kallsyms_entry, rest);
    memcpy(tail, entries + sorted, rest * sizeof *tail);
    qsort(tail, rest, sizeof *tail, compare_entries);
    while (rest) {
        bool from_head = sorted && entries[sorted - 1].address > tail[rest - 1].address;
        entries[--count] = from_head ? entries[--sorted] : tail[--rest];
    }
}

void kallsyms_finish(struct kallsyms *symbols)
{
    if (symbols->unfinished.size)
        read_held_line(symbols);
    write_char(&symbols->names, '\0');
    if (symbols->out_of_order)
        sort_entries(symbols);
}

void kallsyms_free(struct kallsyms *symbols)
{
    VECTOR_FREE(&symbols->entries);
    writer_free(&symbols->names);
    writer_free(&symbols->unfinished);
    string_pool_free(&symbols->modules);
    *symbols = (struct kallsyms){0};
}

/* A linker script's name for the edge of a section, which a function may share. */
static bool marks_section(const char *name)
{
    static const char *const suffixes[] = {"text", "_start", "_end", "_begin"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (name[0] == '_' && text_ends_with(name, suffixes[i]))
            return true;
    return text_starts_with(name, "__start_") || text_starts_with(name, "__stop_");
}

static struct alias alias_of(const struct kallsyms *symbols, const struct kallsyms_entry *entry)
{
    const char *name = symbols->names.data + entry->name;
    return (struct alias){.name = name,
                          .length = strlen(name),
                          .scope = entry->type < 'a' ? ALIAS_GLOBAL : ALIAS_LOCAL,
                          .weak = (entry->type | 0x20) == 'w'};
}

static bool is_preferred(const struct kallsyms *symbols, const struct kallsyms_entry *entry,
                         const struct kallsyms_entry *other)
{
    struct alias a = alias_of(symbols, entry), b = alias_of(symbols, other);
    if (marks_section(a.name) != marks_section(b.name))
        return marks_section(b.name);
    return alias_compare(&a, &b) < 0;
}

bool kallsyms_find(const struct kallsyms *symbols, uint64_t address,
                   struct kallsyms_function *function)
{
    const struct kallsyms_entry *entries = symbols->entries.items;
    size_t next = COUNT_UP_TO(&symbols->entries, address);
    const struct kallsyms_entry *best = NULL;
    for (size_t i = next; i && entries[i - 1].address == entries[next - 1].address; i--)
        if (entries[i - 1].name && (!best || is_preferred(symbols, &entries[i - 1], best)))
            best = &entries[i - 1];
    if (!best)
        return false;
    uint64_t end = next < symbols->entries.count ? entries[next].address : UINT64_MAX;
    if (next == symbols->entries.count || entries[next].module != best->module)
        end = min_u64(end, add_saturating(best->address | (LAST_FUNCTION_ALIGNMENT - 1), 1));
    *function =
        (struct kallsyms_function){.name = symbols->names.data + best->name,
                                   .module = string_pool_get(&symbols->modules, best->module).text,
                                   .range = {best->address, end}};
    return address < end;
}

uint64_t kallsyms_module_start(const struct kallsyms *symbols, const char *module)
{
    string_id id = 1;
    while (id < string_pool_size(&symbols->modules) &&
           strcmp(string_pool_get(&symbols->modules, id).text, module) != 0)
        id++;
    VECTOR_EACH (entry, &symbols->entries)
        if (entry->module == id && entry->name)
            return entry->address;
    return 0;
}
