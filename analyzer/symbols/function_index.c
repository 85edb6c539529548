#include "analyzer/symbols/function_index.h"

#include "base/hash.h"
#include "base/sorted.h"

size_t function_index_group_end(const function_index *index, size_t first)
{
    size_t end = first + 1;
    while (end < index->count && index->items[end].range.start == index->items[first].range.start)
        end++;
    return end;
}

static void bound_unsized(function_index *index)
{
    uint64_t covered_to = 0;
    for (size_t first = 0, end; first < index->count; first = end) {
        end = function_index_group_end(index, first);
        uint64_t next = end < index->count ? index->items[end].range.start : UINT64_MAX;
        uint64_t sized_end = 0;
        for (size_t i = first; i < end; i++)
            if (!index->items[i].unsized)
                sized_end = max_u64(sized_end, index->items[i].range.end);
        for (size_t i = first; i < end; i++) {
            struct function_entry *entry = &index->items[i];
            if (!entry->unsized)
                continue;
            entry->unsized = !sized_end;
            entry->range.end = sized_end                         ? sized_end
                               : entry->range.start < covered_to ? entry->range.start
                                                                 : min_u64(entry->range.end, next);
        }
        covered_to = max_u64(covered_to, sized_end);
    }
}

static void link_outer(function_index *index)
{
    for (size_t i = 0; i < index->count; i++) {
        uint32_t outer = i ? i - 1 : NO_ID;
        while (outer != NO_ID && index->items[outer].range.end <= index->items[i].range.end)
            outer = index->items[outer].outer;
        index->items[i].outer = outer;
    }
}

void function_index_finish(function_index *index)
{
    if (!index->count)
        return;
    sort_by_address(index->items, index->count, sizeof *index->items);
    bound_unsized(index);
    link_outer(index);
}

uint32_t function_index_find(const function_index *index, uint64_t address)
{
    size_t begun = COUNT_UP_TO(index, address);
    uint32_t at = begun ? begun - 1 : NO_ID;
    while (at != NO_ID && index->items[at].range.end <= address)
        at = index->items[at].outer;
    while (at != NO_ID && at && index->items[at - 1].range.start == index->items[at].range.start)
        at--;
    return at;
}
