#include "analyzer/code/atlas.h"

#include "analyzer/code/parents.h"

enum {
    SMALL_GAP = 512,
    GAP_PROBE_STEP = 8,
    /* Beyond this size, a binary is surveyed only for a region that is a good part of it. */
    QUICKLY_SURVEYED = 16 << 20,
    GOOD_PART = 256,
};

static void destroy_outline(void *outline)
{
    outline_destroy(outline);
}

static void destroy_addresses(void *addresses)
{
    VECTOR_FREE((address_set *)addresses);
    free(addresses);
}

void atlas_init(struct atlas *atlas, const struct machine_code *text)
{
    *atlas = (struct atlas){text, .outlines = memo_with(destroy_outline),
                            .far_targets = memo_with(destroy_addresses)};
}

void atlas_free(struct atlas *atlas)
{
    VECTOR_FREE(&atlas->boundaries);
    survey_free(&atlas->survey);
    memo_free(&atlas->outlines);
    memo_free(&atlas->far_targets);
}

static void add_size(void *sink, struct range range)
{
    *(uint64_t *)sink += range.end - range.start;
}

static const address_set *boundaries_of(struct atlas *atlas)
{
    if (once_begin(&atlas->boundaries_read)) {
        machine_code_boundaries(atlas->text, &atlas->boundaries);
        machine_code_each_range(atlas->text, add_size, &atlas->code_size);
        once_end(&atlas->boundaries_read);
    }
    return &atlas->boundaries;
}

const struct survey *atlas_survey_for(struct atlas *atlas, struct range range)
{
    const address_set *boundaries = boundaries_of(atlas);
    if (atlas->code_size > QUICKLY_SURVEYED &&
        range.end - range.start < atlas->code_size / GOOD_PART)
        return NULL;
    if (once_begin(&atlas->surveyed)) {
        survey_make(atlas->text, boundaries, &atlas->survey);
        once_end(&atlas->surveyed);
    }
    return &atlas->survey;
}

static void clip_to_section(void *sink, struct range section)
{
    struct range *around = sink; /* The address is its start, and its end is 0 until it is found. */
    if (!around->end && range_contains(section, around->start))
        *around = section;
}

/* Where compilers write CFI by default, what lacks it is mostly a little start-up code. Its bounds
 * are found by asking nearby, which spares reading all the tables and all the code. */
static bool find_small_gap(const struct machine_code *text, uint64_t address, struct range *gap)
{
    if (text->set->lacks_cfi_by_default)
        return false;
    struct range function, section = {address};
    machine_code_each_range(text, clip_to_section, &section);
    *gap = section;
    uint64_t near = address & -(uint64_t)GAP_PROBE_STEP;
    for (uint64_t at = near; at > gap->start && near - at <= SMALL_GAP; at -= GAP_PROBE_STEP)
        if (machine_code_function_at(text, at, &function))
            gap->start = function.end;
    for (uint64_t at = near + GAP_PROBE_STEP;
         at < gap->end && at - near <= SMALL_GAP + GAP_PROBE_STEP; at += GAP_PROBE_STEP)
        if (machine_code_function_at(text, at, &function))
            gap->end = function.start;
    return range_contains(*gap, address) && gap->end - gap->start <= SMALL_GAP;
}

static bool is_inside_code(const struct machine_code *text, struct range range)
{
    uint64_t size = machine_code_at(text, range.start).size;
    return size && range.end - range.start <= size;
}

bool atlas_region_at(struct atlas *atlas, uint64_t address, struct region *region)
{
    const struct machine_code *text = atlas->text;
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
    struct range gap = address_set_around(boundaries_of(atlas), address);
    if (!is_inside_code(text, gap))
        return false;
    const struct survey *survey = atlas_survey_for(atlas, gap);
    *region = (struct region){survey ? survey_piece(survey, &atlas->boundaries, address) : gap};
    region->is_surveyed = survey;
    region->is_called = survey && survey_is_called(survey, region->range.start);
    return true;
}

static struct outline *make_outline(struct atlas *atlas, struct region region)
{
    const struct machine_code *text = atlas->text;
    const struct survey *survey = region.is_surveyed ? &atlas->survey : NULL;
    CLEANUP(flow_destroy_cleanup) struct flow *alone = flow_create(text, region, survey, NULL);
    bool needs_survey = !survey && flow_has_gaps(alone);
    if (needs_survey)
        survey = atlas_survey_for(atlas, region.range);
    if (!survey)
        return outline_create(text, alone);

    AUTO_VECTOR seed_list seeds = {0};
    parents_find_seeds(atlas, region.range, alone, &seeds);
    if (!seeds.count && !needs_survey)
        return outline_create(text, alone);
    region.is_called |= survey_is_called(survey, region.range.start);
    CLEANUP(flow_destroy_cleanup) struct flow *flow = flow_create(text, region, survey, &seeds);
    return outline_create(text, flow);
}

const struct outline *atlas_outline_at(struct atlas *atlas, uint64_t address)
{
    struct region region;
    if (!atlas_region_at(atlas, address, &region))
        return NULL;
    return memo_find(&atlas->outlines, region.range)
               ?: memo_keep(&atlas->outlines, region.range, make_outline(atlas, region));
}
