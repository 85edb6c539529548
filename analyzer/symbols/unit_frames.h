/* The frames that one unit of DWARF gives its addresses. Private to the resolver. */
#pragma once

#include "analyzer/symbols/resolution.h"
#include "analyzer/symbols/unit_names.h"
#include "formats/dwarf/targets.h"

/* What one thread reads units with. */
struct unit_reader {
    const struct resolver_options *options;
    const struct function_table *symbols;
    struct c_definitions *c_definitions;
    struct dwarf_handle *handle;
    struct dwarf_namer namer;
    struct arena arena; /* For frames and their strings. */
};

struct unit_job {
    uint64_t root; /* The offset of the unit's first DIE. */
    struct dwarf_targets targets;
    struct resolved_address **results;  /* For each address. They start with the symbol's frame. */
    const struct elf_image *split_file; /* Set if the unit is a skeleton, and the rest was found. */
    const char *split_name;
    struct error *damage;
    bool lacks_names; /* The name of an inlined function could not be read. */
};

/* An address gets all its inlined frames or none. One that lost something has its `problem` set to
 * UNIT_PROBLEM, and the job then says why. */
void unit_job_run(struct unit_job *job, struct unit_reader *reader);

#define UNIT_PROBLEM (NO_ID - 1)
