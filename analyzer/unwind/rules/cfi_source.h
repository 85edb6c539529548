/* .eh_frame and .debug_frame as a source of unwind rules. */
#pragma once

#include "analyzer/unwind/rules/source.h"

extern const struct rule_source cfi_source;
