/* The viewer that the SVG and the page share: its style sheet, its script, and what the script
 * needs to know beside the profile. */
#pragma once

#include "base/json.h"
#include "render/svg/legend.h"
#include "render/svg/wording.h"

/* The files of render/svg/viewer/, which the build puts into the program. */
extern const unsigned char viewer_style[], viewer_script[];

/* `used` has the ramps that need colours. `more` is a further style sheet, or NULL. */
void write_viewer_style(struct writer *style, const struct graph *graph, ramp_set used,
                        const char *more);
/* The members of the type Settings of viewer/settings.js. */
void json_viewer_settings(struct json *json, const struct graph *graph,
                          const struct heading *heading, const struct legend *legend);
