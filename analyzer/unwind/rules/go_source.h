/* The frame sizes in a Go program's .gopclntab as a source of unwind rules. Go's linker makes
 * .debug_frame from the same table, so a stripped program gets the rules of the unstripped one. */
#pragma once

#include "analyzer/unwind/rules/source.h"

extern const struct rule_source go_source;
