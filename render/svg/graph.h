/* The call tree and options from which the picture, the stored profile and the settings are made.
 */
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
    uint8_t *node_roles; /* By node of the tree. */
    /* By node of the tree. `preorder` is its index in a preorder traversal. */
    uint32_t *depths, *preorder;
    /* The profile's entries from left to right, which is the postorder of their nodes. */
    uint32_t *entry_order;
};

void graph_init(struct graph *graph, const struct view *view, const struct comparison *comparison,
                const struct svg_options *options);
/* Sets the tree and its orders, which only the picture needs. */
void graph_build_tree(struct graph *graph);
void graph_free(struct graph *graph);

/* What the event's weights are called. */
const char *graph_unit(const struct graph *graph, struct profile_event event);
