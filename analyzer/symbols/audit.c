#include "analyzer/symbols/audit.h"

#include "base/sorted.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "formats/dwarf/inventory.h"
#include "formats/elf/layout.h"
#include "formats/elf/machine.h"
#include "formats/elf/relocations.h"
#include "formats/kernel/btf.h"

enum {
    /* The most padding that -fpatchable-function-entry is taken to put before a function. */
    MAX_PREFIX_LENGTH = 256,
    /* Padding repeats after this many bytes: a NOP has 1, 2 or 4. */
    NOP_PERIOD = 4,
};

/* The kernel gives symbols to the padding and the type hash before a function. */
static bool is_prefix(const struct function *function)
{
    return text_starts_with(function->alias.name, "__pfx_") ||
           text_starts_with(function->alias.name, "__cfi_");
}

static bool is_real_function(const struct function *function)
{
    return function->source != SOURCE_PLT && !function->is_label && !is_prefix(function);
}

static bool collect(void *context, const struct function *function)
{
    if (is_real_function(function))
        VECTOR_PUSH((function_list *)context, *function);
    return true;
}

struct auditor {
    const struct audit_request *request;
    function_list functions, aliases; /* By address. */
    bool *defined;                    /* For each function. */
    struct string_pool names;
};

static void note_name(void *context, const char *name)
{
    string_pool_add_text(&((struct auditor *)context)->names, name);
}

static void note_definition(void *context, struct range code)
{
    struct auditor *auditor = context;
    const function_list *functions = &auditor->functions;
    size_t at = COUNT_BELOW(functions, code.start);
    if (at && functions->items[at - 1].range.end > code.start)
        auditor->defined[at - 1] = true;
    for (; at < functions->count && functions->items[at].range.start < code.end; at++)
        auditor->defined[at] = true;
}

struct alias_facts {
    bool listed, global;
};

/* Names with an id below `listed_ids` are those that DWARF or BTF gave. */
static struct alias_facts check_aliases(struct auditor *auditor, size_t listed_ids,
                                        const struct function *function)
{
    struct alias_facts facts = {0};
    const function_list *aliases = &auditor->aliases;
    for (size_t at = COUNT_BELOW(aliases, function->range.start);
         at < aliases->count && aliases->items[at].range.start == function->range.start; at++) {
        const struct alias *alias = &aliases->items[at].alias;
        facts.listed |= string_pool_add(&auditor->names, alias->name, alias->length) < listed_ids;
        facts.global |= alias->scope != ALIAS_LOCAL;
    }
    return facts;
}

static struct error *check_dwarf(struct auditor *auditor, struct audit *audit)
{
    const struct elf_image *image = function_table_dwarf(auditor->request->table);
    if (!image)
        return error_create(ERROR_NOT_FOUND, "there is no DWARF");
    struct dwarf_inventory_sink sink = {note_definition, note_name, auditor};
    TRY(dwarf_take_inventory(image, &auditor->request->finder, &sink));
    size_t listed_ids = string_pool_size(&auditor->names);
    for (size_t i = 0; i < auditor->functions.count; i++) {
        const struct function *function = &auditor->functions.items[i];
        if (auditor->defined[i])
            continue;
        bool declared = check_aliases(auditor, listed_ids, function).listed;
        function_list *list = declared ? &audit->declared_only : &audit->without_dwarf;
        VECTOR_PUSH(list, *function);
    }
    return NULL;
}

static struct error *open_btf(const struct elf_image *image, struct btf *btf)
{
    struct bytes bytes = elf_image_contents(image, ".BTF");
    return bytes.size ? btf_open(bytes, btf) : error_create(ERROR_NOT_FOUND, "there is no .BTF");
}

static struct error *check_btf(struct auditor *auditor, struct audit *audit)
{
    const struct audit_request *request = auditor->request;
    struct btf btf = {0}, base;
    TRY(open_btf(request->image, &btf));
    bool needs_base = btf_needs_base(&btf);
    if (needs_base && !request->kernel)
        return error_create(ERROR_NOT_FOUND, ".BTF continues the kernel's: name that in --vmlinux");
    if (needs_base)
        TRY(error_prefix(open_btf(request->kernel, &base), "in the kernel"));
    TRY(btf_each_function(&btf, needs_base ? &base : NULL, note_name, auditor));
    size_t listed_ids = string_pool_size(&auditor->names);
    VECTOR_EACH (function, &auditor->functions) {
        struct alias_facts facts = check_aliases(auditor, listed_ids, function);
        if (facts.global && !facts.listed)
            VECTOR_PUSH(&audit->without_btf, *function);
    }
    return NULL;
}

static struct bytes code_in(const struct elf_image *image, struct range range)
{
    AUTO_FREE uint64_t *addresses = elf_section_addresses(image);
    for (size_t i = 0; i < image->section_count; i++)
        if (elf_section_is_code(&image->sections[i]) &&
            range.start - addresses[i] < image->sections[i].size)
            return bytes_slice(image->sections[i].bytes, range.start - addresses[i],
                               range.end - range.start);
    return (struct bytes){0};
}

/* Whether the range holds one instruction, repeated: the NOPs before a function. Any other code
 * without a symbol is an overridden weak function, whose ftrace site is not the next function's. */
static bool is_padding(const struct elf_image *image, struct range range)
{
    if (range.end - range.start > MAX_PREFIX_LENGTH)
        return false;
    struct bytes code = code_in(image, range);
    return code.size && (code.size <= NOP_PERIOD ||
                         memcmp(code.data, code.data + NOP_PERIOD, code.size - NOP_PERIOD) == 0);
}

static struct function owner_of_site(const struct auditor *auditor, uint64_t address)
{
    struct function found;
    bool covered = function_table_find(auditor->request->table, address, &found);
    if (covered && is_real_function(&found))
        return found;
    size_t at = COUNT_BELOW(&auditor->functions, address);
    if (at == auditor->functions.count)
        return (struct function){0};
    struct function next = auditor->functions.items[at];
    bool leads_there =
        (covered && is_prefix(&found) && found.range.end == next.range.start) ||
        is_padding(auditor->request->image, (struct range){address, next.range.start});
    return leads_there ? next : (struct function){0};
}

static void read_sites(const struct auditor *auditor, const struct elf_section *section,
                       struct range part, const char *table, struct audit *audit)
{
    const struct elf_image *image = auditor->request->image;
    size_t count = (part.end - part.start) / image->word_size;
    AUTO_FREE uint64_t *pointers = elf_read_pointers(image, section, part.start, count);
    for (size_t i = 0; pointers && i < count; i++) {
        /* A linker leaves 0 for a function that it dropped, and as padding. */
        if (!pointers[i] && image->type != ET_REL)
            continue;
        uint64_t address = elf_code_address(image, pointers[i]);
        VECTOR_PUSH(&audit->sites,
                    (struct ftrace_site){.address = address,
                                         .table = table,
                                         .function = owner_of_site(auditor, address)});
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct ftrace_site *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->table, b->table);
}

/* The kernel's linker script merges both kinds of table into .init.data, between two symbols. */
static void find_sites(const struct auditor *auditor, struct audit *audit)
{
    static const char *const tables[] = {"__mcount_loc", "__patchable_function_entries"};
    const struct audit_request *request = auditor->request;
    struct range merged;
    bool is_merged =
        request->image->type != ET_REL &&
        function_table_address_of(request->table, "__start_mcount_loc", &merged.start) &&
        function_table_address_of(request->table, "__stop_mcount_loc", &merged.end);
    for (size_t i = 0; i < request->image->section_count; i++) {
        const struct elf_section *section = &request->image->sections[i];
        const char *table = NULL;
        for (size_t kind = 0; kind < COUNT_OF(tables); kind++)
            if (strcmp(section->name, tables[kind]) == 0)
                table = tables[kind];
        if (table)
            read_sites(auditor, section, (struct range){0, section->size}, table, audit);
        else if (is_merged && (section->flags & SHF_ALLOC) &&
                 merged.start - section->address < section->size)
            read_sites(
                auditor, section,
                (struct range){merged.start - section->address, merged.end - section->address},
                tables[0], audit);
    }
    VECTOR_SORT(&audit->sites, compare_sites);
}

static char *take_message(struct error *error)
{
    char *message = error ? mem_strdup(error->message) : NULL;
    error_destroy(error);
    return message;
}

void audit_run(const struct audit_request *request, struct audit *audit)
{
    struct auditor auditor = {.request = request};
    function_table_each(request->table, collect, &auditor.functions);
    function_table_each_alias(request->table, collect, &auditor.aliases);
    auditor.defined = NEW_ARRAY(bool, auditor.functions.count);
    *audit = (struct audit){.function_count = auditor.functions.count};
    audit->dwarf_unchecked = take_message(check_dwarf(&auditor, audit));
    string_pool_free(&auditor.names);
    auditor.names = (struct string_pool){0};
    audit->btf_unchecked = take_message(check_btf(&auditor, audit));
    find_sites(&auditor, audit);
    string_pool_free(&auditor.names);
    free(auditor.defined);
    VECTOR_FREE(&auditor.functions);
    VECTOR_FREE(&auditor.aliases);
}

void audit_free(struct audit *audit)
{
    free(audit->dwarf_unchecked);
    free(audit->btf_unchecked);
    VECTOR_FREE(&audit->declared_only);
    VECTOR_FREE(&audit->without_dwarf);
    VECTOR_FREE(&audit->without_btf);
    VECTOR_FREE(&audit->sites);
}
