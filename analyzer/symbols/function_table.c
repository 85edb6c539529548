#include "analyzer/symbols/function_table.h"

#include "analyzer/symbols/name_sources.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "formats/dwarf/cfi_sections.h"
#include "formats/elf/machine.h"
#include "formats/elf/plt.h"

/* Few lookups need the PLT or .eh_frame, so each is read by the first lookup that does. */
struct lazy_parts {
    struct once stubs_read, frames_read;
    plt_stubs stubs;
    struct cfi_table *frames;
};

struct function_table {
    const struct elf_image *binary, *debug;
    struct name_sources sources;
    function_index index;
    struct lazy_parts *lazy;
};

struct function_table *function_table_create(const struct elf_image *binary,
                                             const struct elf_image *debug)
{
    struct function_table *table = NEW(struct function_table);
    table->binary = binary;
    table->debug = debug;
    table->lazy = NEW(struct lazy_parts);
    name_sources_open(&table->sources, binary, debug);
    name_sources_index(&table->sources, &table->index);
    function_index_finish(&table->index);
    return table;
}

void function_table_destroy(struct function_table *table)
{
    if (!table)
        return;
    VECTOR_FREE(&table->lazy->stubs);
    cfi_table_destroy_cleanup(&table->lazy->frames);
    free(table->lazy);
    VECTOR_FREE(&table->index);
    name_sources_free(&table->sources);
    free(table);
}

const char *function_table_damage(const struct function_table *table)
{
    return table->sources.damage;
}

bool function_table_is_complete(const struct function_table *table)
{
    return name_sources_are_complete(&table->sources);
}

bool function_table_has_locals(const struct function_table *table)
{
    return table->sources.has_locals;
}

const struct elf_image *function_table_dwarf(const struct function_table *table)
{
    if (table->debug && elf_image_has_dwarf(table->debug))
        return table->debug;
    return table->binary && elf_image_has_dwarf(table->binary) ? table->binary : NULL;
}

const struct go_functions *function_table_go(const struct function_table *table)
{
    return &table->sources.go;
}

static const plt_stubs *stubs_of(const struct function_table *table)
{
    if (once_begin(&table->lazy->stubs_read)) {
        if (table->binary)
            plt_read(table->binary, &table->lazy->stubs);
        once_end(&table->lazy->stubs_read);
    }
    return &table->lazy->stubs;
}

static struct cfi_table *read_frames(const struct elf_image *image)
{
    if (image->type == ET_REL || !elf_image_section(image, ".eh_frame"))
        return NULL;
    return cfi_open_eh_frame(image);
}

bool function_table_unwind_entry(const struct function_table *table, uint64_t address,
                                 struct range *range)
{
    if (once_begin(&table->lazy->frames_read)) {
        table->lazy->frames = table->binary ? read_frames(table->binary) : NULL;
        once_end(&table->lazy->frames_read);
    }
    struct cfi_entry entry;
    if (!table->lazy->frames || !cfi_table_find(table->lazy->frames, address, &entry))
        return false;
    *range = entry.range;
    return true;
}

/* Where a symbol without a size ends, as seen from an address after it. Its unwind entry tells, if
 * it has one. Otherwise only a complete table shows that no other function starts in between. */
static uint64_t unsized_end(const struct function_table *table, const struct function_entry *entry,
                            uint64_t address)
{
    struct range unwound;
    if (function_table_unwind_entry(table, entry->range.start, &unwound))
        return min_u64(entry->range.end, unwound.end);
    if (!function_table_is_complete(table) || function_table_unwind_entry(table, address, &unwound))
        return min_u64(entry->range.end, entry->range.start + 1);
    return entry->range.end;
}

static struct function read_entry(const struct function_table *table,
                                  const struct function_entry *entry, uint64_t address)
{
    struct function function = name_sources_read(&table->sources, entry);
    if (entry->unsized)
        function.range.end = unsized_end(table, entry, address);
    return function;
}

/* Picks the preferred name among the entries that share `first`'s start and cover the address. A
 * label, such as "_stext", yields to a function. Returns the entry, or NULL. */
static const struct function_entry *choose_alias(const struct function_table *table, size_t first,
                                                 uint64_t address, struct function *best)
{
    const struct function_entry *chosen = NULL;
    for (size_t i = first, end = function_index_group_end(&table->index, first); i < end; i++) {
        const struct function_entry *entry = &table->index.items[i];
        struct function function = read_entry(table, entry, address);
        if (!function.alias.length || !range_contains(function.range, address))
            continue;
        int order = !chosen ? -1
                    : entry->is_label != chosen->is_label
                        ? entry->is_label - chosen->is_label
                        : alias_compare(&function.alias, &best->alias);
        if (!order && function.version && best->version)
            order = strverscmp(best->version, function.version);
        if (order < 0) {
            *best = function;
            chosen = entry;
        }
    }
    return chosen;
}

static const struct function_entry *find_symbol(const struct function_table *table,
                                                uint64_t address, struct function *function)
{
    uint32_t first = function_index_find(&table->index, address);
    return first == NO_ID ? NULL : choose_alias(table, first, address, function);
}

void function_table_aliases(const struct function_table *table, uint64_t address,
                            function_list *aliases)
{
    uint32_t first = function_index_find(&table->index, address);
    if (first == NO_ID)
        return;
    for (size_t i = first, end = function_index_group_end(&table->index, first); i < end; i++) {
        struct function function = read_entry(table, &table->index.items[i], address);
        if (function.alias.length && !function.is_label && range_contains(function.range, address))
            VECTOR_PUSH(aliases, function);
    }
}

static bool name_stub(const struct function_table *table, const struct plt_stub *stub,
                      struct function *function)
{
    if (stub->symbol) {
        struct elf_symbol_name name =
            elf_symbol_name(&table->sources.symbols[SOURCE_DYNSYM], stub->symbol);
        function->alias = (struct alias){.name = name.text, .length = name.length};
    } else {
        uint64_t target = elf_code_address(table->binary, stub->target);
        if (!find_symbol(table, target, function) || function->range.start != target)
            return false;
    }
    *function = (struct function){
        .range = stub->range,
        .alias = {.name = function->alias.name,
                  .length = function->alias.length,
                  .scope = ALIAS_LOCAL},
        .source = SOURCE_PLT,
    };
    return function->alias.length;
}

static int compare_address_to_stub(const void *address, const void *stub)
{
    uint64_t key = *(const uint64_t *)address;
    struct range range = ((const struct plt_stub *)stub)->range;
    return range_contains(range, key) ? 0 : COMPARE(key, range.start);
}

static bool find_stub(const struct function_table *table, uint64_t address,
                      struct function *function)
{
    if (!table->binary || !plt_may_hold(table->binary, address))
        return false;
    const plt_stubs *stubs = stubs_of(table);
    const struct plt_stub *stub = stubs->count ? bsearch(&address, stubs->items, stubs->count,
                                                         sizeof *stub, compare_address_to_stub)
                                               : NULL;
    return stub && name_stub(table, stub, function);
}

bool function_table_find(const struct function_table *table, uint64_t address,
                         struct function *function)
{
    const struct function_entry *entry = find_symbol(table, address, function);
    struct function stub;
    if (!find_stub(table, address, &stub))
        return entry;
    /* Some linkers give stubs symbols, each in its own style, and NAME@plt replaces those. A sized
     * function that starts earlier is real, though: its last instructions only look like a stub. */
    if (!entry || entry->unsized || function->range.start >= stub.range.start)
        *function = stub;
    return true;
}

bool function_table_find_plt_section(const struct function_table *table, uint64_t address,
                                     struct function *function)
{
    const struct elf_section *section =
        table->binary ? plt_section_at(table->binary, address) : NULL;
    if (section)
        *function = (struct function){
            .range = {section->address, section->address + section->size},
            .alias = {.name = section->name, .length = strlen(section->name), .scope = ALIAS_LOCAL},
            .source = SOURCE_SYMTAB,
        };
    return section;
}

static void visit_stubs(const struct function_table *table, function_visitor *visit, void *context)
{
    struct function function;
    VECTOR_EACH (stub, stubs_of(table))
        if (function_table_find(table, stub->range.start, &function) &&
            function.source == SOURCE_PLT && !visit(context, &function))
            return;
}

void function_table_each(const struct function_table *table, function_visitor *visit, void *context)
{
    for (size_t i = 0; i < table->index.count; i = function_index_group_end(&table->index, i)) {
        uint64_t start = table->index.items[i].range.start;
        struct function function;
        if (function_table_find(table, start, &function) && function.range.start == start &&
            function.source != SOURCE_PLT && !visit(context, &function))
            return;
    }
    visit_stubs(table, visit, context);
}

struct range_visitor {
    void (*found)(void *sink, struct range function);
    void *sink;
};

static bool report_range(void *context, const struct function *function)
{
    const struct range_visitor *visitor = context;
    visitor->found(visitor->sink, function->range);
    return true;
}

void function_table_each_range(const struct function_table *table,
                               void (*found)(void *sink, struct range function), void *sink)
{
    VECTOR_EACH (entry, &table->index) {
        struct function function;
        if (!entry->unsized && !entry->is_label)
            found(sink, entry->range);
        else if (function_table_find(table, entry->range.start, &function) &&
                 function.source != SOURCE_PLT)
            found(sink, function.range);
    }
    visit_stubs(table, report_range, &(struct range_visitor){.found = found, .sink = sink});
}

void function_table_each_alias(const struct function_table *table, function_visitor *visit,
                               void *context)
{
    VECTOR_EACH (entry, &table->index) {
        struct function function = read_entry(table, entry, entry->range.start);
        if (function.alias.length && !visit(context, &function))
            return;
    }
    visit_stubs(table, visit, context);
}

bool function_table_address_of(const struct function_table *table, const char *name,
                               uint64_t *address)
{
    return name_sources_address_of(&table->sources, name, address);
}
