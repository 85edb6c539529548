/* Event names as perf prints them: "cycles:ppp", "cpu_atom/cycles/u", "sched:sched_switch". */
#pragma once

#include "base/common.h"

/* What is counted, whatever the modifiers, the settings and the PMU: a part of the name. */
struct bytes event_name_stem(const char *name);

bool event_names_share_stem(const char *a, const char *b);
/* Whether `--event wanted` means it: "cycles" means "cycles:u" too, but "cycles:u" only itself. */
bool event_name_matches(const char *wanted, const char *name);
