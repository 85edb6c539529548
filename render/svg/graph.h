/* The view and options from which the picture, the stored profile and the settings are made. The
 * profile is stored while the call tree is built, and so must not use it. */
#pragma once

#include "render/call_tree.h"
#include "render/comparison.h"
#include "render/svg/options.h"

struct graph {
    struct view view;                    /* A copy, which owns nothing. */
    const struct comparison *comparison; /* Or NULL. */
    struct svg_options options;          /* With the defaults filled in. */
    bool has_several_events;
    bool has_runtime;       /* Some location has a role other than ROLE_NATIVE. */
    bool has_times;         /* The profile lists all its samples, each with its time. */
    bool stores_samples;    /* The stored profile gets single samples, and not their sums. */
    const char *plain_unit; /* For weights whose input names no unit. */
    uint8_t *roles;         /* By location, an enum code_role. */
    struct call_tree tree;
    uint32_t *depths; /* By node of the tree. */
    /* The profile's entries from left to right, which is the postorder of their nodes. */
    uint32_t *entry_order;
};

void graph_init(struct graph *graph, const struct view *view, const struct comparison *comparison,
                const struct svg_options *options);
/* Sets the tree and its orders, which only the picture needs. It may leave out what lies inside a
 * box of less than that share of the width. */
void graph_build_tree(struct graph *graph, double least_share);
void graph_free(struct graph *graph);

/* How wide an entry is drawn, in a unit that all share. */
double graph_entry_size(const struct graph *graph, const struct profile_entry *entry);

/* What the event's weights are called. */
const char *graph_unit(const struct graph *graph, struct profile_event event);
