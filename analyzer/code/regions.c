#include "analyzer/code/regions.h"

#include "analyzer/code/entry_scan.h"

enum {
    /* In bytes. Start-up code (crt1.o and its neighbours) fits. Probing a larger gap would cost
     * more than reading the tables. */
    MAX_SMALL_GAP = 512,
    /* Functions with CFI are seldom shorter than this many bytes, so probes do not pass over
     * them. */
    GAP_PROBE_STEP = 8,
    /* The bytes of code that may be swept for cross-references, at about 200 MB a second. Where
     * likely entries can stand in for call targets, a sweep must be quick to be worth it. */
    MAX_QUICK_SWEEP = 4 << 20,
    MAX_CHEAP_SWEEP = 16 << 20,
    /* More code than that is swept only for the sake of a range that is at least one part in
     * SWEEP_SHARE of it, and never more than MAX_SWEEP. */
    SWEEP_SHARE = 256,
    MAX_SWEEP = 64 << 20,
    /* In bytes. Compiled C and C++ has a call target every few kilobytes. A longer stretch without
     * one is scanned for likely entries, or where that cannot be done, analyzed up to a limit. */
    MAX_UNSCANNED_GAP = 64 << 10,
    MAX_GAP_REGION = 1 << 20,
};

static void add_size(void *sink, struct range range)
{
    *(uint64_t *)sink += range.end - range.start;
}

void regions_init(struct regions *regions, const struct machine_code *text)
{
    *regions = (struct regions){.text = text, .scanned_chunks = entry_scan_memo()};
    machine_code_each_range(text, add_size, &regions->code_size);
}

void regions_free(struct regions *regions)
{
    VECTOR_FREE(&regions->boundaries);
    xrefs_sweep_free(&regions->sweep);
    memo_free(&regions->scanned_chunks);
}

static const address_set *boundaries_of(struct regions *regions)
{
    if (once_begin(&regions->boundaries_read)) {
        machine_code_boundaries(regions->text, &regions->boundaries);
        once_end(&regions->boundaries_read);
    }
    return &regions->boundaries;
}

const struct xrefs *regions_xrefs_for(struct regions *regions, struct range range)
{
    if (regions->code_size > MAX_SWEEP ||
        (regions->code_size > MAX_CHEAP_SWEEP &&
         range.end - range.start < regions->code_size / SWEEP_SHARE))
        return NULL;
    return xrefs_of(&regions->sweep, regions->text, boundaries_of(regions));
}

struct section_search {
    uint64_t address;
    struct range section; /* Empty until it is found. */
};

static void test_section(void *sink, struct range section)
{
    struct section_search *search = sink;
    if (!search->section.end && range_contains(section, search->address))
        search->section = section;
}

/* Where compilers write CFI by default, what lacks it is mostly a little start-up code. Its bounds
 * are found by looking up nearby addresses, which spares reading all the tables and all the
 * code. */
static bool find_small_gap(const struct machine_code *text, uint64_t address, struct range *gap)
{
    if (text->set->lacks_cfi_by_default)
        return false;
    struct section_search search = {.address = address};
    machine_code_each_range(text, test_section, &search);
    *gap = search.section;
    struct range function;
    uint64_t near = address & -(uint64_t)GAP_PROBE_STEP;
    for (uint64_t at = near; at > gap->start && near - at <= MAX_SMALL_GAP; at -= GAP_PROBE_STEP)
        if (machine_code_function_at(text, at, &function))
            gap->start = function.end;
    for (uint64_t at = near + GAP_PROBE_STEP;
         at < gap->end && at - near <= MAX_SMALL_GAP + GAP_PROBE_STEP; at += GAP_PROBE_STEP)
        if (machine_code_function_at(text, at, &function))
            gap->end = function.start;
    return range_contains(*gap, address) && gap->end - gap->start <= MAX_SMALL_GAP;
}

static bool is_inside_code(const struct machine_code *text, struct range range)
{
    uint64_t size = machine_code_at(text, range.start).size;
    return size && range.end - range.start <= size;
}

/* Once the boundaries have been read, they show at once that probing would find no small gap. */
static bool is_known_large_gap(struct regions *regions, uint64_t address)
{
    if (!once_is_done(&regions->boundaries_read))
        return false;
    struct range gap = address_set_around(&regions->boundaries, address);
    return gap.end - gap.start > MAX_SMALL_GAP;
}

static bool cut_from_gap(struct regions *regions, uint64_t address, struct region *region)
{
    const struct machine_code *text = regions->text;
    struct range range = address_set_around(boundaries_of(regions), address);
    if (!is_inside_code(text, range))
        return false;
    bool can_scan = text->set->is_likely_entry;
    const struct xrefs *xrefs =
        can_scan && regions->code_size > MAX_QUICK_SWEEP ? NULL : regions_xrefs_for(regions, range);
    if (xrefs)
        range = xrefs_range_around(xrefs, &regions->boundaries, address);
    bool scans = can_scan && (!xrefs || range.end - range.start > MAX_UNSCANNED_GAP);
    if (scans && !entry_scan_around(text, &regions->scanned_chunks, address, &range))
        return false;
    *region = (struct region){
        .range = range,
        .starts_at_entry = xrefs && xrefs_is_called(xrefs, range.start),
        .is_from_xrefs = xrefs,
        .is_from_scan = scans,
    };
    return range.end - range.start <= MAX_GAP_REGION;
}

bool regions_find(struct regions *regions, uint64_t address, struct region *region)
{
    const struct machine_code *text = regions->text;
    *region = (struct region){.has_known_bounds = true};
    if (!machine_code_has(text, address))
        return false;
    if (machine_code_stub_at(text, address, &region->range))
        return region->starts_at_entry = true;
    if (machine_code_function_at(text, address, &region->range))
        return true;
    *region = (struct region){0};
    return (!is_known_large_gap(regions, address) &&
            find_small_gap(text, address, &region->range)) ||
           cut_from_gap(regions, address, region);
}
