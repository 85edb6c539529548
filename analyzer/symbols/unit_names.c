#include "analyzer/symbols/unit_names.h"

#include "base/text.h"
#include "formats/dwarf/units.h"
#include "formats/names/demangle.h"

void unit_names_free(struct unit_names *names)
{
    map_free(&names->definitions);
    map_free(&names->copies);
    map_free(&names->inlined);
}

static const char *symbol_name_of(const struct dwarf_declaration *declared)
{
    return *declared->linkage_name ? declared->linkage_name : declared->name;
}

/* Without the suffix of a clone, such as ".isra.0". */
static uint64_t hash_of_symbol(const char *name, size_t length)
{
    const char *dot = memchr(name, '.', length);
    return hash_bytes(name, dot && dot > name ? (size_t)(dot - name) : length);
}

static uint64_t hash_of_declaration(const struct dwarf_declaration *declared)
{
    return hash_of_symbol(symbol_name_of(declared), strlen(symbol_name_of(declared)));
}

static void note_first_address(void *context, struct range range)
{
    uint64_t *address = context;
    *address = *address ? *address : range.start;
}

static void note_definition(void *context, Dwarf_Die *function)
{
    struct unit_names *names = context;
    struct dwarf_declaration declared;
    if (!dwarf_declaration_of(names->unit->handle, function, &declared))
        return;
    map_insert(&names->definitions, hash_of_declaration(&declared));
    if (!*declared.linkage_name)
        die_each_range(names->unit, function, note_first_address,
                       &map_insert(&names->copies, (uintptr_t)declared.die.addr)->number);
}

static void read_definitions(struct unit_names *names)
{
    if (!names->has_read_definitions)
        dwarf_each_definition(names->unit, note_definition, names);
    names->has_read_definitions = true;
}

/* Counts the names that the mangled symbols in a list are shown as: 0, 1, or 2 for several. The
 * first of them goes to `shown`. */
static int count_demangled(const function_list *aliases, bool signatures, struct writer *shown)
{
    CLEANUP(writer_free) struct writer other = {0};
    VECTOR_EACH (function, aliases) {
        other.size = 0;
        write_if_mangled(shown->size ? &other : shown, function->alias.name, function->alias.length,
                         signatures);
        if (other.size && strcmp(writer_text(&other), writer_text(shown)) != 0)
            return 2;
    }
    return shown->size > 0;
}

static const char *name_of_copy(struct unit_names *names, Dwarf_Die *call)
{
    struct dwarf_declaration declared;
    if (!dwarf_declaration_of(names->unit->handle, call, &declared) || *declared.linkage_name ||
        !dwarf_language_is_cpp(dwarf_language_of(&declared.die)))
        return NULL;
    read_definitions(names);
    const union map_value *address = map_find(&names->copies, (uintptr_t)declared.die.addr);
    if (!address || !address->number)
        return NULL;
    AUTO_VECTOR function_list aliases = {0};
    function_table_aliases(names->symbols, address->number, &aliases);
    CLEANUP(writer_free) struct writer shown = {0};
    if (count_demangled(&aliases, names->namer->signatures, &shown) != 1)
        return NULL;
    return arena_strdup(names->namer->arena, writer_text(&shown));
}

const char *unit_inlined_name(struct unit_names *names, Dwarf_Die *call)
{
    Dwarf_Die origin = *call;
    if (die_follow(names->unit->handle, &origin, DW_AT_abstract_origin) < 0)
        return NULL;
    union map_value *known = map_insert(&names->inlined, (uintptr_t)origin.addr);
    if (!known->pointer)
        known->pointer = (void *)name_of_copy(names, call);
    if (!known->pointer)
        known->pointer = (void *)dwarf_function_name(names->namer, call);
    return known->pointer;
}

struct c_scan {
    const struct dwarf_handle *handle;
    struct map *names;
};

static void note_c_definition(void *context, Dwarf_Die *function)
{
    const struct c_scan *scan = context;
    struct dwarf_declaration declared;
    if (dwarf_declaration_of(scan->handle, function, &declared))
        map_insert(scan->names, hash_of_declaration(&declared));
}

static struct error *scan_if_c(void *context, struct dwarf_unit *unit)
{
    if (dwarf_language_is_c(die_number(&unit->root, DW_AT_language)))
        dwarf_each_definition(unit, note_c_definition, context);
    return NULL;
}

/* Only C's units are read: in a large C++ program the others would take many seconds. */
static bool is_defined_in_c(struct unit_names *names, uint64_t hash)
{
    struct c_definitions *all = names->c_definitions;
    if (once_begin(&all->filled)) {
        struct c_scan scan = {.handle = names->main_handle, .names = &all->names};
        error_destroy(dwarf_each_unit(scan.handle, scan_if_c, &scan));
        once_end(&all->filled);
    }
    return map_find(&all->names, hash);
}

/* GNU ld folds nothing. The others leave their mark. */
static bool linker_may_fold(const struct elf_image *image)
{
    struct bytes comment = elf_image_contents(image, ".comment");
    return elf_image_section(image, ".note.gnu.gold-version") ||
           (comment.size && (memmem(comment.data, comment.size, "LLD", strlen("LLD")) ||
                             memmem(comment.data, comment.size, "mold", strlen("mold"))));
}

/* An alias that a programmer made has no definition of its own, and is not a second mangled
 * name. */
static bool is_another_function(struct unit_names *names, const struct function *preferred,
                                const function_list *aliases)
{
    CLEANUP(writer_free) struct writer shown = {0};
    int mangled = count_demangled(aliases, names->namer->signatures, &shown);
    bool all_cpp = true;
    VECTOR_EACH (function, aliases)
        all_cpp &= text_starts_with(function->alias.name, "_Z");
    if (all_cpp && mangled == 1)
        return false; /* The variants of a constructor or destructor. */
    uint64_t hash = hash_of_symbol(preferred->alias.name, preferred->alias.length);
    read_definitions(names);
    if (map_find(&names->definitions, hash) || mangled > 1)
        return true;
    return linker_may_fold(function_table_dwarf(names->symbols)) &&
           (mangled || is_defined_in_c(names, hash));
}

const char *unit_folded_name(struct unit_names *names, Dwarf_Die *function, uint64_t address)
{
    AUTO_VECTOR function_list aliases = {0};
    function_table_aliases(names->symbols, address, &aliases);
    struct function preferred;
    struct dwarf_declaration declared;
    /* The GNU assembler describes each alias as a function of its own. */
    if (aliases.count < 2 || dwarf_language_of(function) == DW_LANG_Mips_Assembler ||
        !function_table_find(names->symbols, address, &preferred) ||
        !dwarf_declaration_of(names->unit->handle, function, &declared))
        return NULL;
    uint64_t own = hash_of_declaration(&declared);
    uint64_t chosen = hash_of_symbol(preferred.alias.name, preferred.alias.length);
    bool has_other = false;
    VECTOR_EACH (other, &aliases)
        has_other |= hash_of_symbol(other->alias.name, other->alias.length) != chosen;
    if (own == chosen || !has_other || !is_another_function(names, &preferred, &aliases))
        return NULL;
    const char *name = dwarf_function_name(names->namer, function);
    return name && *name ? name : NULL;
}
