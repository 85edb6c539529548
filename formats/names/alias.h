/* Which of several names for one function is shown: the public one. */
#pragma once

#include "base/common.h"

/* Who can refer to a name, from the most public down. */
enum alias_scope {
    ALIAS_DYNAMIC, /* Other programs and libraries. */
    ALIAS_GLOBAL,  /* Other source files. */
    ALIAS_LOCAL,
};

struct alias {
    const char *name; /* Without a version, so perhaps not terminated. */
    size_t length;
    enum alias_scope scope;
    bool old_version; /* name@VERSION, as opposed to name@@VERSION or a plain name. */
    bool weak;
};

/* Negative if a is preferred: exported before local, then default version, fewest leading
 * underscores, global before weak, shortest, bytewise. */
int alias_compare(const struct alias *a, const struct alias *b);
