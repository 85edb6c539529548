/* .eh_frame, .debug_frame and a jitdump's unwinding records as a source of unwind rules. */
#pragma once

#include "analyzer/unwind/rules/source.h"

extern const struct rule_source cfi_source;
