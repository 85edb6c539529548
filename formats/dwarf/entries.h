/* Reading debugging information entries: their tree, attributes and address ranges. */
#pragma once

#include <dwarf.h>

#include "formats/dwarf/handle.h"

/* A unit that describes code. */
struct dwarf_unit {
    const struct dwarf_handle *handle;
    Dwarf_Die root;
    /* For a split unit, what its ranges count from: only its skeleton knows. Otherwise 0. */
    uint64_t split_base;
};

enum die_step {
    DIE_SKIP, /* Go on with its next sibling. */
    DIE_ENTER,
    DIE_STOP,
};

/* The root's children have depth 0. */
typedef enum die_step die_visitor(void *context, Dwarf_Die *die, size_t depth);

/* Visits a unit's entries in order, reading each at most once. False if they are damaged. */
bool die_walk(struct dwarf_unit *unit, die_visitor *visit, void *context);

/* Calls `found` for each range of an entry's code. False if they are damaged. */
bool die_each_range(const struct dwarf_unit *unit, Dwarf_Die *die,
                    void (*found)(void *context, struct range range), void *context);

/* The entry's own attribute. 0 if it has none. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
/* The entry's own attribute. "" if it has none, and NULL if it cannot be read. */
const char *die_string(const struct dwarf_handle *handle, Dwarf_Die *die, unsigned attribute);
/* The same, for an attribute that had another number before it became standard. */
const char *die_either_string(const struct dwarf_handle *handle, Dwarf_Die *die, unsigned attribute,
                              unsigned older_attribute);

/* Moves to the entry that an attribute refers to. Returns 0, or 1 if there is no such attribute, or
 * -1 if it leads nowhere. */
int die_follow(const struct dwarf_handle *handle, Dwarf_Die *die, unsigned attribute);

/* Says where the damage is. libdw's own message would depend on what the thread read before. */
ERROR_RESULT struct error *dwarf_unit_damage(struct dwarf_unit *unit, const char *part);
