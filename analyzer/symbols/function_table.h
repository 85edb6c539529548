/* The functions of one ELF file, from every table that names them. Any thread may use a table.
 *
 * Addresses are ELF virtual addresses. In a relocatable file they are offsets from the start of
 * the loaded kernel module, as formats/elf/layout.h describes.
 *
 * Making a table only sorts addresses. Names are read, and aliases compared, where one is hit. */
#pragma once

#include "analyzer/symbols/function.h"
#include "formats/elf/gopclntab.h"
#include "formats/elf/image.h"

struct function_table;

/* `debug` is the separate debug file. Either image may be NULL; both must outlive the table. It
 * never fails: a damaged table of symbols is left out. */
struct function_table *function_table_create(const struct elf_image *binary,
                                             const struct elf_image *debug);
/* Accepts NULL. */
void function_table_destroy(struct function_table *table);
DEFINE_CLEANUP(struct function_table *, function_table_destroy)

/* What was left out and why, for a warning; or NULL. */
const char *function_table_damage(const struct function_table *table);
/* Whether there is a table of all functions: false for a stripped file. */
bool function_table_is_complete(const struct function_table *table);
/* Whether any symbol is of a static function: false also after `strip --discard-all`. */
bool function_table_has_locals(const struct function_table *table);
/* The image that holds the DWARF, or NULL. */
const struct elf_image *function_table_dwarf(const struct function_table *table);
/* Go's table of functions. It is empty for other programs. */
const struct go_functions *function_table_go(const struct function_table *table);

/* The innermost function that covers the address, under its preferred name. */
bool function_table_find(const struct function_table *table, uint64_t address,
                         struct function *function);

/* Appends all the names of the innermost function that covers the address, labels aside. */
void function_table_aliases(const struct function_table *table, uint64_t address,
                            function_list *aliases);

/* The PLT's header, which calls the dynamic linker's lazy resolver, has no symbol even in a debug
 * file. This gives it, and any stub that is not recognized, its section's name and extent. */
bool function_table_find_plt_section(const struct function_table *table, uint64_t address,
                                     struct function *function);

/* The code that the .eh_frame entry around an address covers. */
bool function_table_unwind_entry(const struct function_table *table, uint64_t address,
                                 struct range *range);

/* Returns false to end the visit. */
typedef bool function_visitor(void *context, const struct function *function);

/* Visits each function under its preferred name, by address; then the stubs. */
void function_table_each(const struct function_table *table, function_visitor *visit,
                         void *context);
/* Reports the range of each function and stub, perhaps more than once. It reads no names where it
 * can do without. */
void function_table_each_range(const struct function_table *table,
                               void (*found)(void *sink, struct range function), void *sink);
/* As function_table_each(), for every name of every function. */
void function_table_each_alias(const struct function_table *table, function_visitor *visit,
                               void *context);

/* The address of the symbol with exactly this name, be it a function, data or a label such as
 * "_text". A global symbol is preferred to a local one, and the default version to others. */
bool function_table_address_of(const struct function_table *table, const char *name,
                               uint64_t *address);
