/* Gives listed instructions their frames, and the names of their targets. An object is asked about
 * all its addresses at once, so that each unit of its debug information is read once. */
#pragma once

#include "analyzer/options.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/code_listing.h"

struct position_query {
    uint64_t address; /* An object address. */
    uint32_t instruction;
    bool is_target; /* The address is where the instruction goes, and not its own. */
};

typedef VECTOR(struct position_query) position_queries;

/* Answers the queries, which it reorders. `frame_index` interns the listing's frames. */
void find_positions(struct code_listing *listing, struct id_index *frame_index,
                    struct unwind_info *info, const struct analyzer_options *options,
                    position_queries *queries);
