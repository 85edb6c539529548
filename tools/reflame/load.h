/* Gives the command line's operands and options to the loader (analyzer/load/loader.h). What these
 * functions return belongs to the run. */
#pragma once

#include "base/profile.h"
#include "tools/reflame/command.h"

struct code_listing;
struct input;
struct object_store;

struct load_request {
    /* Load only this input, or the sum of these. With neither, the sum of the run's operands. */
    const char *operand;
    const text_list *operands;
    bool keep_java_prefix; /* See struct text_options. load_view() sets it. */
    bool keep_samples;     /* See struct profile. */
    bool no_hint;          /* Leaves out the closing line about `reflame doctor`. */
    bool recordings_only;  /* Refuses text and SVG. */
    /* No samples is then an error that says why. Otherwise it is a note, and an empty profile. */
    bool needs_samples;
    /* If the one input is folded stacks in two columns, this gets the first; else it gets NULL.
     * Without it, the first column is dropped with a note. */
    struct profile **baseline;
};

MUST_USE struct error *load_profile(struct run *run, struct load_request request,
                                    struct profile **profile);

/* Opens an operand for a command that reads the records itself. It must be a recording, or an
 * archive that holds one. The caller closes the input. */
MUST_USE struct error *load_open_recording(struct run *run, const char *operand,
                                           struct input **input);

/* Analyzes what load_open_recording() has just opened. */
MUST_USE struct error *load_recording(struct run *run, struct input *input,
                                      struct profile **profile);

/* The store that symbol_group and the environment describe. */
MUST_USE struct error *load_object_store(struct run *run, struct object_store **store);

/* Lists the code of the functions around the wanted locations of a profile, which must have been
 * loaded with `keep_objects` set in the reading options. Free the listing even after a failure. */
MUST_USE struct error *load_code_listing(struct run *run, const struct profile *profile,
                                         const bool *is_wanted, bool no_source,
                                         struct code_listing *listing);

/* Whether a recording was among the inputs that were loaded. */
bool load_has_analyzed(struct run *run);

/* Names the top cause of poor stacks in what was loaded, if there is one worth a word. */
void load_report_hint(const struct run *run);
/* How the SVGs among the inputs named their frames, for naming_add_stored(). */
const char *load_stored_naming(struct run *run);

/* Accepts NULL. */
void run_inputs_destroy(struct run_inputs *inputs);
