/* Naming an object's addresses from its ELF files. */
#pragma once

#include "analyzer/objects/state.h"
#include "base/writer.h"

struct naming_plan {
    const struct function_table *functions; /* May be NULL. */
    uint64_t slide;                         /* Object address minus ELF address. */
    enum frame_kind kind;
    /* Writes the name of an address that is in no function, and sets its offset and cause. */
    void (*name_otherwise)(void *context, uint64_t address, struct writer *name,
                           struct named_address *named);
    void *context;
};

void name_from_functions(struct object_state *state, const struct naming_request *request,
                         const struct naming_plan *plan);
