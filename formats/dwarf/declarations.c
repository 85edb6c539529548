#include "formats/dwarf/declarations.h"

#include "base/text.h"

/* Compilers stay far below both. They end the cycles of a damaged file. */
enum {
    MAX_REFERENCES = 16,
    MAX_SCOPES = 64, /* Around one declaration. */
};

void dwarf_parents_free(struct dwarf_parents *parents)
{
    map_free(&parents->lists);
    VECTOR_FREE(&parents->entries);
}

bool dwarf_declaration_of(const struct dwarf_handle *handle, Dwarf_Die *die,
                          struct dwarf_declaration *declaration)
{
    *declaration = (struct dwarf_declaration){.name = "", .linkage_name = "", .die = *die};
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

static uint64_t list_parents(struct dwarf_parents *parents, Dwarf_Die *scope)
{
    union map_value *known = map_find(&parents->lists, (uintptr_t)scope->addr);
    if (known)
        return known->number;
    uint64_t first = parents->entries.count;
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); !status; status = dwarf_siblingof(&child, &child))
        if (dwarf_haschildren(&child) > 0)
            VECTOR_PUSH(&parents->entries, child);
    uint64_t list = first << 32 | (parents->entries.count - first);
    map_insert(&parents->lists, (uintptr_t)scope->addr)->number = list;
    return list;
}

/* Moves to the scope's child that has the entry inside it. Entries are stored in order. */
static bool descend_towards(struct dwarf_parents *parents, Dwarf_Die *scope, const Dwarf_Die *die)
{
    uint64_t list = list_parents(parents, scope);
    size_t first = list >> 32, low = first, high = first + (uint32_t)list;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (parents->entries.items[middle].addr <= die->addr)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == first || parents->entries.items[low - 1].addr == die->addr)
        return false;
    Dwarf_Die *child = &parents->entries.items[low - 1], next;
    if (dwarf_siblingof(child, &next) < 0 || (next.addr && next.addr <= die->addr))
        return false;
    *scope = *child;
    return true;
}

bool dwarf_tag_is_type(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_interface_type;
}

bool dwarf_enclosing_scope(struct dwarf_parents *parents, Dwarf_Die *die, Dwarf_Die *scope)
{
    bool found = false;
    if (!dwarf_diecu(die, scope, NULL, NULL)) {
        *scope = *die;
        return false;
    }
    Dwarf_Die at = *scope;
    for (int depth = 0; depth < MAX_SCOPES && descend_towards(parents, &at, die); depth++) {
        int tag = dwarf_tag(&at);
        if (dwarf_tag_is_type(tag) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram) {
            *scope = at;
            found = true;
        }
    }
    return found;
}

/* GCC describes a closure as a structure without a name, whose constructors and destructor are
 * named after "<lambda>". Where those are left out, only its call operator tells. */
static bool is_closure(const struct dwarf_handle *handle, Dwarf_Die *type)
{
    if (dwarf_tag(type) != DW_TAG_structure_type || dwarf_hasattr(type, DW_AT_name))
        return false;
    Dwarf_Die member;
    for (int status = dwarf_child(type, &member); !status;
         status = dwarf_siblingof(&member, &member)) {
        const char *name = die_string(handle, &member, DW_AT_name);
        if (name && (text_starts_with(name, "operator()") || text_starts_with(name, "~<lambda>")))
            return true;
    }
    return false;
}

static bool is_declared_before(Dwarf_Die *a, Dwarf_Die *b)
{
    int order = COMPARE(die_number(a, DW_AT_decl_line), die_number(b, DW_AT_decl_line));
    if (!order)
        order = COMPARE(die_number(a, DW_AT_decl_column), die_number(b, DW_AT_decl_column));
    return order ? order < 0 : a->addr < b->addr;
}

static unsigned count_closures_before(struct dwarf_parents *parents,
                                      const struct dwarf_handle *handle, Dwarf_Die *scope,
                                      Dwarf_Die *type, int levels_left)
{
    uint64_t list = list_parents(parents, scope);
    unsigned count = 0;
    for (size_t i = 0; levels_left && i < (uint32_t)list; i++) {
        Dwarf_Die child = parents->entries.items[(list >> 32) + i];
        if (dwarf_tag(&child) == DW_TAG_lexical_block)
            count += count_closures_before(parents, handle, &child, type, levels_left - 1);
        else
            count += is_closure(handle, &child) && is_declared_before(&child, type);
    }
    return count;
}

unsigned dwarf_lambda_number(struct dwarf_parents *parents, const struct dwarf_handle *handle,
                             Dwarf_Die *type)
{
    if (!is_closure(handle, type))
        return 0;
    Dwarf_Die scope;
    dwarf_enclosing_scope(parents, type, &scope);
    return 1 + count_closures_before(parents, handle, &scope, type, MAX_SCOPES);
}

uint64_t dwarf_language_of(Dwarf_Die *die)
{
    Dwarf_Die root;
    return dwarf_diecu(die, &root, NULL, NULL) ? die_number(&root, DW_AT_language) : 0;
}

bool dwarf_language_is_c(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

bool dwarf_language_is_cpp(uint64_t language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}
