/* A site is one address in one object, with everything that was worked out about it. Sites are
 * interned and shared by all processes, so the work is done once and a frame is one pointer.
 *
 * This is their container. site.h fills them in, and is what other code includes. */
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
    NO_FUNCTION = (1 << 27) - 1 /* The largest function_offset. */
};

struct site {
    uint64_t address;
    _Atomic(const struct unwind_rule *) rule; /* Use site_rule(). */
    uint8_t role;                             /* enum site_role */
    _Atomic uint32_t code;                    /* The collector sets it: see site_code(). */
    /* These hold once site_rule() has been called; the three about calls only for SITE_RETURN. */
    uint32_t function;             /* A hash of the object and of the function's start. */
    uint32_t function_offset : 27; /* Of site_instruction(), or NO_FUNCTION. */
    uint32_t call : 4;             /* enum call_kind */
    /* The kernel or a runtime wrote this return address on the stack, and no call precedes it: a
     * signal trampoline, or the stub under a coroutine's first frame. */
    uint32_t is_synthetic : 1;
    uint64_t call_target;
    struct unwind_info *info;
};

/* A hash table with open addressing, at most half full. Readers take no lock, so a table that was
 * outgrown stays in the arena for threads that are still probing it. A reader that misses looks
 * again under the lock. */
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

static inline size_t site_hash(uint64_t address)
{
    return address * 0x9e3779b97f4a7c15 >> 32;
}

/* Gives the site, or NULL and the free slot where it belongs. */
static inline struct site *site_probe(struct site_slots *slots, uint64_t address,
                                      enum site_role role, size_t *slot)
{
    for (size_t at = site_hash(address);; at++) {
        *slot = at & slots->mask;
        struct site *site = atomic_load_explicit(&slots->sites[*slot], memory_order_acquire);
        if (!site || (site->address == address && site->role == role))
            return site;
    }
}

/* NULL if the site is not there, or another thread added it only a moment ago. */
static inline struct site *site_table_find(struct site_table *table, uint64_t address,
                                           enum site_role role)
{
    struct site_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    size_t slot;
    return LIKELY(slots) ? site_probe(slots, address, role, &slot) : NULL;
}

/* For prefetching. NULL if the table is empty. */
static inline _Atomic(struct site *) *site_table_first_probe(struct site_table *table,
                                                             uint64_t address)
{
    struct site_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    return slots ? &slots->sites[site_hash(address) & slots->mask] : NULL;
}

/* Finds the site, or adds it unresolved with `info` as its owner. */
struct site *site_table_insert(struct site_table *table, struct unwind_info *info, uint64_t address,
                               enum site_role role);

/* The table's own copy of a rule. Hold the table's lock. A large binary has only a few thousand
 * distinct rules, so sharing them keeps them in the processor's cache. */
const struct unwind_rule *site_table_intern_rule(struct site_table *table,
                                                 const struct unwind_rule *rule, uint64_t hash);
