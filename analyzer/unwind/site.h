/* A site is one address in one object, with everything that was worked out about it. Sites are
 * interned and shared by all processes, so the work is done once and a frame is one pointer.
 * Any thread may get and resolve them. They last as long as their binary. */
#pragma once

#include "analyzer/unwind/rule.h"
#include "base/arena.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/vector.h"

enum site_role {
    SITE_EXACT,    /* The instruction here was about to run. */
    SITE_RETURN,   /* A call returns here. */
    SITE_FUNCTION, /* Somewhere in the function that holds this address. */
};

enum {
    NO_FUNCTION = (1 << 27) - 1
};

struct site {
    uint64_t address;
    _Atomic(const struct unwind_rule *) rule; /* Use site_rule(). */
    uint8_t role;                             /* enum site_role */
    uint32_t number;                          /* Belongs to the collector, on its one thread. */
    /* These hold once site_rule() has been called; the last three for SITE_RETURN. */
    uint32_t function;             /* A hash of the object and of the function's start. */
    uint32_t function_offset : 27; /* Of site_instruction(), or NO_FUNCTION. */
    uint32_t call : 4;             /* enum call_kind */
    uint32_t
        is_synthetic : 1; /* No call returns here: a signal trampoline, or a coroutine's stub. */
    uint64_t call_target;
    struct unwind_info *info;
};

/* Open addressing, at most half full. Readers take no lock, so a table that was outgrown stays in
 * the arena for those still in it; if they miss there, they look again under the lock. */
struct site_slots {
    size_t mask;
    _Atomic(struct site *) sites[];
};

struct site_table {
    _Atomic(struct site_slots *) slots;
    pthread_mutex_t lock; /* Guards the rest, and all writing. */
    size_t count;
    struct arena arena;
    VECTOR(const struct unwind_rule *) rules;
    struct id_index rule_index;
};

void site_table_init(struct site_table *table);
void site_table_free(struct site_table *table);

/* Gives the site, or NULL and the free slot where it belongs. */
static inline struct site *site_probe(struct site_slots *slots, uint64_t address,
                                      enum site_role role, size_t *slot)
{
    for (size_t at = address * 0x9e3779b97f4a7c15 >> 32;; at++) {
        *slot = at & slots->mask;
        struct site *site = atomic_load_explicit(&slots->sites[*slot], memory_order_acquire);
        if (!site || (site->address == address && site->role == role))
            return site;
    }
}

/* NULL if it is not there, or was added only a moment ago. */
static inline struct site *site_table_find(struct site_table *table, uint64_t address,
                                           enum site_role role)
{
    struct site_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    size_t slot;
    return LIKELY(slots) ? site_probe(slots, address, role, &slot) : NULL;
}

struct site *site_at(struct unwind_info *info, uint64_t address, enum site_role role);

const struct unwind_rule *site_resolve(struct site *site);

/* Never NULL. Its method is METHOD_NONE if no source has a rule here. */
static inline const struct unwind_rule *site_rule(struct site *site)
{
    const struct unwind_rule *rule = atomic_load_explicit(&site->rule, memory_order_acquire);
    return LIKELY(rule) ? rule : site_resolve(site);
}

/* Whether a runtime put this address under a thread or a coroutine, as if it were the caller. */
static inline bool site_is_entry_stub(struct site *site)
{
    return site_rule(site)->method == METHOD_NONE && site->is_synthetic;
}

static inline bool site_is_resolved(const struct site *site)
{
    return atomic_load_explicit(&site->rule, memory_order_acquire);
}

/* An address within the instruction that the site stands for. A return address belongs to the
 * call before it, which may lie in another function or on another line. */
static inline uint64_t site_instruction(const struct site *site)
{
    return site->address -
           (site->role == SITE_RETURN && !(site_is_resolved(site) && site->is_synthetic));
}
