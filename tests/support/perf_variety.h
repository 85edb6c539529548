/* Small recordings with every kind of record, in every form: for property tests and as seeds. */
#pragma once

#include "tests/support/perf_builder.h"

enum {
    PERF_FORMS = 24
};

/* An empty builder: each mix of byte order, word size, file or pipe, and compression. */
struct perf_builder perf_form(unsigned index);

/* Adds three events and about a dozen records a round. Returns the number of samples. Each has a
 * different ip. */
size_t build_variety(struct perf_builder *perf, unsigned rounds);
