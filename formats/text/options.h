/* What to take from a profile that is already named: text, SVG or pprof. */
#pragma once

#include "base/profile.h"
#include "base/reporter.h"

enum {
    /* Eight times what the analyzer gives, which leaves room for inlined frames. */
    MAX_STACK_DEPTH = 1 << 18
};

#define TOO_DEEP "a stack is deeper than the limit of 262,144 frames"

/* Zero means the default. */
struct text_options {
    const char *event;      /* NULL: the first. "all": every one. */
    bool keep_other_events; /* As in struct analyzer_options. Only a stored profile heeds it. */
    bool count_samples; /* Each sample weighs 1, not its period. Folded weights stay as they are. */
    bool no_inline, lines, symbol_versions, signatures;
    /* "Ljava/io/File" keeps its L, as it does under stackcollapse-perf.pl's --pid and --tid. */
    bool keep_java_prefix;
    /* Folded stacks may have two columns, before and after. The second is the input's weight. The
     * first is added to this profile, as an input of its own, if this is not NULL. */
    struct profile *first_column;
    const struct reporter *reporter;
};
