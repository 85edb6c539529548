#include "analyzer/symbols/name_sources.h"

#include "base/text.h"
#include "formats/elf/layout.h"
#include "formats/elf/machine.h"

static void note_damage(struct name_sources *sources, struct error *error)
{
    if (error && !sources->damage)
        sources->damage = mem_strdup(error->message);
    error_destroy(error);
}

/* .gnu_debugdata is an ELF file of little but a symbol table, compressed with xz. */
static struct error *unpack_debugdata(struct name_sources *sources, struct bytes packed)
{
    struct bytes file;
    TRY(elf_unpack(packed, &sources->debugdata_file, &file));
    return elf_image_from_memory(file, &sources->debugdata);
}

static void open_symbols(struct name_sources *sources, enum function_source source,
                         const struct elf_image *image)
{
    struct elf_symbols *symbols = &sources->symbols[source];
    uint32_t type = source == SOURCE_DYNSYM ? SHT_DYNSYM : SHT_SYMTAB;
    if (image && !symbols->count)
        note_damage(sources, elf_symbols_open(image, type, symbols));
}

void name_sources_open(struct name_sources *sources, const struct elf_image *binary,
                       const struct elf_image *debug)
{
    *sources = (struct name_sources){0};
    open_symbols(sources, SOURCE_SYMTAB, debug);
    open_symbols(sources, SOURCE_SYMTAB, binary);
    open_symbols(sources, SOURCE_DYNSYM, binary);
    if (binary && binary->sections_damaged)
        note_damage(sources, error_create(ERROR_CORRUPT, "its section headers are damaged"));
    if (!binary)
        return;
    /* Beside a symbol table, Go's table serves only for inlined frames and lines. */
    struct error *go_damage = go_functions_open(binary, &sources->go);
    if (sources->symbols[SOURCE_SYMTAB].count) {
        error_destroy(go_damage);
        return;
    }
    note_damage(sources, go_damage);
    const struct elf_section *packed = elf_image_section(binary, ".gnu_debugdata");
    if (packed)
        note_damage(sources,
                    error_prefix(unpack_debugdata(sources, packed->bytes), ".gnu_debugdata"));
    open_symbols(sources, SOURCE_DEBUGDATA, sources->debugdata);
}

void name_sources_free(struct name_sources *sources)
{
    for (size_t i = 0; i < COUNT_OF(sources->symbols); i++)
        elf_symbols_free(&sources->symbols[i]);
    elf_image_destroy(sources->debugdata);
    spool_free(&sources->debugdata_file);
    free(sources->damage);
}

bool name_sources_are_complete(const struct name_sources *sources)
{
    return sources->symbols[SOURCE_SYMTAB].count || sources->symbols[SOURCE_DEBUGDATA].count ||
           sources->go.count;
}

static bool is_function(const struct elf_symbol *symbol)
{
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

static const struct elf_section *section_of(const struct elf_image *image,
                                            const struct elf_symbol *symbol)
{
    bool ordinary = symbol->section < min_u64(image->section_count, SHN_LORESERVE);
    return ordinary ? &image->sections[symbol->section] : NULL;
}

static uint64_t address_of(const struct elf_image *image, const struct elf_symbol *symbol,
                           const uint64_t *section_addresses)
{
    const struct elf_section *section = section_of(image, symbol);
    uint64_t address = symbol->value;
    if (section && image->type == ET_REL)
        address += section_addresses[symbol->section];
    return is_function(symbol) ? elf_code_address(image, address) : address;
}

/* Mapping symbols ($a, $t, $x, $d) mark a change of instruction set, and .L starts a name that the
 * assembler only kept for the linker's sake. */
static bool is_assembler_symbol(const struct elf_symbols *symbols, size_t index)
{
    const char *name = elf_symbol_name(symbols, index).text;
    return !*name || *name == '$' || text_starts_with(name, ".L");
}

/* Go's linker marks the start of its code with a function symbol that has no size. */
static bool is_label(const struct elf_symbols *symbols, size_t index,
                     const struct elf_symbol *symbol)
{
    return !is_function(symbol) ||
           (!symbol->size && strcmp(elf_symbol_name(symbols, index).text, "runtime.text") == 0);
}

static bool marks_code(const struct elf_symbols *symbols, size_t index,
                       const struct elf_symbol *symbol)
{
    if (symbol->section == SHN_UNDEF || symbol->section == SHN_ABS || !symbol->name_offset)
        return false;
    const struct elf_section *section = section_of(symbols->image, symbol);
    if (section && !elf_section_is_code(section))
        return false;
    return is_function(symbol) ||
           (symbol->type == STT_NOTYPE && section && !is_assembler_symbol(symbols, index));
}

/* Returns whether any symbol is of a static function. */
static bool index_symbols(const struct elf_symbols *symbols, enum function_source source,
                          function_index *index)
{
    const struct elf_image *image = symbols->image;
    AUTO_FREE uint64_t *section_addresses = elf_section_addresses(image);
    bool has_locals = false;
    for (size_t i = 1; i < min_u64(symbols->count, FUNCTION_INDEX_MAX_SYMBOLS); i++) {
        struct elf_symbol symbol = elf_symbol_at(symbols, i);
        if (!marks_code(symbols, i, &symbol))
            continue;
        uint64_t start = address_of(image, &symbol, section_addresses);
        uint64_t end = add_saturating(start, symbol.size);
        const struct elf_section *section = section_of(image, &symbol);
        if (section) {
            uint64_t section_start = section_addresses[symbol.section];
            if (start - section_start >= section->size)
                continue;
            if (!symbol.size || end - section_start > section->size)
                end = add_saturating(section_start, section->size);
        }
        VECTOR_PUSH(index, (struct function_entry){.range = {start, end},
                                                   .symbol = i,
                                                   .table = source,
                                                   .is_label = is_label(symbols, i, &symbol),
                                                   .unsized = !symbol.size});
        has_locals |= symbol.binding == STB_LOCAL && symbol.visibility == STV_DEFAULT;
    }
    return has_locals;
}

void name_sources_index(struct name_sources *sources, function_index *index)
{
    for (size_t source = 0; source < COUNT_OF(sources->symbols); source++)
        if (sources->symbols[source].count)
            sources->has_locals |= index_symbols(&sources->symbols[source], source, index);
    if (sources->symbols[SOURCE_SYMTAB].count)
        return;
    for (size_t i = 0; i < min_u64(sources->go.count, FUNCTION_INDEX_MAX_SYMBOLS); i++) {
        struct range range = go_function_range(&sources->go, i);
        if (range.start < range.end)
            VECTOR_PUSH(index, (struct function_entry){
                                   .range = range, .symbol = i, .table = SOURCE_GOPCLNTAB});
    }
}

static struct function read_symbol(const struct name_sources *sources, enum function_source source,
                                   size_t index)
{
    struct elf_symbol symbol = elf_symbol_at(&sources->symbols[source], index);
    struct elf_symbol_name name = elf_symbol_name(&sources->symbols[source], index);
    bool hidden = symbol.visibility == STV_HIDDEN || symbol.visibility == STV_INTERNAL;
    /* Without .dynsym, as in a debug file, visibility tells what would be in it. */
    bool dynamic = source == SOURCE_DYNSYM || (!sources->symbols[SOURCE_DYNSYM].count && !hidden) ||
                   name.version;
    enum alias_scope scope = symbol.binding == STB_LOCAL ? ALIAS_LOCAL
                             : dynamic                   ? ALIAS_DYNAMIC
                                                         : ALIAS_GLOBAL;
    return (struct function){
        .alias = {.name = name.text,
                  .length = name.length,
                  .scope = scope,
                  .old_version = name.old_version,
                  .weak = symbol.binding == STB_WEAK},
        .version = name.version,
        .source = source,
    };
}

struct function name_sources_read(const struct name_sources *sources,
                                  const struct function_entry *entry)
{
    if (entry->table == SOURCE_GOPCLNTAB) {
        const char *name = go_function_name(&sources->go, entry->symbol);
        return (struct function){
            .range = entry->range,
            .alias = {.name = name, .length = strlen(name), .scope = ALIAS_GLOBAL},
            .source = SOURCE_GOPCLNTAB,
        };
    }
    struct function function = read_symbol(sources, entry->table, entry->symbol);
    function.range = entry->range;
    function.is_label = entry->is_label;
    return function;
}

bool name_sources_address_of(const struct name_sources *sources, const char *name,
                             uint64_t *address)
{
    size_t length = strlen(name);
    struct alias best = {0};
    for (size_t source = 0; source < COUNT_OF(sources->symbols); source++) {
        const struct elf_symbols *symbols = &sources->symbols[source];
        for (size_t i = 1; i < symbols->count; i++) {
            struct alias alias = read_symbol(sources, source, i).alias;
            struct elf_symbol symbol = elf_symbol_at(symbols, i);
            if (alias.length != length || memcmp(alias.name, name, length) != 0 ||
                symbol.section == SHN_UNDEF || (best.name && alias_compare(&alias, &best) >= 0))
                continue;
            AUTO_FREE uint64_t *section_addresses = elf_section_addresses(symbols->image);
            *address = address_of(symbols->image, &symbol, section_addresses);
            best = alias;
        }
    }
    return best.name;
}
