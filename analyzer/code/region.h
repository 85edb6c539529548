/* A region is the unit of analysis: a stretch of code that is analyzed as a whole. */
#pragma once

#include "base/common.h"

struct region {
    struct range range;
    /* A symbol or an unwind entry gives it as one function. Otherwise it is a gap between those,
     * and may hold several functions. */
    bool is_function;
    /* Its start is known to be a function's entry. A symbol alone does not show that, since cold
     * parts (foo.cold) have symbols too. */
    bool is_called;
    bool is_from_xrefs; /* It was cut out of a gap at the call targets that the xrefs list. */
    bool is_from_scan;  /* It was cut out of a gap at likely entries (entry_scan.h). */
};
