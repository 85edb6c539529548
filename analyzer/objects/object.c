#include "analyzer/objects/find.h"
#include "analyzer/objects/jit.h"
#include "analyzer/objects/kernel/kernel.h"
#include "analyzer/symbols/function_table.h"

const char *object_keep_text(struct object_state *state, const char *text)
{
    SCOPED_LOCK(&state->lock);
    return text ? arena_strdup(&state->arena, text) : NULL;
}

void object_possess(struct object_state *state, void (*release)(void *item), void *item)
{
    SCOPED_LOCK(&state->lock);
    VECTOR_PUSH(&state->possessions, (struct possession){release, item});
}

void object_state_free(struct object_state *state)
{
    function_table_destroy(state->functions);
    for (size_t i = state->possessions.count; i > 0; i--)
        state->possessions.items[i - 1].release(state->possessions.items[i - 1].item);
    VECTOR_FREE(&state->possessions);
    VECTOR_FREE(&state->log);
    VECTOR_FREE(&state->steps);
    map_free(&state->split_units);
    arena_free(&state->arena);
    pthread_mutex_destroy(&state->lock);
}

static bool is_user_elf(const struct object *object)
{
    return object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO;
}

const struct elf_image *object_image(struct object *object)
{
    struct object_state *state = state_of(object);
    if (!is_user_elf(object))
        return NULL;
    if (once_begin(&state->binary_sought)) {
        state->binary = find_binary(state);
        once_end(&state->binary_sought);
    }
    return state->binary.image;
}

const struct elf_image *object_debug_image(struct object *object)
{
    struct object_state *state = state_of(object);
    if (!is_user_elf(object))
        return NULL;
    if (once_begin(&state->debug_sought)) {
        object_image(object);
        state->debug = find_debug_file(state);
        once_end(&state->debug_sought);
    }
    return state->debug.image;
}

uint64_t object_bias(struct object *object, uint64_t start, uint64_t length, uint64_t offset)
{
    if (object->kind == OBJECT_SPECIAL)
        return start;
    if (!is_user_elf(object))
        return 0;
    /* Old kernels recorded the vDSO's address as its offset. */
    if (object->kind == OBJECT_VDSO && offset == start)
        offset = 0;
    const struct elf_image *image = object_image(object);
    const struct elf_segment *segment =
        image ? elf_image_mapped_segment(image, offset, length) : NULL;
    uint64_t address = offset;
    if (segment)
        address = offset - segment->offset + segment->address;
    else if (image)
        elf_image_address_of_offset(image, offset, &address);
    return start - address;
}

uint64_t object_address_at(struct object *object, uint64_t runtime_address, uint64_t time)
{
    return object->kind == OBJECT_JIT ? jit_address_at(state_of(object), runtime_address, time)
                                      : runtime_address;
}

const struct function_table *object_functions(struct object_state *state)
{
    if (once_begin(&state->functions_read)) {
        object_debug_image(&state->object);
        if (state->binary.image || state->debug.image)
            state->functions = function_table_create(state->binary.image, state->debug.image);
        once_end(&state->functions_read);
    }
    return state->functions;
}

bool object_function_at(struct object *object, uint64_t address, struct range *range)
{
    struct object_state *state = state_of(object);
    if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
        return kernel_function_at(state, address, range);
    if (object->kind == OBJECT_JIT)
        return jit_function_at(state, address, range);
    if (object->kind == OBJECT_KERNEL_SYMBOL) {
        *range = (struct range){state->mapping.start,
                                add_saturating(state->mapping.start, state->mapping.length)};
        return range_contains(*range, address);
    }
    struct function function;
    if (!object_image(object) || !function_table_find(object_functions(state), address, &function))
        return false;
    *range = function.range;
    return true;
}

struct visit {
    void (*found)(void *sink, struct range function);
    void *sink;
};

static bool report_range(void *context, const struct function *function)
{
    const struct visit *visit = context;
    visit->found(visit->sink, function->range);
    return true;
}

void object_each_function(struct object *object, void (*found)(void *sink, struct range function),
                          void *sink)
{
    if (object_image(object))
        function_table_each(object_functions(state_of(object)), report_range,
                            &(struct visit){found, sink});
}

void object_prefetch(struct object *object)
{
    if (is_user_elf(object))
        object_functions(state_of(object));
    else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
        kernel_prefetch(state_of(object));
}

void object_warn_of_last_step(struct object_state *state, const char *option)
{
    SCOPED_LOCK(&state->lock);
    const struct search_step *step = &VECTOR_LAST(&state->log).step;
    report(options_of(state)->reporter, REPORT_WARNING, "%s %s is not used: %s", option,
           step->place, step->reason);
}

enum cause object_absence_cause(struct object_state *state)
{
    enum cause cause = CAUSE_OBJECT_MISSING;
    SCOPED_LOCK(&state->lock);
    VECTOR_EACH (entry, &state->log) {
        if (entry->step.goal != GOAL_BINARY || entry->is_guess)
            continue;
        if (entry->step.outcome == SEARCH_CHANGED)
            return CAUSE_BUILD_ID_UNRECORDED;
        if (entry->step.outcome == SEARCH_OTHER_BUILD)
            cause = CAUSE_BUILD_ID_MISMATCH;
    }
    return cause;
}

static enum cause cause_of(struct object_state *state)
{
    switch (state->object.kind) {
    case OBJECT_FILE:
    case OBJECT_VDSO:
        if (!once_is_done(&state->binary_sought))
            return CAUSE_NONE;
        if (!state->binary.image)
            return object_absence_cause(state);
        if (state->lacks_debug_info)
            return CAUSE_DEBUG_INFO_MISSING;
        return state->unverified && !state->is_in_sysroot ? CAUSE_BUILD_ID_UNRECORDED : CAUSE_NONE;
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        return kernel_cause(state);
    case OBJECT_JIT:
        return jit_cause(state);
    default:
        return CAUSE_NONE;
    }
}

struct object_status object_status(struct object *object)
{
    struct object_state *state = state_of(object);
    struct object_status status = {cause_of(state), state->binary.place, state->debug.place};
    state->steps.count = 0;
    for (enum search_goal goal = 0; goal < GOAL_COUNT; goal++) {
        VECTOR_EACH (entry, &state->log) {
            if (entry->step.goal != goal)
                continue;
            VECTOR_PUSH(&state->steps, entry->step);
            if (!status.found_at && goal >= GOAL_KALLSYMS && entry->step.outcome == SEARCH_USED)
                status.found_at = entry->step.place;
        }
    }
    status.is_unverified = state->unverified && state->binary.image;
    status.steps = state->steps.items;
    status.step_count = state->steps.count;
    return status;
}
