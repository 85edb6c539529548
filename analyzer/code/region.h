/* A region is the unit of analysis: a stretch of code that is analyzed as a whole. */
#pragma once

#include "base/common.h"

struct region {
    struct range range;
    /* A symbol or an unwind entry gives it as one function, or one cold part. Otherwise it is a gap
     * between those, and may hold several functions. */
    bool has_known_bounds;
    /* Its start is known to be a function's entry: a call's target, or a PLT stub. A symbol alone
     * does not show that, since cold parts (foo.cold) have symbols too. */
    bool starts_at_entry;
    bool is_from_xrefs; /* It was cut out of a gap at the call targets that the xrefs list. */
    bool is_from_scan;  /* It was cut out of a gap at likely entries (entry_scan.h). */
};
