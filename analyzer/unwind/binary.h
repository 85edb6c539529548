/* What unwinding knows about one object: its unwind tables and its code, opened on first use.
 * Any thread may ask. Addresses are object addresses. */
#pragma once

#include "analyzer/code/code.h"
#include "analyzer/objects/object.h"
#include "analyzer/unwind/site.h"

struct binary {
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
struct binary_table {
    VECTOR(struct binary *) binaries;
};

struct binary *binary_table_get(struct binary_table *table, struct object *object);
void binary_table_free(struct binary_table *table);

/* Both NULL unless the object's file was found and is for a supported architecture. */
const struct arch *binary_arch(struct binary *binary);
struct code *binary_code(struct binary *binary);

/* The rule from the first source that has one: a signal trampoline's instructions, CFI, .ARM.exidx,
 * code analysis. With `in_call`, the address is a return address. Sets *function only if that
 * comes for nothing. */
bool binary_rule_at(struct binary *binary, uint64_t address, bool in_call, struct unwind_rule *rule,
                    struct range *function);

/* Offers each rule of the function around an address until `accept` returns true. */
bool binary_any_rule(struct binary *binary, uint64_t address,
                     bool (*accept)(void *context, const struct unwind_rule *rule), void *context);

/* The function around an address, from unwind tables, symbols or the code itself. */
bool binary_function_at(struct binary *binary, uint64_t address, struct range *function);
/* Its instructions from its start up to the address. Empty if they are not known. */
struct bytes binary_code_before(struct binary *binary, uint64_t address);
/* Whether the function around an address has one of these names, of which the last is NULL. */
bool binary_function_is(struct binary *binary, uint64_t address, const char *const *names);
/* Whether the address is in the function where the binary starts to run. */
bool binary_is_entry(struct binary *binary, uint64_t address);
