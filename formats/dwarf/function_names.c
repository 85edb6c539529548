#include "formats/dwarf/function_names.h"

#include "formats/dwarf/qualified_names.h"

void dwarf_namer_free(struct dwarf_namer *namer)
{
    map_free(&namer->names);
    dwarf_parents_free(&namer->parents);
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
        if (dwarf_write_function_name(&name, namer->handle, &namer->parents, &origin,
                                      namer->signatures))
            known->pointer = arena_strdup(namer->arena, writer_text(&name));
    }
    return known->pointer;
}

struct definition_search {
    void (*found)(void *context, Dwarf_Die *function);
    void *context;
};

static enum die_step visit_definition(void *context, Dwarf_Die *die, size_t depth)
{
    (void)depth;
    const struct definition_search *search = context;
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration) &&
        !dwarf_hasattr(die, DW_AT_inline))
        search->found(search->context, die);
    return tag == DW_TAG_namespace || tag == DW_TAG_module ? DIE_ENTER : DIE_SKIP;
}

void dwarf_each_definition(struct dwarf_unit *unit,
                           void (*found)(void *context, Dwarf_Die *function), void *context)
{
    die_walk(unit, visit_definition,
             &(struct definition_search){.found = found, .context = context});
}
