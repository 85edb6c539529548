/* The names by which each language runtime's frames are known.
 *
 * Each list ends with NULL. A pattern matches a whole name, after its clone suffix is removed, and
 * may have one `*`. */
#pragma once

#include "base/common.h"

struct language {
    const char *const *files;   /* Base names of the objects that hold nothing but the runtime. */
    const char *const *markers; /* Whole names that show it to be in some other object. */
    const char *const *interpreters, *const *evaluators, *const *plumbing;
    /* Names that are the runtime's also outside `files`. Unlike the other functions of the runtime,
     * they stay in sight when they are inlined into plumbing. */
    const char *const *work;
};

enum {
    LANGUAGE_COUNT = 3
};

extern const struct language languages[LANGUAGE_COUNT];
