/* flamegraph.pl's options. Both groups fill one struct svg_options. */
#pragma once

#include "render/svg/svg.h"
#include "tools/reflame/command.h"

/* Those for any graph. */
extern const struct option_group graph_group;
/* Those that make no sense for a comparison. */
extern const struct option_group single_graph_group;

const struct svg_options *graph_options(struct run *run);
