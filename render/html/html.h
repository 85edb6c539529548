/* The page: one HTML file with the whole profile, and a script that shows it as a timeline, a flame
 * graph, a flame chart and tables. The flame graph and the reader are the SVG's. */
#pragma once

#include "render/html/code.h"
#include "render/svg/graph.h"

/* One of doctor's findings. */
struct page_finding {
    enum cause cause;
    uint32_t object; /* In the profile, or NO_ID. */
    uint64_t samples, whole;
    const char *evidence, *fix; /* Lines of safe text. */
};

/* After page_init(), page_store_profile() may run while the findings and the code are gathered. */
struct page {
    struct graph graph;

    struct writer stored;
    ramp_set used_ramps;
    uint32_t *location_rows; /* As store_profile_with_rows() gives them. */

    /* Without a diagnosis, the page sums the causes that the frames carry. */
    bool has_diagnosis;
    VECTOR(struct page_finding) findings;
    struct page_code code;
};

/* The profile must have kept its samples. Free the page even after a failure. */
MUST_USE struct error *page_init(struct page *page, const struct view *view,
                                 const struct svg_options *options);
void page_store_profile(struct page *page);
void write_page(struct writer *writer, const struct page *page);
void page_free(struct page *page);
