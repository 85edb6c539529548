#include "analyzer/code/region_analysis.h"

#include "analyzer/code/sweep.h"
#include "analyzer/code/unreached.h"
#include "analyzer/code/xrefs.h"
#include "base/sorted.h"

enum {
    /* In bytes. The region's map takes up to eight times as much memory. */
    MAX_REGION_SIZE = 4 << 20,
    /* Restarts of one root. Each learns of at least one call that does not return, and mostly of
     * all. */
    MAX_ATTEMPTS = 16,
    /* See is_entry_point(). The label is at most five instructions in. */
    MAX_ENTRY_LABEL_OFFSET = 20,
    FUNCTION_ALIGNMENT = 16, /* At -O2, on the machines that have likely entries. */
    /* A region's budget. glibc takes about half a step for each byte on every machine, and up to
     * 40,000 more for the cold parts that lie together, so only code that defeats the analysis uses
     * it up. A step takes about 90 ns. */
    STEPS_PER_BYTE = 4,
    SPARE_STEPS = 40000,
    /* Of that budget, what may go on entries that are then rejected: SPARE_STEPS, and this many for
     * each step that found a function. Code that keeps no frames on the machine's stack, such as
     * Haskell's, would otherwise be tried at every block. */
    WASTE_PER_USEFUL_STEP = 16,
};

struct region_analysis {
    struct dataflow dataflow;
    uint16_t entry_point_root; /* That of the program's entry point, or 0. */
    bool rejected_an_entry, gave_up;
    int64_t useful_steps, wasted_steps; /* On functions that return, and on rejected entries. */
    VECTOR(bool) is_proven;             /* For each root, whether it is called or seen to return. */
};

/* Marks the targets of direct jumps beforehand, so that few blocks have to be split later. */
static void mark_targets(struct region_map *map)
{
    struct linear_sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, map->text, map->range); sweep_next(&sweep, &instruction);) {
        address_info_at(map, instruction.address)->marks |= MARK_INSTRUCTION;
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            range_contains(map->range, instruction.target))
            address_info_at(map, instruction.target)->marks |= MARK_BLOCK_START;
    }
}

/* Without cross-references, nothing says which callees never return. But compilers pad only before
 * a function or a jump's target, so a call is a function's last if other padding follows it. */
static void mark_calls_before_padding(struct region_map *map)
{
    struct linear_sweep sweep;
    struct instruction instruction;
    uint64_t return_address = 0;
    for (sweep_begin(&sweep, map->text, map->range); sweep_next(&sweep, &instruction);) {
        if (return_address && instruction.is_padding)
            continue;
        if (return_address && instruction.address > return_address &&
            instruction.address % FUNCTION_ALIGNMENT == 0 &&
            !(address_info_at(map, instruction.address)->marks & MARK_BLOCK_START))
            address_info_at(map, return_address)->marks |= MARK_NO_RETURN;
        return_address = instruction.flow == FLOW_CALL ? instruction_end(&instruction) : 0;
        if (!return_address)
            sweep_skip_straight_line(&sweep);
    }
}

/* ld.so's entry point runs on into the label _dl_start_user, which symbol tables list as a function
 * of its own. Both count as the entry point, so that neither is given a caller. */
static bool is_entry_point(const struct machine_code *text, uint64_t address)
{
    return text->entry_point && address - text->entry_point <= MAX_ENTRY_LABEL_OFFSET;
}

/* Analyzes a new root from the given addresses and states, and starts over for as long as that
 * finds more calls that do not return. A function's own entry is given as a jump with no origin.
 * Returns the index of the root's first block. */
static size_t analyze_root(struct dataflow *dataflow, const struct incoming_jump *incoming,
                           size_t count)
{
    size_t first_block = dataflow->blocks.count;
    /* In a gap, the code beside a cold part is the cold parts of other functions, and the code
     * after the entry point is other functions. Neither is attached. */
    bool attaches = incoming->origin ? dataflow->region.has_known_bounds
                                     : !is_entry_point(dataflow->map.text, incoming->target);
    dataflow->root++;
    dataflow->found.covered = (struct range){0};
    dataflow->is_thumb = machine_code_is_thumb(
        dataflow->map.text, (struct range){incoming->target, dataflow->map.range.end});
    for (unsigned attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        dataflow_undo(dataflow, first_block);
        for (size_t i = 0; i < count; i++)
            dataflow_run_from(dataflow, incoming[i].target, &incoming[i].state);
        if (attaches)
            unreached_attach(dataflow);
        if (!dataflow->found.needs_restart)
            return first_block;
    }
    dataflow->found.is_inconsistent = true;
    return first_block;
}

static void drop_root(struct dataflow *dataflow, size_t first_block)
{
    dataflow_undo(dataflow, first_block);
    dataflow->root--;
}

/* Whether the findings of the root just analyzed bear out that a function is entered at `start`.
 * The less is known about the address from outside, the more the code itself must prove. */
static bool is_plausible_entry(const struct region_analysis *analysis, uint64_t start)
{
    const struct dataflow *dataflow = &analysis->dataflow;
    const struct root_findings *found = &dataflow->found;
    struct region region = dataflow->region;
    bool is_first = start == region.range.start;
    if (is_first && region.starts_at_entry)
        return true;
    /* Starting after a function's pushes can balance by chance, but restores nothing. */
    if (!is_first && found->returns && !found->restores)
        return false;
    /* A second entry into a known function, as in assembly, counts only if its first was accepted.
     * It must return, except within the program's entry point: AArch64's _start ends with
     * __wrap_main, which only jumps to main. */
    if (region.has_known_bounds && !is_first)
        return address_info_at(&dataflow->map, region.range.start)->root &&
               !found->calls_without_frame &&
               (found->returns || (found->tail_calls && analysis->entry_point_root));
    /* Another function jumps here, so this may be a cold part, which starts with its parent's
     * frame. */
    if (dataflow->xrefs && xrefs_is_jumped_to(dataflow->xrefs, start))
        return !found->calls_without_frame && (found->returns || found->saves);
    /* A symbol starts here and nothing jumps here, so this is no cold part. */
    if (dataflow->xrefs && region.has_known_bounds)
        return found->returns ||
               (!found->calls_without_frame && (found->saves || !found->jumps_away));
    if (is_first && region.is_from_scan && found->saves && !found->calls_without_frame)
        return true;
    /* A prologue alone will do, unless an unresolved jump may lead here from within a function. */
    bool has_prologue = dataflow->xrefs && found->saves && !dataflow->has_unresolved_jumps;
    return !found->calls_without_frame && (found->returns || found->tail_calls || has_prologue);
}

/* Tries a rejected entry again as the dynamic loader's lazy resolver. That routine saves registers,
 * calls _dl_fixup(), and jumps to the function found with an empty frame. It never returns. */
static bool try_lazy_resolver(struct dataflow *dataflow, struct incoming_jump *entry)
{
    if (!state_enter_lazy_resolver(dataflow->map.text, &entry->state))
        return false;
    size_t first_block = analyze_root(dataflow, entry, 1);
    const struct root_findings *found = &dataflow->found;
    if (found->tail_calls_indirectly && found->saves && !found->returns &&
        !found->calls_without_frame && !found->is_inconsistent)
        return true;
    drop_root(dataflow, first_block);
    return false;
}

/* Analyzes the code at `start` as a function's entry, and keeps the result if it is plausible. */
static void try_entry(struct region_analysis *analysis, uint64_t start)
{
    struct dataflow *dataflow = &analysis->dataflow;
    const struct machine_code *text = dataflow->map.text;
    struct incoming_jump entry = {.target = start};
    state_at_entry(text, start, &entry.state);
    int64_t budget = dataflow->map.budget;
    size_t first_block = analyze_root(dataflow, &entry, 1);
    if (is_entry_point(text, start) && !dataflow->found.returns && dataflow->calls.count) {
        analysis->entry_point_root = dataflow->root;
    } else if (dataflow->found.is_inconsistent || !is_plausible_entry(analysis, start)) {
        bool lacks_frame = dataflow->found.calls_without_frame;
        drop_root(dataflow, first_block);
        bool is_lazy_resolver = lacks_frame && try_lazy_resolver(dataflow, &entry);
        analysis->rejected_an_entry |= !is_lazy_resolver;
        analysis->wasted_steps += budget - dataflow->map.budget;
        return;
    }
    if (dataflow->found.returns)
        analysis->useful_steps += budget - dataflow->map.budget;
    VECTOR_EXTEND_TO(&analysis->is_proven, dataflow->root);
    analysis->is_proven.items[dataflow->root] =
        dataflow->found.returns ||
        (dataflow->region.starts_at_entry && start == dataflow->region.range.start);
}

static bool has_room(const struct region_analysis *analysis)
{
    const struct dataflow *dataflow = &analysis->dataflow;
    return dataflow->root < UINT16_MAX && dataflow->map.budget > 0 &&
           analysis->wasted_steps < SPARE_STEPS + analysis->useful_steps * WASTE_PER_USEFUL_STEP;
}

/* The cold parts of many functions lie back to back, and most end in a call that does not return.
 * So no path may fall through from a call into an address that another region jumps to. */
static void separate_cold_parts(struct dataflow *dataflow)
{
    const struct jump_xref *jumps = dataflow->xrefs->jumps.items;
    struct range range = dataflow->map.range;
    for (size_t i = COUNT_UP_TO(&dataflow->xrefs->jumps, range.end - 1);
         i-- && jumps[i].target >= range.start;) {
        struct address_info *info = address_info_at(&dataflow->map, jumps[i].target);
        if (!info->root)
            info->marks |= MARK_NO_RETURN;
    }
}

/* Makes one root of the jumps from each origin. */
static void try_incoming_jumps(struct region_analysis *analysis, const incoming_jumps *incoming)
{
    struct dataflow *dataflow = &analysis->dataflow;
    if (incoming->count && !dataflow->region.has_known_bounds)
        separate_cold_parts(dataflow);
    for (size_t first = 0, end = 0; first < incoming->count && has_room(analysis); first = end) {
        while (end < incoming->count &&
               incoming->items[end].origin == incoming->items[first].origin)
            end++;
        size_t first_block = analyze_root(dataflow, &incoming->items[first], end - first);
        if (dataflow->found.is_inconsistent)
            drop_root(dataflow, first_block);
    }
}

struct region_analysis *region_analysis_run(const struct machine_code *text, struct region region,
                                            const struct xrefs *xrefs,
                                            const incoming_jumps *incoming)
{
    struct region_analysis *analysis = NEW(struct region_analysis);
    struct dataflow *dataflow = &analysis->dataflow;
    struct range range = region.range;
    uint64_t size = min_u64(range.end - range.start, machine_code_at(text, range.start).size);
    analysis->gave_up = size > MAX_REGION_SIZE;
    if (analysis->gave_up || range.start % text->set->alignment)
        size = 0;
    range.end = range.start + size;
    dataflow->region = region;
    dataflow->xrefs = xrefs;
    dataflow->map = (struct region_map){
        .text = text,
        .range = range,
        .addresses = NEW_ARRAY(struct address_info, size / text->set->alignment + 1),
        .budget = size * STEPS_PER_BYTE + SPARE_STEPS};
    if (!size)
        return analysis;
    mark_targets(&dataflow->map);
    if (region.is_from_scan)
        mark_calls_before_padding(&dataflow->map);
    dataflow->is_thumb = machine_code_is_thumb(text, range);

    /* Roots are tried from the surest to the least sure: a called entry, jumps from parents, a
     * symbol's start, and then each piece of code that is still unreached. */
    if (region.starts_at_entry)
        try_entry(analysis, range.start);
    if (incoming)
        try_incoming_jumps(analysis, incoming);
    /* The loop below would miss a function that begins with what looks like padding. */
    if (region.has_known_bounds && !region.starts_at_entry &&
        !address_info_at(&dataflow->map, range.start)->root)
        try_entry(analysis, range.start);
    uint64_t at = region.has_known_bounds || region.starts_at_entry
                      ? unreached_skip(dataflow, range.start)
                      : range.start;
    while (has_room(analysis) && (at = unreached_find(dataflow, at)) < range.end) {
        try_entry(analysis, at);
        at = unreached_skip(dataflow, at);
    }
    analysis->gave_up = !has_room(analysis);
    return analysis;
}

void region_analysis_destroy(struct region_analysis *analysis)
{
    dataflow_free(&analysis->dataflow);
    VECTOR_FREE(&analysis->is_proven);
    free(analysis);
}

bool region_analysis_rejected_an_entry(const struct region_analysis *analysis)
{
    return analysis->rejected_an_entry;
}

bool region_analysis_gave_up(const struct region_analysis *analysis)
{
    return analysis->gave_up;
}

bool region_analysis_is_sure_of(const struct region_analysis *analysis, uint64_t address)
{
    const struct region_map *map = &analysis->dataflow.map;
    unsigned root = range_contains(map->range, address) ? address_info_at(map, address)->root : 0;
    return root < analysis->is_proven.count && analysis->is_proven.items[root];
}

void region_analysis_replay(struct region_analysis *analysis, const struct block_visitor *visitor,
                            void *context)
{
    struct dataflow *dataflow = &analysis->dataflow;
    struct range range = dataflow->map.range;
    dataflow->map.budget = (range.end - range.start) * STEPS_PER_BYTE + SPARE_STEPS;
    VECTOR_EACH (block, &dataflow->blocks)
        interpret_block(&dataflow->map, block->start, block->is_thumb, &block->state, visitor,
                        context);
}

void region_analysis_each_function(const struct region_analysis *analysis,
                                   void (*found)(void *sink, struct found_function function),
                                   void *sink)
{
    const struct region_map *map = &analysis->dataflow.map;
    unsigned step = map->text->set->alignment, root = 0;
    struct found_function function = {0};
    for (uint64_t at = map->range.start; at < map->range.end; at += step) {
        unsigned here = address_info_at(map, at)->root;
        if (here && here != root) {
            if (root)
                found(sink, function);
            root = here;
            function = (struct found_function){.range = {.start = at},
                                               .is_outermost = root == analysis->entry_point_root};
        }
        if (here)
            function.range.end = at + step;
    }
    if (root)
        found(sink, function);
}
