/* The index is a segment tree. The functions' starts and ends cut the addresses into intervals,
 * which are the leaves: interval i is node i + count, and node n is the parent of 2n and 2n + 1.
 * A function is listed in the few nodes that together make up its range. So the functions over an
 * address are those in the nodes above its leaf, and each node's list is in order of time. */
#include "formats/jit/code_map.h"

#include "base/sorted.h"

bool code_map_add(struct code_map *map, uint64_t start, uint64_t size, uint64_t time,
                  struct bytes name)
{
    if (map->codes.count >= MAX_JIT_CODES)
        return false;
    VECTOR_PUSH(&map->codes, (struct jit_code){.range = {start, add_saturating(start, size)},
                                               .time = time,
                                               .name = name,
                                               .order = map->codes.count});
    return true;
}

void code_map_note_bad_entry(struct code_map *map, uint64_t place)
{
    if (!map->bad_entries++)
        map->first_bad_entry = place;
}

static int compare_times(const void *left, const void *right)
{
    const struct jit_code *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

static void sort_by_time(struct code_map *map)
{
    for (size_t i = 1; i < map->codes.count; i++) {
        if (map->codes.items[i].time < map->codes.items[i - 1].time) {
            VECTOR_SORT(&map->codes, compare_times);
            return;
        }
    }
}

/* Sets the bounds, and gives the leaves of function i's start and end at 2i and 2i + 1. */
static uint32_t *find_bounds(struct code_map *map)
{
    struct bound {
        uint64_t address, index;
    };
    size_t count = 2 * map->codes.count;
    AUTO_FREE struct bound *sorted = NEW_ARRAY(struct bound, count);
    for (size_t i = 0; i < count; i++) {
        struct range range = map->codes.items[i / 2].range;
        sorted[i] = (struct bound){.address = i % 2 ? range.end : range.start, .index = i};
    }
    sort_by_address(sorted, count, sizeof *sorted);
    uint32_t *leaves = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!i || sorted[i].address != sorted[i - 1].address)
            VECTOR_PUSH(&map->bounds, sorted[i].address);
        leaves[sorted[i].index] = map->bounds.count - 1;
    }
    return leaves;
}

/* Advances the end of each node that a function belongs in, and lists it there once there is
 * room. */
static void visit_nodes(struct code_map *map, const uint32_t *leaves, size_t code)
{
    size_t low = map->bounds.count + leaves[2 * code];
    size_t high = map->bounds.count + leaves[2 * code + 1];
    for (unsigned level = 1; low < high; low /= 2, high /= 2, level++) {
        size_t nodes[] = {low % 2 ? low++ : 0, high % 2 ? --high : 0};
        for (size_t i = 0; i < COUNT_OF(nodes); i++) {
            if (nodes[i] && map->node_codes)
                map->node_codes[map->node_ends[nodes[i]]] = code;
            map->node_ends[nodes[i]] += nodes[i] != 0;
        }
        map->levels = max_u64(map->levels, level);
    }
}

void code_map_finish(struct code_map *map)
{
    if (!map->codes.count)
        return;
    sort_by_time(map);
    AUTO_FREE uint32_t *leaves = find_bounds(map);
    size_t node_count = 2 * map->bounds.count;
    map->node_ends = NEW_ARRAY(uint32_t, node_count);
    for (size_t code = 0; code < map->codes.count; code++)
        visit_nodes(map, leaves, code);
    /* Each node's length becomes its start, which the second pass advances to its end. */
    uint32_t total = 0;
    for (size_t node = 0; node < node_count; node++) {
        uint32_t length = map->node_ends[node];
        map->node_ends[node] = total;
        total += length;
    }
    map->node_codes = NEW_ARRAY(uint32_t, (size_t)total + 1);
    for (size_t code = 0; code < map->codes.count; code++)
        visit_nodes(map, leaves, code);
}

void code_map_free(struct code_map *map)
{
    VECTOR_FREE(&map->codes);
    VECTOR_FREE(&map->details);
    VECTOR_FREE(&map->bounds);
    free(map->node_ends);
    free(map->node_codes);
    *map = (struct code_map){0};
}

/* The last function over an address among the first `limit`. */
static const struct jit_code *find_among(const struct code_map *map, uint64_t address, size_t limit)
{
    size_t bounds_below = COUNT_UP_TO(&map->bounds, address), after_best = 0;
    size_t node = bounds_below ? map->bounds.count + bounds_below - 1 : 0;
    for (unsigned level = 0; node && level < map->levels; level++, node /= 2) {
        size_t start = map->node_ends[node - 1], low = start, high = map->node_ends[node];
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (map->node_codes[middle] < limit)
                low = middle + 1;
            else
                high = middle;
        }
        if (low > start)
            after_best = max_u64(after_best, map->node_codes[low - 1] + 1);
    }
    return after_best ? &map->codes.items[after_best - 1] : NULL;
}

const struct jit_code *code_map_find(const struct code_map *map, uint64_t address, uint64_t time)
{
    /* Most addresses are never reused, so the last function is tried first. */
    const struct jit_code *last = find_among(map, address, map->codes.count);
    if (!last || last->time <= time)
        return last;
    size_t low = 0, high = last - map->codes.items;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->codes.items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return find_among(map, address, low);
}

const struct jit_code *code_map_find_before(const struct code_map *map, uint64_t address,
                                            const struct jit_code *later)
{
    return find_among(map, address, later - map->codes.items);
}

const struct jit_details *code_map_details(const struct code_map *map, const struct jit_code *code)
{
    static const struct jit_details none;
    return code->details ? &map->details.items[code->details - 1] : &none;
}
