#include "analyzer/code/regions.h"

enum {
    /* In bytes. Start-up code (crt1.o and its neighbours) fits. Probing a larger gap would cost
     * more than reading the tables. */
    MAX_SMALL_GAP = 512,
    /* Functions with CFI are seldom shorter than this many bytes, so probes do not pass over them.
     */
    GAP_PROBE_STEP = 8,
    /* A sweep of this many bytes takes about a tenth of a second. More code than that is swept only
     * for the sake of a range that is at least one part in SWEEP_SHARE of it. */
    MAX_CHEAP_SWEEP = 16 << 20,
    SWEEP_SHARE = 256,
};

void regions_free(struct regions *regions)
{
    VECTOR_FREE(&regions->boundaries);
    xrefs_free(&regions->xrefs);
}

static void add_size(void *sink, struct range range)
{
    *(uint64_t *)sink += range.end - range.start;
}

static const address_set *boundaries_of(struct regions *regions)
{
    if (once_begin(&regions->boundaries_read)) {
        machine_code_boundaries(regions->text, &regions->boundaries);
        machine_code_each_range(regions->text, add_size, &regions->code_size);
        once_end(&regions->boundaries_read);
    }
    return &regions->boundaries;
}

const struct xrefs *regions_xrefs_for(struct regions *regions, struct range range)
{
    const address_set *boundaries = boundaries_of(regions);
    if (regions->code_size > MAX_CHEAP_SWEEP &&
        range.end - range.start < regions->code_size / SWEEP_SHARE)
        return NULL;
    if (once_begin(&regions->xrefs_built)) {
        xrefs_build(regions->text, boundaries, &regions->xrefs);
        once_end(&regions->xrefs_built);
    }
    return &regions->xrefs;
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
 * are found by looking up nearby addresses, which spares reading all the tables and all the code.
 */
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

bool regions_find(struct regions *regions, uint64_t address, struct region *region)
{
    const struct machine_code *text = regions->text;
    *region = (struct region){.is_function = true};
    if (!machine_code_has(text, address))
        return false;
    if (machine_code_stub_at(text, address, &region->range))
        return region->is_called = true;
    if (machine_code_function_at(text, address, &region->range))
        return true;
    *region = (struct region){0};
    if (find_small_gap(text, address, &region->range))
        return true;
    struct range gap = address_set_around(boundaries_of(regions), address);
    if (!is_inside_code(text, gap))
        return false;
    const struct xrefs *xrefs = regions_xrefs_for(regions, gap);
    *region = (struct region){
        .range = xrefs ? xrefs_range_around(xrefs, &regions->boundaries, address) : gap};
    region->is_from_xrefs = xrefs;
    region->is_called = xrefs && xrefs_is_called(xrefs, region->range.start);
    return true;
}
