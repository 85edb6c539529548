#include "analyzer/doctor/diagnosis.h"

#include "analyzer/doctor/advice.h"
#include "analyzer/doctor/advice_runtimes.h"
#include "analyzer/objects/object.h"
#include "analyzer/objects/store.h"

/* A sample counts once for a finding or a function, however many of its frames match. */
struct sample_count {
    uint64_t samples;
    size_t last_entry; /* The last profile entry that was counted, plus one. */
};

struct function_count {
    struct sample_count count;
    uint32_t finding, location;
};

struct finding_tally {
    struct diagnosis *diagnosis;
    const struct profile *profile;
    uint8_t *object_causes; /* What is wrong with each object although its frames have names. */
    struct map finding_index, function_index;
    VECTOR(struct sample_count) counts; /* By finding. */
    VECTOR(struct function_count) functions;
    uint32_t *known_functions; /* By location: an index into `functions` plus one, or 0. */
};

static uint32_t finding_for(struct finding_tally *tally, enum cause cause, uint32_t object)
{
    struct diagnosis *diagnosis = tally->diagnosis;
    if (!cause_is_about_an_object(cause))
        object = NO_ID;
    union map_value *index = map_insert(&tally->finding_index, (uint64_t)cause << 32 | object);
    if (!index->number) {
        struct object *stored = object == NO_ID ? NULL : diagnosis->stored[object];
        VECTOR_PUSH(&diagnosis->findings,
                    (struct finding){.cause = cause, .object = object, .stored = stored});
        VECTOR_PUSH(&tally->counts, (struct sample_count){0});
        index->number = diagnosis->findings.count;
    }
    return index->number - 1;
}

static bool count_once(struct sample_count *count, size_t entry, uint64_t samples)
{
    if (count->last_entry == entry + 1)
        return false;
    *count = (struct sample_count){.samples = count->samples + samples, .last_entry = entry + 1};
    return true;
}

static void count_finding(struct finding_tally *tally, size_t entry_id, uint32_t finding)
{
    const struct profile *profile = tally->profile;
    const struct profile_entry *entry = &profile->entries.items[entry_id];
    if (count_once(&tally->counts.items[finding], entry_id, entry->samples) && entry->stack &&
        profile_leaf(profile, entry->stack)->kind == FRAME_KERNEL)
        tally->diagnosis->findings.items[finding].in_kernel += entry->samples;
}

static uint32_t function_for(struct finding_tally *tally, uint32_t finding, uint32_t location_id)
{
    const struct location *location = &tally->profile->locations.items[location_id];
    uint64_t function = location->kind == FRAME_UNKNOWN ? location->address : location->name;
    union map_value *index = map_insert(&tally->function_index, hash_combine(finding, function));
    if (!index->number) {
        VECTOR_PUSH(&tally->functions,
                    (struct function_count){.finding = finding, .location = location_id});
        index->number = tally->functions.count;
    }
    return index->number - 1;
}

/* A frame that has a cause counts for its own function, and a gap for that of its callee. */
static void count_frame(struct finding_tally *tally, size_t entry_id, uint32_t frame,
                        uint32_t callee)
{
    const struct location *location = &tally->profile->locations.items[frame];
    uint32_t *known = &tally->known_functions[frame], function = *known - 1;
    if (!*known) {
        uint32_t finding = finding_for(tally, location->cause, location->object);
        bool is_gap = location->kind == FRAME_GAP;
        if (is_gap && callee == NO_ID) {
            count_finding(tally, entry_id, finding);
            return;
        }
        function = function_for(tally, finding, is_gap ? callee : frame);
        *known = is_gap ? 0 : function + 1;
    }
    struct function_count *counted = &tally->functions.items[function];
    count_finding(tally, entry_id, counted->finding);
    count_once(&counted->count, entry_id, tally->profile->entries.items[entry_id].samples);
}

static void count_entry(struct finding_tally *tally, size_t entry_id)
{
    const struct profile *profile = tally->profile;
    const struct profile_entry *entry = &profile->entries.items[entry_id];
    if (sample_lacks_call_graph(profile, entry))
        count_finding(tally, entry_id, finding_for(tally, CAUSE_NO_CALL_GRAPH, NO_ID));
    uint32_t callee = NO_ID, last_object = NO_ID;
    for (stack_id stack = entry->stack; stack != EMPTY_STACK;) {
        struct stack_node node = stack_tree_node(&profile->stacks, stack);
        const struct location *location = &profile->locations.items[node.frame];
        bool is_gap = location->kind == FRAME_GAP;
        if (location->cause)
            count_frame(tally, entry_id, node.frame, callee);
        uint32_t object = is_gap ? NO_ID : location->object;
        if (object != last_object && object != NO_ID && tally->object_causes[object])
            count_finding(tally, entry_id,
                          finding_for(tally, tally->object_causes[object], object));
        last_object = object;
        callee = is_gap ? NO_ID : node.frame;
        stack = node.caller;
    }
}

/* The profile knows an object by its path, with the build id of its file if none was recorded. */
static void match_objects(struct finding_tally *tally)
{
    const struct profile *profile = tally->profile;
    struct diagnosis *diagnosis = tally->diagnosis;
    struct object_store *store = diagnosis->input.objects;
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
                tally->object_causes[at - 1] = status.cause;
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

static void fill_findings(struct finding_tally *tally)
{
    struct finding *findings = tally->diagnosis->findings.items;
    for (size_t i = 0; i < tally->counts.count; i++)
        findings[i].samples = tally->counts.items[i].samples;
    VECTOR_SORT(&tally->functions, compare_functions);
    VECTOR_EACH (function, &tally->functions) {
        struct finding *finding = &findings[function->finding];
        if (finding->function_count < MAX_LISTED_FUNCTIONS)
            finding->functions[finding->function_count] = (struct affected_function){
                .location = function->location, .samples = function->count.samples};
        finding->function_count++;
    }
}

static void count_frames(struct diagnosis *diagnosis)
{
    const struct profile *profile = diagnosis->input.profile;
    struct finding_tally tally = {
        .diagnosis = diagnosis,
        .profile = profile,
        .object_causes = NEW_ARRAY(uint8_t, profile->objects.count),
        .known_functions = NEW_ARRAY(uint32_t, profile->locations.count),
    };
    /* clang-tidy cannot tell that a known function means that the list has items. */
    VECTOR_RESERVE(&tally.functions, MAX_LISTED_FUNCTIONS);
    match_objects(&tally);
    for (size_t i = 0; i < profile->entries.count; i++)
        count_entry(&tally, i);
    fill_findings(&tally);
    free(tally.object_causes);
    free(tally.known_functions);
    map_free(&tally.finding_index);
    map_free(&tally.function_index);
    VECTOR_FREE(&tally.counts);
    VECTOR_FREE(&tally.functions);
}

static void add_general(struct diagnosis *diagnosis, enum cause cause, uint64_t samples)
{
    VECTOR_PUSH(&diagnosis->findings,
                (struct finding){.cause = cause, .object = NO_ID, .samples = samples});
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

void diagnose(struct diagnosis *diagnosis, const struct doctor_input *input)
{
    *diagnosis = (struct diagnosis){
        .input = *input,
        .health = health_of(input->profile),
        .stored = NEW_ARRAY(struct object *, input->profile->objects.count),
    };
    count_frames(diagnosis);
    const struct health *health = &diagnosis->health;
    if (health->by_cause[CAUSE_LOST_SAMPLES])
        add_general(diagnosis, CAUSE_LOST_SAMPLES, health->by_cause[CAUSE_LOST_SAMPLES]);
    if (perf_is_damaged(&input->observations->totals.damage))
        add_general(diagnosis, CAUSE_RECORDING_INCOMPLETE, health->samples);
    if (health->is_too_few)
        add_general(diagnosis, CAUSE_TOO_FEW_SAMPLES, health->samples);
    VECTOR_SORT(&diagnosis->findings, compare_findings);
    VECTOR_EACH (finding, &diagnosis->findings)
        advise(diagnosis, finding);
    diagnosis->note = runtime_note(diagnosis);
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
            (finding->object == location->object || !cause_is_about_an_object(finding->cause)))
            return finding;
    return NULL;
}
