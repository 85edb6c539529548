/* Functions with the cost of each of their instructions: what `reflame annotate` shows.
 *
 * A function is a row of `reflame report`, and its instructions' costs add up to that row's. So a
 * sample that passes through a function several times, by recursion, counts at its innermost frame
 * only.
 *
 * First choose the functions, then have the code of their locations listed, then add the costs. */
#pragma once

#include "render/annotate/frame_costs.h"

struct annotated_instruction {
    uint32_t instruction; /* In the listing. */
    uint32_t object;      /* In the profile. */
    /* Among the instruction's frames, that of the annotated function. Any further in are inlined.
     */
    uint32_t own_frame;
    uint32_t top_callee; /* The function that most samples went on to from here, or NO_ID. */
    struct instruction_cost cost;
    struct cost recursive; /* Samples beneath this call that count at an inner frame instead. */
};

struct annotated_function {
    uint32_t function; /* In the annotation's list. */
    uint32_t event;
    struct instruction_cost cost;
    /* The part of the total that is known to be under the function, but not under which call. It is
     * counted at the first instruction. */
    struct cost unplaced;
    /* Every instruction of the function. Of one that was inlined, those of the copies that lie in
     * sampled functions. They are in the listing's order. */
    VECTOR(struct annotated_instruction) instructions;
};

/* Zeroed is empty. */
struct annotation {
    const struct view *view;
    struct function_list list;
    VECTOR(struct annotated_function) functions; /* By event, then most self cost first. */
    bool *is_wanted;                             /* By location: it is in one of the functions. */
    const struct code_listing *listing;
};

/* Chooses the sampled functions whose names match, or without an expression, the one with the most
 * self cost for each event. Free the annotation even after a failure. */
MUST_USE struct error *annotation_choose(struct annotation *annotation, const struct view *view,
                                         const char *expression);
/* The listing must cover `is_wanted`, and outlive the annotation. */
void annotation_add_costs(struct annotation *annotation, const struct code_listing *listing);
void annotation_free(struct annotation *annotation);

void instruction_cost_add(struct instruction_cost *sum, const struct instruction_cost *cost);

/* Whether every input's addresses are exact. If not, a cost may sit one instruction late. */
bool annotation_is_precise(const struct annotation *annotation);

/* Why a function's instructions could not be read, or NULL. */
const char *annotated_function_problem(const struct annotation *annotation,
                                       const struct annotated_function *function);

static inline const struct listed_instruction *
annotated_code(const struct annotation *annotation, const struct annotated_instruction *row)
{
    return &annotation->listing->instructions.items[row->instruction];
}

/* The innermost frame, which is where in the source the instruction came from. */
static inline const struct listed_frame *annotated_origin(const struct annotation *annotation,
                                                          const struct annotated_instruction *row)
{
    return &annotation->listing->frames.items[annotated_code(annotation, row)->frame];
}
