/* Advice on the recording as a whole. */
#pragma once

#include "analyzer/doctor/advice_text.h"

/* Writes nothing for a finding of another kind. */
void advise_on_recording(struct advice *advice);

/* Adds the user's `perf record` line with a larger buffer to the fix. */
void fix_buffer(struct advice *advice);
