/* One stack of a tracer's listing, from its lines to an entry of the profile. */
#pragma once

#include "formats/text/count.h"
#include "formats/text/lines.h"
#include "formats/text/script_frames.h"

struct listing_stack {
    struct script_frames frames;
    struct count_sum sum;
    uint32_t input;

    /* The lines of the stack that is being read, innermost first. */
    struct string_pool texts;
    VECTOR(string_id) lines;
    size_t kernel_lines; /* So many of the first are known to be the kernel's. */
    struct profile_thread thread;
    struct writer key;
};

/* Also adds the input to the profile. */
void listing_stack_start(struct listing_stack *stack, const char *input_name,
                         const struct text_options *options, struct profile *profile);
void listing_stack_free(struct listing_stack *stack);

void listing_stack_push(struct listing_stack *stack, struct span line);
void listing_stack_set_thread(struct listing_stack *stack, struct span name, int32_t pid);
/* Whether the line is a frame at which the kernel's stacks end, such as its system call entry. */
bool listing_stack_is_kernel_entry(const struct listing_stack *stack, size_t index);

/* Adds the stack to the profile, and clears it. `lines` gives the place for an error. */
MUST_USE struct error *listing_stack_add(struct listing_stack *stack, const struct lines *lines,
                                         uint32_t event, uint64_t count);
void listing_stack_clear(struct listing_stack *stack);
