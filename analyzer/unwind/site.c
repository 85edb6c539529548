#include "analyzer/unwind/site.h"

#include <string.h>

#include "analyzer/unwind/dump/plain.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    FIRST_SLOTS = 64,
    STUB_PADDING = 4,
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

static __attribute__((noinline)) struct site *insert(struct unwind_info *info, uint64_t address,
                                                     enum site_role role)
{
    struct site_table *table = &info->sites;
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

struct site *site_at(struct unwind_info *info, uint64_t address, enum site_role role)
{
    return site_table_find(&info->sites, address, role) ?: insert(info, address, role);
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

/* A large binary has a few thousand distinct rules, which then stay in the processor's cache. */
static const struct unwind_rule *intern_rule(struct site_table *table,
                                             const struct unwind_rule *rule, uint64_t hash)
{
    uint32_t id = id_index_intern(&table->rule_index, hash, rule_matches,
                                  &(struct rule_key){table, rule}, table->rules.count);
    if (id == table->rules.count)
        VECTOR_PUSH(&table->rules, arena_copy(&table->arena, rule, rule_size(rule)));
    return table->rules.items[id];
}

/* Runtimes start a coroutine with a function's address as the return address. Go adds one
 * instruction, so that tools which subtract one still find that function. */
static bool starts_function(struct unwind_info *info, uint64_t address)
{
    struct range function;
    return unwind_info_function_at(info, address, &function) &&
           address - function.start <= STUB_PADDING;
}

const struct unwind_rule *site_resolve(struct site *site)
{
    struct unwind_info *info = site->info;
    bool in_call = site->role == SITE_RETURN;
    struct code *code = unwind_info_code(info);
    struct call call = {CALL_UNREADABLE};
    if (in_call && code)
        call = code_call_before(code, site->address);
    /* The file is there, and this part of it is not code. */
    if (code && call.kind == CALL_UNREADABLE)
        call.kind = CALL_NONE;

    struct unwind_rule rule;
    struct range function = {0};
    if (site->role == SITE_FUNCTION ||
        !unwind_info_rule_at(info, site->address, in_call, &rule, &function))
        memset(&rule, 0, offsetof(struct unwind_rule, saved));
    bool is_synthetic = in_call && rule.flags & RULE_SIGNAL;
    if (in_call && !is_synthetic && call.kind == CALL_NONE &&
        starts_function(info, site->address)) {
        is_synthetic = true;
        memset(&rule, 0, offsetof(struct unwind_rule, saved));
    }
    uint64_t inside = site->address - (in_call && !is_synthetic);
    if (!range_contains(function, inside) && !unwind_info_function_at(info, inside, &function))
        function = (struct range){site->address};
    if (code)
        rule_note_if_plain(unwind_info_arch(info), &rule);
    uint64_t hash = hash_bytes(&rule, rule_size(&rule));

    SCOPED_LOCK(&info->sites.lock);
    const struct unwind_rule *held = atomic_load_explicit(&site->rule, memory_order_relaxed);
    if (held)
        return held;
    site->function = hash_combine(info->object->index, function.start);
    site->function_offset =
        function.end ? min_u64(inside - function.start, NO_FUNCTION) : NO_FUNCTION;
    site->call = call.kind;
    site->call_target = call.target;
    site->is_synthetic = is_synthetic;
    held = intern_rule(&info->sites, &rule, hash);
    atomic_store_explicit(&site->rule, held, memory_order_release);
    return held;
}
