/* flamegraph.pl's options. The groups fill one struct svg_options. */
#pragma once

#include "render/svg/svg.h"
#include "tools/reflame/command.h"

/* Those for any graph. */
extern const struct option_group graph_group;
/* --colors and --flamechart, which make no sense for a comparison. */
extern const struct option_group palette_group, flame_chart_group;

const struct svg_options *graph_options(struct run *run);
