/* The codes are sorted by start. Each stretch of them is a tree whose root is its middle. */
#include "formats/jit/code_map.h"

void code_map_add(struct code_map *map, uint64_t start, uint64_t size, uint64_t time,
                  struct bytes name)
{
    struct jit_code code = {{start, add_saturating(start, size)}, time, name, map->codes.count};
    if (map->codes.count < UINT32_MAX)
        VECTOR_PUSH(&map->codes, code);
}

void code_map_note_bad_entry(struct code_map *map, uint64_t place)
{
    if (!map->bad_entries++)
        map->first_bad_entry = place;
}

static int compare_codes(const void *left, const void *right)
{
    const struct jit_code *a = left, *b = right;
    return a->range.start != b->range.start ? COMPARE(a->range.start, b->range.start)
                                            : COMPARE(a->order, b->order);
}

static uint64_t set_reach(struct jit_code *codes, size_t count)
{
    if (!count)
        return 0;
    struct jit_code *root = &codes[count / 2];
    uint64_t below = max_u64(set_reach(codes, count / 2), set_reach(root + 1, (count - 1) / 2));
    return root->reach = max_u64(root->range.end, below);
}

void code_map_finish(struct code_map *map)
{
    VECTOR_SORT(&map->codes, compare_codes);
    set_reach(map->codes.items, map->codes.count);
    for (size_t i = 1; i < map->codes.count; i++)
        map->has_overlaps |= map->codes.items[i].range.start < map->codes.items[i - 1].range.end;
}

void code_map_free(struct code_map *map)
{
    VECTOR_FREE(&map->codes);
    *map = (struct code_map){0};
}

static void find_latest(const struct jit_code *codes, size_t count, uint64_t address, uint64_t time,
                        const struct jit_code **latest)
{
    if (!count || codes[count / 2].reach <= address)
        return;
    const struct jit_code *root = &codes[count / 2];
    if (range_contains(root->range, address) && root->time <= time &&
        (!*latest || root->order > (*latest)->order))
        *latest = root;
    find_latest(codes, count / 2, address, time, latest);
    if (root->range.start <= address)
        find_latest(root + 1, (count - 1) / 2, address, time, latest);
}

const struct jit_code *code_map_find(const struct code_map *map, uint64_t address, uint64_t time)
{
    const struct jit_code *latest = NULL;
    find_latest(map->codes.items, map->codes.count, address, time, &latest);
    return latest;
}
