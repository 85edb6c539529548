/* The inner loop of a walk, for rules with RULE_FAST (rules/fast_rule.h). Each step gives just what
 * the general one in walk.c gives, with one bounds check for all its loads. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* Takes steps from `at`, the trace's last frame, and stops before the first step that needs another
 * kind of rule or that would fail. The caller takes that one. */
void take_fast_steps(const struct dump_walk *walk, struct walk_position *at, struct trace *trace);
