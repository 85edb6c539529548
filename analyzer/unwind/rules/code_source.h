/* The two sources of unwind rules that read instructions. analyzer/code/ does their work. */
#pragma once

#include "analyzer/unwind/rules/source.h"

/* The code that a signal handler returns to, recognized by its instructions. */
extern const struct rule_source signal_trampoline_source;
/* Dataflow analysis of a function that has no unwind table. */
extern const struct rule_source code_analysis_source;
