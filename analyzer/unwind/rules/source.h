/* The interface of a source of unwind rules. sources.c lists them in order.
 *
 * Any thread may call a source. Its answer depends on the query alone, since it is cached for all
 * samples of all processes that run the object. */
#pragma once

#include "analyzer/code/code.h"
#include "analyzer/objects/generated.h"
#include "formats/dwarf/cfi.h"

struct go_functions;

/* An address, with what its object offers there. tables.c and generated_tables.c fill it in. */
struct rule_query {
    const struct arch *arch;
    const struct elf_image *image;              /* NULL for generated code. */
    const struct generated_function *generated; /* NULL for a file. */
    const struct go_functions
        *go_functions; /* NULL where there is an FDE, and for other languages. */
    struct code *code; /* NULL where the instructions are not known. */
    uint64_t address;  /* The ELF virtual address, or for generated code the runtime address. */
    /* The address is a return address, and the rule wanted is the one in force during that call.
     * Otherwise the instruction at the address is about to run. */
    bool in_call;
    const struct cfi_entry *fde; /* The FDE that covers the instruction, or NULL. */
};

/* Takes a rule, and returns true to end the search. */
typedef bool rule_acceptor(void *context, const struct unwind_rule *rule);

enum source_answer {
    SOURCE_PASSES,  /* It does not describe this function, so the next source is asked. */
    SOURCE_REFUSED, /* It offered all its rules, and none was accepted. */
    SOURCE_ACCEPTED,
};

struct rule_source {
    /* Sets the rule, with its method and trust. False passes the query on to the next source. */
    bool (*find)(const struct rule_query *query, struct unwind_rule *rule);
    /* Optional: offers rules that cover each frame size of the function around the address, perhaps
     * some twice. Skid repair and stitching need that where they know the function but not the
     * instruction. */
    enum source_answer (*offer_all)(const struct rule_query *query, rule_acceptor *accept,
                                    void *context);
};

static inline uint64_t query_instruction(const struct rule_query *query)
{
    return instruction_address(query->address, query->in_call);
}
