/* A partial profile: the stored profile of a flame graph, in an SVG with no picture and no
 * viewer. */
#include "render/export/export.h"
#include "render/svg/svg.h"

const struct export_format partial_format = {
    .default_name = "profile.part",
    .may_be_empty = true,
    .roots = ROOTS_APART,
    .write = write_stored_profile,
};
