/* A shortcut for the functions that start by setting up a frame pointer, as all of Chromium's do.
 * The rule after such a prologue holds until the epilogue, so it takes no dataflow analysis, which
 * costs ten times as much. It is used only for regions found by scanning (entry_scan.h), that is,
 * in very large programs. */
#pragma once

#include "analyzer/code/machine_code.h"

struct frame_pointer_function {
    /* False if the range does not start with such a prologue, or may hold a second function. */
    bool is_found;
    struct range range;
    uint64_t body;           /* The address after the prologue's last save. */
    struct unwind_rule rule; /* From there on. */
};

/* The caller frees the result. */
struct frame_pointer_function *frame_pointer_examine(const struct machine_code *text,
                                                     struct range range);

/* As code_analyze(), for an address in a function that was found. Fails where the frame may be
 * partly gone, as in an epilogue. Dataflow analysis must then decide. */
bool frame_pointer_rule(const struct machine_code *text,
                        const struct frame_pointer_function *function, uint64_t address,
                        bool in_call, struct unwind_rule *rule);

/* As code_offer_prologue(), for a function that was found. */
bool frame_pointer_offer_prologue(const struct machine_code *text,
                                  const struct frame_pointer_function *function,
                                  bool (*accept)(void *context, const struct unwind_rule *rule),
                                  void *context);
