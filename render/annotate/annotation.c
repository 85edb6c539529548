#include "render/annotate/annotation.h"

#include "render/filter/pattern.h"
#include "render/tally.h"

static int compare_functions(const void *a, const void *b, void *context)
{
    const struct annotated_function *first = a, *second = b;
    return COMPARE(first->event, second->event)
               ?: COMPARE(second->cost.self.weight, first->cost.self.weight)
               ?: COMPARE(second->cost.total.weight, first->cost.total.weight)
               ?: strcmp(function_list_name(context, first->function), function_list_name(context, second->function))
               ?: COMPARE(first->function, second->function);
}

static void choose_for_event(struct annotation *annotation, uint32_t event,
                             const struct tally *tallies, struct pattern *pattern)
{
    struct function_list *list = &annotation->list;
    size_t first = annotation->functions.count;
    for (uint32_t id = 0; id < list->functions.count; id++) {
        const struct function_id *function = &list->functions.items[id];
        if (tallies[id].is_used && function->object &&
            (!pattern || pattern_matches(pattern, &list->names, function->bare_name)))
            VECTOR_PUSH(&annotation->functions,
                        (struct annotated_function){
                            .function = id,
                            .event = event,
                            .cost = {.self = tallies[id].self, .total = tallies[id].total}});
    }
    if (annotation->functions.count == first)
        return;
    qsort_r(annotation->functions.items + first, annotation->functions.count - first,
            sizeof *annotation->functions.items, compare_functions, list);
    if (!pattern)
        annotation->functions.count = first + 1;
}

struct error *annotation_choose(struct annotation *annotation, const struct view *view,
                                const char *expression)
{
    const struct profile *profile = view->profile;
    struct function_list *list = &annotation->list;
    *annotation = (struct annotation){.view = view};
    CLEANUP(pattern_destroy_cleanup) struct pattern *pattern = NULL;
    TRY(pattern_create("--function", expression, &pattern));
    function_list_build(list, view, GROUP_BY_FUNCTION);
    AUTO_FREE uint32_t *keys = function_list_by_stack(list, profile);
    AUTO_FREE bool *outermost = find_outermost(&profile->stacks, keys, list->functions.count);
    for (uint32_t event = 0; event < profile->events.count; event++) {
        AUTO_FREE struct tally *tallies =
            tally_by_key(profile, event, keys, list->functions.count, outermost);
        choose_for_event(annotation, event, tallies, pattern);
    }

    AUTO_FREE bool *is_chosen = NEW_ARRAY(bool, list->functions.count);
    VECTOR_EACH (function, &annotation->functions)
        is_chosen[function->function] = true;
    annotation->is_wanted = NEW_ARRAY(bool, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++)
        annotation->is_wanted[id] =
            list->of_location[id] != NO_ID && is_chosen[list->of_location[id]];
    return NULL;
}

void instruction_cost_add(struct instruction_cost *sum, const struct instruction_cost *cost)
{
    add_cost(&sum->self, cost->self);
    add_cost(&sum->inlined, cost->inlined);
    add_cost(&sum->total, cost->total);
}

/* The innermost of an instruction's frames that has this name, or NO_ID. */
static uint32_t frame_named(const struct code_listing *listing, uint32_t instruction,
                            string_id name)
{
    uint32_t frame = listing->instructions.items[instruction].frame;
    while (frame != NO_ID && listing->frames.items[frame].name != name)
        frame = listing->frames.items[frame].caller;
    return frame;
}

/* Adds the function's instructions in the range of the first of its costs. Returns the first cost
 * that lies beyond that range. */
static const struct frame_cost *add_range(const struct annotation *annotation,
                                          struct annotated_function *function,
                                          const struct frame_cost *next,
                                          const struct frame_cost *end)
{
    const struct code_listing *listing = annotation->listing;
    const struct listed_range *range = code_listing_range(listing, next->instruction);
    struct pooled_string text = string_pool_get(
        &annotation->list.names, annotation->list.functions.items[function->function].bare_name);
    string_id name = string_pool_find(&listing->strings, text.text, text.length);
    for (uint32_t i = range->first;
         i < range->first + range->count && (next < end || !range->problem); i++) {
        /* The bare addresses of a whole object are in one range, so go straight to this function's.
         */
        if (range->problem && (i = next->instruction) >= range->first + range->count)
            break;
        const struct listed_instruction *code = &listing->instructions.items[i];
        struct annotated_instruction row = {.instruction = i,
                                            .object = range->object,
                                            .own_frame = frame_named(listing, i, name),
                                            .top_callee = NO_ID};
        if (next < end && next->instruction == i) {
            row.cost = next->cost;
            row.recursive = next->recursive;
            row.top_callee = next->top_callee;
            add_cost(&function->cost.inlined, row.cost.inlined);
            if (i == range->first && code->size && code->role != INSTRUCTION_CALL)
                add_cost(&function->unplaced, next->called);
            next++;
        } else if (row.own_frame == NO_ID) {
            continue;
        }
        if (row.own_frame == NO_ID)
            row.own_frame = code->frame;
        VECTOR_PUSH(&function->instructions, row);
    }
    return next;
}

void annotation_add_costs(struct annotation *annotation, const struct code_listing *listing)
{
    annotation->listing = listing;
    AUTO_VECTOR frame_costs costs = {0};
    uint32_t event = NO_ID;
    VECTOR_EACH (function, &annotation->functions) {
        if (function->event != event) {
            event = function->event;
            frame_costs_find(&costs, annotation->view->profile, &annotation->list, listing, event);
        }
        const struct frame_cost *end, *next = frame_costs_of(&costs, function->function, &end);
        while (next < end)
            next = add_range(annotation, function, next, end);
    }
}

void annotation_free(struct annotation *annotation)
{
    VECTOR_EACH (function, &annotation->functions)
        VECTOR_FREE(&function->instructions);
    VECTOR_FREE(&annotation->functions);
    function_list_free(&annotation->list);
    free(annotation->is_wanted);
}

bool annotation_is_precise(const struct annotation *annotation)
{
    VECTOR_EACH (input, &annotation->view->profile->inputs)
        if (!input->is_precise)
            return false;
    return true;
}

const char *annotated_function_problem(const struct annotation *annotation,
                                       const struct annotated_function *function)
{
    const struct code_listing *listing = annotation->listing;
    VECTOR_EACH (row, &function->instructions)
        if (!annotated_code(annotation, row)->size)
            return code_listing_text(listing,
                                     code_listing_range(listing, row->instruction)->problem);
    return NULL;
}
