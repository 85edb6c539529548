/* The options that choose samples, filter frames and name them. All three groups fill one struct
 * view_options. */
#pragma once

#include "render/view.h"
#include "tools/reflame/load.h"

/* --only-pid, --only-tid, --only-comm, --only-cpu and --time. */
extern const struct option_group selection_group;
/* --focus, --ignore, --hide, --only-user, --only-kernel and --collapse-recursion. */
extern const struct option_group filter_group;
/* --label-inputs and the options of stackcollapse-perf.pl. */
extern const struct option_group naming_group;

#define VIEW_GROUPS &selection_group, &filter_group, &naming_group

/* As load_profile, then applies these options and notes how many samples they keep. With
 * needs_samples, keeping none is an error. Free the view even after a failure. */
MUST_USE struct error *load_view(struct run *run, struct load_request request, struct view *view);
/* The second half of load_view, for a profile that is loaded already. */
MUST_USE struct error *make_view(struct run *run, struct profile *profile, struct view *view);
