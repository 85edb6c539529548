/* What perf and the FlameGraph scripts print on standard error, which `2>&1` mixes into their text.
 * Some of it ends in a number, and would pass for a folded stack. */
#pragma once

#include "formats/text/span.h"

#define IS_A_MESSAGE "is a message from perf or another tool"

bool is_tool_message(struct span line);

/* Standard output is buffered and standard error is not, so a message may start in the middle of
 * a line, whose rest follows the message. Returns where it starts, or NULL. */
const char *find_tool_message(struct span line);
