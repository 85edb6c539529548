#include "analyzer/code/entry_scan.h"

enum {
    /* In bytes. A larger chunk reads more code that nobody asked about; a smaller one takes more
     * lookups to cross a long function. */
    CHUNK_SIZE = 2048,
    /* How far from an address the ends of its function may be. Few functions are that long: among
     * them are the loops of interpreters, at 40 to 60 KB. */
    MAX_DISTANCE = 64 << 10,
    /* Without likely entries, code is cut once in each window of this size, after its first return.
     * A cut may fall within a function and lose its rules, so they are few. */
    WINDOW_SIZE = 32 << 10,
};

/* The likely entries of a chunk, as offsets in rising order. */
struct chunk_entries {
    unsigned count;
    uint16_t offsets[];
};

struct memo entry_scan_memo(void)
{
    return memo_with(free);
}

bool entry_scan_at(const struct machine_code *text, uint64_t address)
{
    struct bytes code = machine_code_at(text, address - ENTRY_CONTEXT);
    return text->set->is_likely_entry && address % text->set->entry_alignment == 0 &&
           code.size >= 2 * ENTRY_CONTEXT && text->set->is_likely_entry(code.data + ENTRY_CONTEXT);
}

static struct chunk_entries *scan_chunk(const struct machine_code *text, uint64_t start)
{
    uint16_t offsets[CHUNK_SIZE];
    unsigned count = 0;
    struct bytes code = machine_code_at(text, start - ENTRY_CONTEXT);
    bool is_whole = code.size >= CHUNK_SIZE + 2 * ENTRY_CONTEXT;
    for (unsigned at = 0; at < CHUNK_SIZE; at += text->set->entry_alignment)
        if (is_whole ? text->set->is_likely_entry(code.data + ENTRY_CONTEXT + at)
                     : entry_scan_at(text, start + at))
            offsets[count++] = at;
    struct chunk_entries *entries = mem_alloc(sizeof *entries + count * sizeof *offsets, 1);
    entries->count = count;
    memcpy(entries->offsets, offsets, count * sizeof *offsets);
    return entries;
}

/* Moves the ends of the range in to the chunk's entries that are nearest to the address. */
static void narrow_by_chunk(const struct machine_code *text, struct memo *chunks, uint64_t start,
                            uint64_t address, struct range *range)
{
    struct range key = {start, start};
    const struct chunk_entries *entries =
        memo_find(chunks, key) ?: memo_keep(chunks, key, scan_chunk(text, start));
    for (unsigned i = 0; i < entries->count; i++) {
        uint64_t entry = start + entries->offsets[i];
        if (entry <= address)
            range->start = max_u64(range->start, entry);
        else
            range->end = min_u64(range->end, entry);
    }
}

static bool narrow_to_entries(const struct machine_code *text, struct memo *chunks,
                              uint64_t address, struct range *range)
{
    uint64_t own = address & -(uint64_t)CHUNK_SIZE;
    narrow_by_chunk(text, chunks, own, address, range);
    for (uint64_t scanned = own; scanned > range->start; scanned -= CHUNK_SIZE) {
        if (own - scanned >= MAX_DISTANCE)
            return false;
        narrow_by_chunk(text, chunks, scanned - CHUNK_SIZE, address, range);
    }
    for (uint64_t distance = CHUNK_SIZE; distance < range->end - own; distance += CHUNK_SIZE) {
        if (distance > MAX_DISTANCE)
            return false;
        narrow_by_chunk(text, chunks, own + distance, address, range);
    }
    return true;
}

/* Where the window that starts at `window` is cut, or 0. */
static uint64_t cut_in_window(const struct machine_code *text, struct memo *chunks, uint64_t window)
{
    struct range key = {window, window + WINDOW_SIZE};
    uint64_t *cut = memo_find(chunks, key);
    if (cut)
        return *cut;
    cut = NEW(uint64_t);
    struct bytes code = machine_code_at(text, window - ENTRY_CONTEXT);
    for (unsigned at = 0; !*cut && at < WINDOW_SIZE && at + 2 * ENTRY_CONTEXT <= code.size;
         at += text->set->entry_alignment)
        if (text->set->follows_return(code.data + ENTRY_CONTEXT + at))
            *cut = window + at;
    return *(uint64_t *)memo_keep(chunks, key, cut);
}

static bool narrow_to_cuts(const struct machine_code *text, struct memo *chunks, uint64_t address,
                           struct range *range)
{
    uint64_t own = address & -(uint64_t)WINDOW_SIZE;
    for (int i = -1; i <= 1; i++) {
        uint64_t cut = cut_in_window(text, chunks, own + (int64_t)i * WINDOW_SIZE);
        if (cut > address)
            range->end = min_u64(range->end, cut);
        else
            range->start = max_u64(range->start, cut);
    }
    return range->end - range->start <= 2 * MAX_DISTANCE;
}

bool entry_scan_around(const struct machine_code *text, struct memo *chunks, uint64_t address,
                       struct range *range)
{
    return narrow_to_entries(text, chunks, address, range) ||
           narrow_to_cuts(text, chunks, address, range);
}
