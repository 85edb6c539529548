/* Advice on stacks that are deeper than what perf copied or followed. */
#pragma once

#include "analyzer/doctor/advice_text.h"

void advise_on_dump_size(struct advice *advice);
void advise_on_unreadable_stack(struct advice *advice);
void advise_on_chain_depth(struct advice *advice);
void advise_on_goroutine_stack(struct advice *advice);

/* The usual line for a recording that has no dumps yet. */
void fix_by_recording_dumps(struct advice *advice);
