/* The stacks that another program's flame graph shows, from its rectangles and their titles. */
#pragma once

#include "formats/text/text.h"

struct drawn_place {
    double left, right, y;
    double tolerance; /* How far rounding may have moved an edge beyond its caller's. */
};

struct drawn_frame {
    struct drawn_place place;
    string_id title;
    uint64_t total, callees; /* As the titles give them. */
    uint64_t unweighed;      /* The part of `callees` that has no weight yet. */
    uint64_t weight, self;   /* As they go into the profile. */
    struct drawn_frame *caller;
    stack_id stack;
    bool is_placed;
};

/* Zeroed is empty. */
struct drawing {
    struct string_pool titles;
    VECTOR(struct drawn_frame) frames;
};

/* The title is such as "main (1,234 samples, 56.78%)". */
void drawing_add(struct drawing *drawing, const char *title, struct drawn_place place);
void drawing_free(struct drawing *drawing);

/* The cost of the frames that were too thin to draw stays with their callers. */
MUST_USE struct error *drawing_read(struct drawing *drawing, const char *input_name,
                                    const struct text_options *options, struct profile *profile);
