/* Hands traces on to a sink that runs on another thread of the pool, in the order they came. With
 * it, two stages that each take one trace at a time run side by side. */
#pragma once

#include "analyzer/unwind/trace.h"

/* With one or two threads, traces go straight to the sink. */
struct relay *relay_create(struct trace_sink next, unsigned threads);
/* Returns when the sink has had every trace. */
void relay_finish(struct relay *relay);

struct trace_sink relay_sink(struct relay *relay);
