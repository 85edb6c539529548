#include "analyzer/stitch/call_sites.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/sorted.h"
#include "formats/elf/plt.h"
#include "formats/elf/symbols.h"

enum {
    /* A function with more callers or tail callers than these tells nothing about a stack. */
    MAX_CALL_SITES = 256,
    MAX_ENTRIES = 32,
};

struct exported {
    uint64_t address; /* First, for base/sorted.h. */
    size_t symbol;
};

/* Each table is made when it is first needed. Of most objects only the stubs are, and a C++ library
 * exports many times as many functions as it imports. */
struct linkage {
    const struct elf_image *image; /* NULL if its calls cannot be followed. */
    struct elf_symbols symbols;
    bool has_exports, has_stubs;

    VECTOR(struct exported) exports; /* By address. */
    struct map export_by_name;       /* From a name's hash to an address. */

    plt_stubs stubs;
    struct map name_by_stub; /* From a stub's address to its name's hash. */
    struct map stub_by_name; /* From a name's hash to an index in `stubs`. */
};

void call_sites_free(struct call_sites *sites)
{
    for (size_t i = 0; i < sites->linkages.count; i++) {
        struct linkage *linkage = sites->linkages.entries[i].value.pointer;
        elf_symbols_free(&linkage->symbols);
        VECTOR_FREE(&linkage->exports);
        VECTOR_FREE(&linkage->stubs);
        map_free(&linkage->export_by_name);
        map_free(&linkage->name_by_stub);
        map_free(&linkage->stub_by_name);
        free(linkage);
    }
    map_free(&sites->linkages);
}

uint64_t frame_size_by_rule(const struct arch *arch, const struct unwind_rule *rule)
{
    bool is_fixed = rule_is_known(rule) && rule->cfa.kind == VALUE_REGISTER &&
                    rule->cfa.base == arch->sp_slot && rule->cfa.offset > arch->cfa_above_sp;
    return is_fixed ? rule->cfa.offset - arch->cfa_above_sp : 0;
}

/* CFI gives the CFA from the frame pointer if there is one. Code analysis follows the stack pointer
 * as long as it can. */
uint64_t frame_size_at_call(struct site *call)
{
    const struct arch *arch = unwind_info_rule_arch(call->info);
    struct unwind_rule analyzed;
    uint64_t size = frame_size_by_rule(arch, site_rule(call));
    if (!size && unwind_info_code(call->info) &&
        code_analyze(unwind_info_code(call->info), call->address, true, &analyzed))
        size = frame_size_by_rule(arch, &analyzed);
    return size;
}

static uint64_t name_hash(const struct elf_symbols *symbols, size_t index)
{
    struct elf_symbol_name name = elf_symbol_name(symbols, index);
    return hash_bytes(name.text, name.length);
}

static struct linkage *linkage_of(struct call_sites *sites, struct unwind_info *info)
{
    union map_value *known = map_insert(&sites->linkages, info->object->index);
    if (!known->pointer) {
        struct linkage *linkage = known->pointer = NEW(struct linkage);
        const struct elf_image *image = object_image(info->object);
        if (image && code_has_caller_index(unwind_info_code(info))) {
            linkage->image = image;
            error_destroy(elf_symbols_open(image, SHT_DYNSYM, &linkage->symbols));
        }
    }
    return known->pointer;
}

static struct linkage *exports_of(struct call_sites *sites, struct unwind_info *info)
{
    struct linkage *linkage = linkage_of(sites, info);
    if (linkage->has_exports)
        return linkage;
    linkage->has_exports = true;
    for (size_t i = 0; i < linkage->symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol_at(&linkage->symbols, i);
        if (symbol.type == STT_FUNC && symbol.section != SHN_UNDEF)
            VECTOR_PUSH(&linkage->exports, (struct exported){.address = symbol.value, .symbol = i});
    }
    sort_by_address(linkage->exports.items, linkage->exports.count, sizeof(struct exported));
    return linkage;
}

static const struct linkage *stubs_of(struct call_sites *sites, struct unwind_info *info)
{
    struct linkage *linkage = linkage_of(sites, info);
    if (linkage->has_stubs || !linkage->image)
        return linkage;
    linkage->has_stubs = true;
    plt_read(linkage->image, &linkage->stubs);
    /* With indirect branch tracking a function has two stubs, and calls go to the later one. */
    for (size_t i = 0; i < linkage->stubs.count; i++) {
        const struct plt_stub *stub = &linkage->stubs.items[i];
        if (!stub->symbol)
            continue;
        uint64_t name = name_hash(&linkage->symbols, stub->symbol);
        map_insert(&linkage->stub_by_name, name)->number = i;
        map_insert(&linkage->name_by_stub, stub->range.start)->number = name;
    }
    elf_image_evict(linkage->image, linkage->symbols.entries);
    elf_image_evict(linkage->image, linkage->symbols.strings);
    return linkage;
}

static uint64_t find_export(struct call_sites *sites, struct unwind_info *info, uint64_t name)
{
    struct linkage *linkage = exports_of(sites, info);
    if (!linkage->export_by_name.count)
        VECTOR_EACH (exported, &linkage->exports)
            map_insert(&linkage->export_by_name, name_hash(&linkage->symbols, exported->symbol))
                ->number = exported->address;
    const union map_value *address = map_find(&linkage->export_by_name, name);
    return address ? address->number : 0;
}

uint64_t call_sites_export(struct call_sites *sites, struct unwind_info *info, const char *name)
{
    return find_export(sites, info, hash_bytes(name, strlen(name)));
}

struct site *call_sites_callee(struct call_sites *sites, struct site *call,
                               struct unwind_info *const *objects, size_t object_count)
{
    if (!code_is_stub(unwind_info_code(call->info), call->call_target))
        return site_at(call->info, call->call_target, SITE_FUNCTION);
    const union map_value *name =
        map_find(&stubs_of(sites, call->info)->name_by_stub, call->call_target);
    for (size_t i = 0; name && i < object_count; i++) {
        uint64_t address = find_export(sites, objects[i], name->number);
        if (address)
            return site_at(objects[i], address, SITE_FUNCTION);
    }
    return NULL;
}

/* A function or a stub from which control reaches the callee with no call in between. */
struct entry_point {
    struct unwind_info *info;
    struct range range;
};

struct caller_search {
    struct entry_point entries[MAX_ENTRIES];
    size_t entry_count, first_caller;
    struct unwind_info *info; /* Of the entry whose callers are being listed. */
    site_list *callers;
    bool is_complete;
};

static void add_entry(struct caller_search *search, struct entry_point entry)
{
    for (size_t i = 0; i < search->entry_count; i++)
        if (search->entries[i].info == entry.info &&
            search->entries[i].range.start == entry.range.start)
            return;
    if (search->entry_count < MAX_ENTRIES)
        search->entries[search->entry_count++] = entry;
    else
        search->is_complete = false;
}

static void add_branch(void *sink, uint64_t source, bool is_call)
{
    struct caller_search *search = sink;
    struct entry_point jumper = {.info = search->info};
    if (is_call && search->callers->count - search->first_caller < MAX_CALL_SITES)
        VECTOR_PUSH(search->callers, site_at(search->info, source, SITE_RETURN));
    else if (!is_call && unwind_info_function_at(search->info, source, &jumper.range))
        add_entry(search, jumper);
    else
        search->is_complete = false;
}

static void add_stubs(struct call_sites *sites, struct caller_search *search,
                      struct entry_point entry, struct unwind_info *const *objects, size_t count)
{
    const struct linkage *own = exports_of(sites, entry.info);
    for (size_t at = COUNT_UP_TO(&own->exports, entry.range.start);
         at-- && own->exports.items[at].address == entry.range.start;) {
        uint64_t name = name_hash(&own->symbols, own->exports.items[at].symbol);
        for (size_t i = 0; i < count; i++) {
            const struct linkage *other = stubs_of(sites, objects[i]);
            const union map_value *stub = map_find(&other->stub_by_name, name);
            if (stub)
                add_entry(search,
                          (struct entry_point){.info = objects[i],
                                               .range = other->stubs.items[stub->number].range});
        }
    }
}

bool call_sites_of(struct call_sites *sites, struct site *callee,
                   struct unwind_info *const *objects, size_t object_count, site_list *callers)
{
    struct caller_search search = {
        .entries = {{.info = callee->info}},
        .entry_count = 1,
        .first_caller = callers->count,
        .callers = callers,
        .is_complete = true,
    };
    if (!unwind_info_code(callee->info) ||
        !unwind_info_function_at(callee->info, site_instruction(callee), &search.entries[0].range))
        return false;
    for (size_t i = 0; i < search.entry_count; i++) {
        struct entry_point entry = search.entries[i];
        search.info = entry.info;
        if (code_each_caller(unwind_info_code(entry.info), entry.range, add_branch, &search))
            continue;
        search.is_complete = false;
        add_stubs(sites, &search, entry, objects, object_count);
    }
    return search.is_complete;
}
