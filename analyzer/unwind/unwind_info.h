/* What unwinding knows about one object: its rules, its functions, its code, and the sites that
 * samples have hit in it. Any thread may ask. Addresses are object addresses. */
#pragma once

#include "analyzer/unwind/rules/generated_tables.h"
#include "analyzer/unwind/rules/tables.h"
#include "analyzer/unwind/runtimes/runtime.h"
#include "analyzer/unwind/site_table.h"

/* What the recording had shown of a process when its generated code was first seen. */
struct generating_process {
    struct object *program;         /* Or NULL. */
    const struct arch *kernel_arch; /* Or NULL. */
    const struct runtime *runtime;  /* The one whose file it had mapped, or NULL. */
    enum compiled_records records;
};

struct unwind_info {
    struct object *object;
    struct site_table sites;
    struct generating_process process; /* Only for generated code. */

    /* Private to unwind_info.c. */
    struct unwind_tables tables;
    struct generated_tables *generated; /* Only for generated code. */
    pthread_mutex_t naming_lock;
    uint64_t path_hash;
};

/* One for each object of a run, by its index. It belongs to the thread that reads records. */
struct unwind_info_table {
    VECTOR(struct unwind_info *) by_object;
};

struct unwind_info *unwind_info_table_get(struct unwind_info_table *table, struct object *object);
/* Frees the entry, if any, of an object that is being released. */
void unwind_info_table_forget(struct unwind_info_table *table, const struct object *object);
void unwind_info_table_free(struct unwind_info_table *table);

/* Tells generated code which process it belongs to. Call it at each mapping, before a sample can be
 * there. Only the first call counts. */
void unwind_info_set_process(struct unwind_info *info, struct generating_process process);

/* A hash of the object's path and its binary's build id. Unlike the object's index, it does not
 * depend on which inputs were read before. */
uint64_t unwind_info_hash(struct unwind_info *info);

/* The architecture that the object's rules are for. Unlike the next, it also serves generated
 * code. */
const struct arch *unwind_info_rule_arch(struct unwind_info *info);

/* Both NULL unless the object's file was found and is for a supported architecture. */
const struct arch *unwind_info_arch(struct unwind_info *info);
struct code *unwind_info_code(struct unwind_info *info);

/* These two are as in rules/sources.h, and false for an object whose file is missing. The first
 * also sets *function where it learns that on the way. The second is for files only. */
bool unwind_info_rule_at(struct unwind_info *info, uint64_t address, bool in_call,
                         struct unwind_rule *rule, struct range *function);
bool unwind_info_any_rule(struct unwind_info *info, uint64_t address, rule_acceptor *accept,
                          void *context);

/* Whether an FDE covers the address, and says that the frame there has no caller. */
bool unwind_info_cfi_is_outermost(struct unwind_info *info, uint64_t address);

/* The function around an address, from unwind tables, symbols or the code itself. */
bool unwind_info_function_at(struct unwind_info *info, uint64_t address, struct range *function);
/* That function's instructions from its start up to the address. Empty if they are not known. */
struct bytes unwind_info_code_before(struct unwind_info *info, uint64_t address);
/* Whether the function around an address has one of these names, of which the last is NULL. */
bool unwind_info_function_is(struct unwind_info *info, uint64_t address, const char *const *names);
/* The language runtime that the function around an address is a part of. */
struct runtime_code unwind_info_runtime_at(struct unwind_info *info, uint64_t address);
/* Whether the address is in the function at the ELF entry point. */
bool unwind_info_in_entry_point(struct unwind_info *info, uint64_t address);
