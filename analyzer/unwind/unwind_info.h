/* What unwinding knows about one object: its unwind tables and its code, opened on first use.
 * Any thread may ask. Addresses are object addresses. */
#pragma once

#include "analyzer/code/code.h"
#include "analyzer/objects/object.h"
#include "analyzer/unwind/site.h"

struct unwind_info {
    struct object *object;
    struct site_table sites;

    /* Private to binary.c. */
    struct once opened, debug_frame_opened;
    const struct arch *arch;
    const struct elf_image *image;
    struct cfi_table *eh_frame, *debug_frame;
    struct code *code;
    pthread_mutex_t naming_lock;
};

/* The binaries of a run, by their object's index. It belongs to the thread that reads records. */
struct unwind_info_table {
    VECTOR(struct unwind_info *) unwind_infos;
};

struct unwind_info *unwind_info_table_get(struct unwind_info_table *table, struct object *object);
void unwind_info_table_free(struct unwind_info_table *table);

/* Both NULL unless the object's file was found and is for a supported architecture. */
const struct arch *unwind_info_arch(struct unwind_info *info);
struct code *unwind_info_code(struct unwind_info *info);

/* The rule from the first source that has one: a signal trampoline's instructions, CFI, .ARM.exidx,
 * code analysis. With `in_call`, the address is a return address. Sets *function only if that
 * comes for nothing. */
bool unwind_info_rule_at(struct unwind_info *info, uint64_t address, bool in_call,
                         struct unwind_rule *rule, struct range *function);

/* Offers each rule of the function around an address until `accept` returns true. */
bool unwind_info_any_rule(struct unwind_info *info, uint64_t address,
                          bool (*accept)(void *context, const struct unwind_rule *rule),
                          void *context);

/* The function around an address, from unwind tables, symbols or the code itself. */
bool unwind_info_function_at(struct unwind_info *info, uint64_t address, struct range *function);
/* Its instructions from its start up to the address. Empty if they are not known. */
struct bytes unwind_info_code_before(struct unwind_info *info, uint64_t address);
/* Whether the function around an address has one of these names, of which the last is NULL. */
bool unwind_info_function_is(struct unwind_info *info, uint64_t address, const char *const *names);
/* Whether the address is in the function where the binary starts to run. */
bool unwind_info_is_entry(struct unwind_info *info, uint64_t address);
