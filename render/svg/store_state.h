/* What the files that store a profile share. Nodes, stacks and locations are numbered in the order
 * of their first use, so that most references to them are "the next one". */
#pragma once

#include "formats/svg/stored_values.h"
#include "render/svg/graph.h"

struct stack_row {
    uint32_t flags;
    uint32_t earlier; /* Plus one. */
};

struct store {
    const struct graph *graph;
    const struct profile *profile;
    bool has_single_samples, has_coarse_times;
    struct column_writer columns;
    struct string_pool strings;
    struct name_cache names; /* It adds to `strings`. */
    bool *kernel_objects;
    ramp_set used_ramps;
    /* Each holds a row plus one, or 0 until there is one. */
    uint32_t *string_rows, *location_rows, *object_rows, *thread_rows, *event_rows;
    uint32_t *node_rows;    /* By the profile's stack. */
    uint32_t *entry_stacks; /* By entry, a row of the table `stack`. */
    /* The rows of that table with one node are a list, which starts at the node's last. */
    VECTOR(struct stack_row) stack_rows;
    uint32_t *last_stack_rows; /* By the profile's stack. */
    struct map root_rows;      /* By name and enum root_frame, a row of the table `location`. */
    uint32_t last_stack_node;
    VECTOR(stack_id) unstored; /* Scratch space. */
    string_id kind_words[FRAME_KIND_COUNT], method_words[METHOD_COUNT], cause_words[CAUSE_COUNT];
};

static inline void add(struct store *store, enum column column, uint64_t value)
{
    column_add(&store->columns, column, value);
}

static inline void add_text(struct store *store, enum column column, const char *text)
{
    add(store, column, string_pool_add_text(&store->strings, text));
}

/* The store's id for a string of the profile. */
static inline string_id store_string(struct store *store, string_id id)
{
    if (!store->string_rows[id]) {
        struct pooled_string string = string_pool_get(&store->profile->strings, id);
        store->string_rows[id] = string_pool_add(&store->strings, string.text, string.length) + 1;
    }
    return store->string_rows[id] - 1;
}

static inline void add_string(struct store *store, enum column column, string_id id)
{
    add(store, column, store_string(store, id));
}
