/* The style sheet, the script, and what the script needs to know beside the profile. */
#pragma once

#include "render/svg/picture.h"

/* The files of render/svg/viewer/, which the build puts into the program. */
extern const unsigned char viewer_style[], viewer_script[];

void write_style(struct markup *markup, const struct graph *graph, ramp_set used);
/* JSON, as the type Settings of viewer/start.js. */
void write_settings(struct markup *markup, const struct picture *picture);
