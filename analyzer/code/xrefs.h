/* Cross-references, from one linear sweep over all the code. They tell what no function shows about
 * itself: whether anything calls it, and what jumps into it. */
#pragma once

#include "analyzer/code/machine_code.h"
#include "base/parallel.h"

struct jump_xref {
    uint64_t target, source;
};

/* Zeroed is empty. */
struct xrefs {
    address_set called;             /* The targets of direct calls. */
    address_set noreturn_functions; /* The call targets that seem never to return, like abort(). */
    /* Direct jumps that pass over a boundary or a call target to an address that is not called,
     * sorted by target. Most lead into cold parts, or back out of them. */
    VECTOR(struct jump_xref) jumps;
};

/* The sweep on its way. Zeroed is not begun. */
struct xrefs_sweep {
    struct once planned, finished;
    VECTOR(struct swept_part) parts;
    atomic_size_t next_part;
    struct xrefs xrefs;
};

/* The first call takes long in a large object. Idle threads take a share of the work, and so do
 * those that call it meanwhile. `boundaries` are those of machine_code_boundaries(). */
const struct xrefs *xrefs_of(struct xrefs_sweep *sweep, const struct machine_code *text,
                             const address_set *boundaries);
void xrefs_sweep_free(struct xrefs_sweep *sweep);

static inline bool xrefs_is_called(const struct xrefs *xrefs, uint64_t address)
{
    return address_set_has(&xrefs->called, address);
}

bool xrefs_is_jumped_to(const struct xrefs *xrefs, uint64_t address);

/* The stretch around an address, from one boundary or call target to the next. */
struct range xrefs_range_around(const struct xrefs *xrefs, const address_set *boundaries,
                                uint64_t address);
