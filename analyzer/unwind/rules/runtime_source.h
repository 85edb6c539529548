/* What a language runtime is known to do (runtimes/), as a source of rules for its generated
 * code. */
#pragma once

#include "analyzer/unwind/rules/source.h"

extern const struct rule_source runtime_source;
