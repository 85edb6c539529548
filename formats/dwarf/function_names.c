#include "formats/dwarf/function_names.h"

#include "formats/names/demangle.h"

enum {
    MAX_REFERENCES = 16,
    MAX_SCOPES = 64, /* Around one declaration. */
};

void dwarf_namer_free(struct dwarf_namer *namer)
{
    map_free(&namer->names);
    map_free(&namer->lists);
    VECTOR_FREE(&namer->parents);
}

bool dwarf_declaration_of(const struct dwarf_handle *handle, Dwarf_Die *die,
                          struct dwarf_declaration *declaration)
{
    *declaration = (struct dwarf_declaration){"", "", *die};
    Dwarf_Die *at = &declaration->die;
    for (int steps = 0; steps < MAX_REFERENCES; steps++) {
        if (!*declaration->name)
            declaration->name = die_string(handle, at, DW_AT_name);
        if (!*declaration->linkage_name)
            declaration->linkage_name =
                die_either_string(handle, at, DW_AT_linkage_name, DW_AT_MIPS_linkage_name);
        if (!declaration->name || !declaration->linkage_name)
            return false;
        int status = die_follow(handle, at, DW_AT_abstract_origin);
        if (status > 0)
            status = die_follow(handle, at, DW_AT_specification);
        /* A type unit only adds to what is known, and a split unit is read without them. */
        Dwarf_Die type = *at;
        if (status > 0 && die_follow(handle, &type, DW_AT_signature) == 0)
            *at = type;
        else if (status)
            return status > 0;
    }
    return false;
}

static uint64_t list_parents(struct dwarf_namer *namer, Dwarf_Die *scope)
{
    union map_value *known = map_find(&namer->lists, (uintptr_t)scope->addr);
    if (known)
        return known->number;
    uint64_t first = namer->parents.count;
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); !status; status = dwarf_siblingof(&child, &child))
        if (dwarf_haschildren(&child) > 0)
            VECTOR_PUSH(&namer->parents, child);
    uint64_t list = first << 32 | (namer->parents.count - first);
    map_insert(&namer->lists, (uintptr_t)scope->addr)->number = list;
    return list;
}

/* Moves to the scope's child that has the entry inside it. Entries do not point to their parents,
 * but they are stored in order. */
static bool descend_towards(struct dwarf_namer *namer, Dwarf_Die *scope, const Dwarf_Die *die)
{
    uint64_t list = list_parents(namer, scope);
    size_t first = list >> 32, low = first, high = first + (uint32_t)list;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (namer->parents.items[middle].addr <= die->addr)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == first || namer->parents.items[low - 1].addr == die->addr)
        return false;
    Dwarf_Die *child = &namer->parents.items[low - 1], next;
    if (dwarf_siblingof(child, &next) < 0 || (next.addr && next.addr <= die->addr))
        return false;
    *scope = *child;
    return true;
}

static bool is_type(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_interface_type;
}

static bool names_a_scope(int tag)
{
    return is_type(tag) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram;
}

/* The nearest namespace, type or function around an entry. */
static bool find_scope(struct dwarf_namer *namer, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die at;
    bool found = false;
    if (!dwarf_diecu(die, &at, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_SCOPES && descend_towards(namer, &at, die); depth++) {
        if (names_a_scope(dwarf_tag(&at))) {
            *scope = at;
            found = true;
        }
    }
    return found;
}

static uint64_t language_of(Dwarf_Die *die)
{
    Dwarf_Die root;
    return dwarf_diecu(die, &root, NULL, NULL) ? die_number(&root, DW_AT_language) : 0;
}

/* Its symbols, such as __module_MOD_name, are shown as they are, so its inlines must match them. */
static bool is_fortran(uint64_t language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

/* Nothing in C has a scope in its name, and it is the language with the most such functions. */
static bool is_like_c(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Go;
}

static const char *stand_in_name(int tag, const char *member)
{
    if (tag == DW_TAG_namespace)
        return "(anonymous namespace)";
    if (!is_type(tag))
        return "";
    return strncmp(member, "operator()", strlen("operator()")) == 0 ? "{lambda}" : "{unnamed type}";
}

/* `member` is the name that will follow. */
static bool write_qualified(struct dwarf_namer *namer, struct writer *out, Dwarf_Die *die,
                            const char *member, int levels_left)
{
    struct dwarf_declaration declared;
    if (!levels_left || !dwarf_declaration_of(namer->handle, die, &declared))
        return false;
    int tag = dwarf_tag(&declared.die);
    if (!is_type(tag) &&
        write_if_mangled(out, declared.linkage_name, strlen(declared.linkage_name)))
        return true;
    const char *name = *declared.name ? declared.name : stand_in_name(tag, member);
    uint64_t language = language_of(&declared.die);
    if (!*name || (*declared.linkage_name && is_fortran(language))) {
        write_text(out, declared.linkage_name);
        return true;
    }
    Dwarf_Die scope;
    /* A function that is declared directly inside another is not a member of it. */
    if (!is_like_c(language) && find_scope(namer, &declared.die, &scope) &&
        (is_type(tag) || dwarf_tag(&scope) != DW_TAG_subprogram)) {
        if (!write_qualified(namer, out, &scope, name, levels_left - 1))
            return false;
        write_text(out, "::");
    }
    write_text(out, name);
    return true;
}

const char *dwarf_function_name(struct dwarf_namer *namer, Dwarf_Die *die)
{
    /* All the inlined calls of a function share its name. */
    Dwarf_Die origin = *die;
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine &&
        die_follow(namer->handle, &origin, DW_AT_abstract_origin) < 0)
        return NULL;
    union map_value *known = map_insert(&namer->names, (uintptr_t)origin.addr);
    if (!known->pointer) {
        CLEANUP(writer_free) struct writer name = {0};
        if (write_qualified(namer, &name, &origin, "", MAX_SCOPES))
            known->pointer = arena_strdup(namer->arena, writer_text(&name));
    }
    return known->pointer;
}
