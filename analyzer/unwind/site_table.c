#include "analyzer/unwind/site_table.h"

enum {
    FIRST_SLOTS = 64, /* Most libraries of a process are hit in a few places only. */
};

void site_table_init(struct site_table *table)
{
    *table = (struct site_table){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void site_table_free(struct site_table *table)
{
    VECTOR_FREE(&table->rules);
    id_index_free(&table->rule_index);
    arena_free(&table->arena);
}

static struct site_slots *grow(struct site_table *table, struct site_slots *old)
{
    size_t count = old ? 4 * (old->mask + 1) : FIRST_SLOTS;
    struct site_slots *slots =
        arena_alloc(&table->arena, sizeof *slots + count * sizeof *slots->sites);
    slots->mask = count - 1;
    for (size_t i = 0, slot; old && i <= old->mask; i++) {
        struct site *site = atomic_load_explicit(&old->sites[i], memory_order_relaxed);
        if (site && !site_probe(slots, site->address, site->role, &slot))
            atomic_store_explicit(&slots->sites[slot], site, memory_order_relaxed);
    }
    atomic_store_explicit(&table->slots, slots, memory_order_release);
    return slots;
}

struct site *site_table_insert(struct site_table *table, struct unwind_info *info, uint64_t address,
                               enum site_role role)
{
    SCOPED_LOCK(&table->lock);
    struct site_slots *slots = atomic_load_explicit(&table->slots, memory_order_relaxed);
    if (!slots || table->count > slots->mask / 2)
        slots = grow(table, slots);
    size_t slot;
    struct site *site = site_probe(slots, address, role, &slot);
    if (site)
        return site;
    site = ARENA_NEW(&table->arena, struct site);
    site->address = address;
    site->info = info;
    site->role = role;
    table->count++;
    atomic_store_explicit(&slots->sites[slot], site, memory_order_release);
    return site;
}

struct rule_key {
    const struct site_table *table;
    const struct unwind_rule *rule;
};

static bool rule_matches(const void *key, uint32_t id)
{
    const struct rule_key *wanted = key;
    const struct unwind_rule *held = wanted->table->rules.items[id];
    return held->count == wanted->rule->count && memcmp(held, wanted->rule, rule_size(held)) == 0;
}

const struct unwind_rule *site_table_intern_rule(struct site_table *table,
                                                 const struct unwind_rule *rule, uint64_t hash)
{
    uint32_t id =
        id_index_intern(&table->rule_index, hash, rule_matches,
                        &(struct rule_key){.table = table, .rule = rule}, table->rules.count);
    if (id == table->rules.count)
        VECTOR_PUSH(&table->rules, arena_copy(&table->arena, rule, rule_size(rule)));
    return table->rules.items[id];
}
