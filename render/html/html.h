/* The page: one HTML file with the whole profile, and a script that shows it as a timeline, a flame
 * graph, a flame chart and tables. The flame graph and the reader are the SVG's. */
#pragma once

#include "render/svg/options.h"
#include "render/view.h"

/* One of doctor's findings. */
struct page_finding {
    enum cause cause;
    uint32_t object; /* In the profile, or NO_ID. */
    uint64_t samples, whole;
    const char *evidence, *fix; /* Lines of safe text. */
};

/* What the page shows beside the profile. Zeroed is nothing. */
struct page_extras {
    /* Without a diagnosis, the page sums the causes that the frames carry. */
    bool has_diagnosis;
    VECTOR(struct page_finding) findings;
};

/* The profile must have kept its samples. Nothing is written if this fails. */
MUST_USE struct error *write_page(struct writer *writer, const struct view *view,
                                  const struct svg_options *options,
                                  const struct page_extras *extras);
