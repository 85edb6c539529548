#include "analyzer/doctor/diagnosis.h"

#include "analyzer/doctor/advice.h"
#include "analyzer/objects/object.h"
#include "analyzer/objects/store.h"

/* Samples are counted once for each, however many frames they have there. */
struct count {
    uint64_t samples;
    size_t last_entry; /* Plus one. */
};

struct function_count {
    struct count count;
    uint32_t finding, location;
};

struct census {
    struct diagnosis *diagnosis;
    const struct profile *profile;
    uint8_t *object_causes; /* What is wrong with each object although its frames have names. */
    struct map finding_index, function_index;
    VECTOR(struct count) counts; /* By finding. */
    VECTOR(struct function_count) functions;
};

static bool is_about_an_object(enum cause cause)
{
    switch (cause) {
    case CAUSE_CHAIN_DEPTH_LIMIT:
    case CAUSE_STACK_DUMP_TOO_SMALL:
    case CAUSE_STACK_UNREADABLE:
    case CAUSE_PRECISE_SKID:
    case CAUSE_UNMAPPED_ADDRESS:
    case CAUSE_NO_CALL_GRAPH:
        return false;
    default:
        return true;
    }
}

static uint32_t finding_for(struct census *census, enum cause cause, uint32_t object)
{
    struct diagnosis *diagnosis = census->diagnosis;
    if (!is_about_an_object(cause))
        object = NO_ID;
    union map_value *index = map_insert(&census->finding_index, (uint64_t)cause << 32 | object);
    if (!index->number) {
        struct object *stored = object == NO_ID ? NULL : diagnosis->stored[object];
        VECTOR_PUSH(&diagnosis->findings, (struct finding){cause, object, stored});
        VECTOR_PUSH(&census->counts, (struct count){0});
        index->number = diagnosis->findings.count;
    }
    return index->number - 1;
}

static bool count_once(struct count *count, size_t entry, uint64_t samples)
{
    if (count->last_entry == entry + 1)
        return false;
    *count = (struct count){count->samples + samples, entry + 1};
    return true;
}

static void count_frame(struct census *census, size_t entry_id, enum cause cause, uint32_t object,
                        uint32_t culprit)
{
    const struct profile *profile = census->profile;
    const struct profile_entry *entry = &profile->entries.items[entry_id];
    uint32_t finding = finding_for(census, cause, object);
    if (count_once(&census->counts.items[finding], entry_id, entry->samples) && entry->stack &&
        profile_leaf(profile, entry->stack)->kind == FRAME_KERNEL)
        census->diagnosis->findings.items[finding].in_kernel += entry->samples;
    if (culprit == NO_ID)
        return;
    const struct location *location = &profile->locations.items[culprit];
    uint64_t function = location->kind == FRAME_UNKNOWN ? location->address : location->name;
    union map_value *index = map_insert(&census->function_index, hash_combine(finding, function));
    if (!index->number) {
        VECTOR_PUSH(&census->functions, (struct function_count){{0}, finding, culprit});
        index->number = census->functions.count;
    }
    count_once(&census->functions.items[index->number - 1].count, entry_id, entry->samples);
}

static void count_entry(struct census *census, size_t entry_id)
{
    const struct profile *profile = census->profile;
    const struct profile_entry *entry = &profile->entries.items[entry_id];
    if (sample_lacks_call_graph(profile, entry))
        count_frame(census, entry_id, CAUSE_NO_CALL_GRAPH, NO_ID, NO_ID);
    uint32_t callee = NO_ID;
    for (stack_id stack = entry->stack; stack != EMPTY_STACK;) {
        struct stack_node node = stack_tree_node(&profile->stacks, stack);
        const struct location *location = &profile->locations.items[node.frame];
        bool is_gap = location->kind == FRAME_GAP;
        if (location->cause)
            count_frame(census, entry_id, location->cause, location->object,
                        is_gap ? callee : node.frame);
        if (!is_gap && location->object != NO_ID && census->object_causes[location->object])
            count_frame(census, entry_id, census->object_causes[location->object], location->object,
                        NO_ID);
        callee = is_gap ? NO_ID : node.frame;
        stack = node.caller;
    }
}

/* The profile knows an object by its path, with the build id of its file if none was recorded. */
static void match_objects(struct census *census)
{
    const struct profile *profile = census->profile;
    struct diagnosis *diagnosis = census->diagnosis;
    struct object_store *store = diagnosis->patient.objects;
    struct map first_with_path = {0};
    AUTO_FREE uint32_t *next_with_path = NEW_ARRAY(uint32_t, profile->objects.count);
    for (size_t i = 0; i < profile->objects.count; i++) {
        const char *path = profile_text(profile, profile->objects.items[i].path);
        union map_value *first = map_insert(&first_with_path, hash_bytes(path, strlen(path)));
        next_with_path[i] = first->number;
        first->number = i + 1;
    }
    for (size_t i = 0; i < object_store_count(store); i++) {
        struct object *object = object_store_get(store, i);
        const union map_value *first =
            map_find(&first_with_path, hash_bytes(object->path, strlen(object->path)));
        for (uint32_t at = first ? first->number : 0; at; at = next_with_path[at - 1]) {
            if (object->build_id.size &&
                !build_id_equal(&object->build_id, &profile->objects.items[at - 1].build_id))
                continue;
            struct object_status status = object_status(object);
            if (!diagnosis->stored[at - 1] || (status.cause && status.step_count))
                diagnosis->stored[at - 1] = object;
            if (status.cause == CAUSE_DEBUG_INFO_MISSING ||
                (status.cause == CAUSE_BUILD_ID_UNRECORDED && status.found_at))
                census->object_causes[at - 1] = status.cause;
        }
    }
    map_free(&first_with_path);
}

static int compare_functions(const void *a, const void *b)
{
    const struct function_count *first = a, *second = b;
    return COMPARE(second->count.samples, first->count.samples)
               ?: COMPARE(first->location, second->location);
}

static void fill_findings(struct census *census)
{
    struct finding *findings = census->diagnosis->findings.items;
    for (size_t i = 0; i < census->counts.count; i++)
        findings[i].samples = census->counts.items[i].samples;
    VECTOR_SORT(&census->functions, compare_functions);
    VECTOR_EACH (function, &census->functions) {
        struct finding *finding = &findings[function->finding];
        if (finding->function_count < CULPRITS_NAMED)
            finding->culprits[finding->function_count] =
                (struct culprit){function->location, function->count.samples};
        finding->function_count++;
    }
}

static void count_frames(struct diagnosis *diagnosis)
{
    const struct profile *profile = diagnosis->patient.profile;
    struct census census = {diagnosis, profile, NEW_ARRAY(uint8_t, profile->objects.count)};
    match_objects(&census);
    for (size_t i = 0; i < profile->entries.count; i++)
        count_entry(&census, i);
    fill_findings(&census);
    free(census.object_causes);
    map_free(&census.finding_index);
    map_free(&census.function_index);
    VECTOR_FREE(&census.counts);
    VECTOR_FREE(&census.functions);
}

static void add_general(struct diagnosis *diagnosis, enum cause cause, uint64_t samples)
{
    VECTOR_PUSH(&diagnosis->findings, (struct finding){cause, NO_ID, .samples = samples});
}

/* Among equals, a damaged recording comes first, since it may be behind the others. */
static int compare_findings(const void *a, const void *b)
{
    const struct finding *first = a, *second = b;
    return COMPARE(second->samples, first->samples)
               ?: COMPARE(second->cause == CAUSE_RECORDING_INCOMPLETE,
                          first->cause == CAUSE_RECORDING_INCOMPLETE)
               ?: COMPARE(first->cause, second->cause)
               ?: COMPARE(first->object, second->object);
}

void diagnose(struct diagnosis *diagnosis, const struct patient *patient)
{
    *diagnosis = (struct diagnosis){
        .patient = *patient,
        .health = health_of(patient->profile),
        .stored = NEW_ARRAY(struct object *, patient->profile->objects.count),
    };
    count_frames(diagnosis);
    const struct health *health = &diagnosis->health;
    if (health->by_cause[CAUSE_LOST_SAMPLES])
        add_general(diagnosis, CAUSE_LOST_SAMPLES, health->by_cause[CAUSE_LOST_SAMPLES]);
    if (perf_is_damaged(&patient->examination->totals.damage))
        add_general(diagnosis, CAUSE_RECORDING_INCOMPLETE, health->samples);
    if (health->is_too_few)
        add_general(diagnosis, CAUSE_TOO_FEW_SAMPLES, health->samples);
    VECTOR_SORT(&diagnosis->findings, compare_findings);
    VECTOR_EACH (finding, &diagnosis->findings)
        advise(diagnosis, finding);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    VECTOR_FREE(&diagnosis->findings);
    free(diagnosis->stored);
    arena_free(&diagnosis->arena);
}

const struct finding *diagnosis_finding_of(const struct diagnosis *diagnosis,
                                           const struct location *location)
{
    VECTOR_EACH (finding, &diagnosis->findings)
        if (finding->cause == location->cause &&
            (finding->object == location->object || !is_about_an_object(finding->cause)))
            return finding;
    return NULL;
}
