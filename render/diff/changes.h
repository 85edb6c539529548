/* How each function's cost changed. Recursion counts once. */
#pragma once

#include "render/call_tree.h"
#include "render/diff/noise.h"

/* Functions with less of the whole are too many and too noisy to test or to learn the noise
 * from. */
#define MIN_TESTED_SHARE 0.01

struct cost_change {
    struct change sums;    /* Over the runs of each side. */
    struct run_costs runs; /* As the comparison takes them: costs, or shares if it is normalized. */
    struct run_costs shares; /* Always shares. */
};

struct function_change {
    struct cost_change total, self;
    bool is_selected; /* By the expression, if there is one. */
    /* It has a name that means the same in both builds: it is no thread, gap or mere address. */
    bool is_named_code;
    bool is_large; /* Its total is at least MIN_TESTED_SHARE of the whole, on either side. */
};

struct function_changes {
    const struct comparison *comparison;
    struct call_tree tree;
    struct noise_model noise, share_noise;
    struct cost_change whole;
    struct function_change *functions; /* By the tree's name id, from 1. */
    size_t end;                        /* One more than the largest id. */
    bool has_selection;
};

/* A change as a fraction of the function's own cost before. */
struct relative_change {
    double value; /* INFINITY for a new function. */
    double error; /* Half the width of the 99% interval, or NAN if the noise is not known. */
};

/* `selection` is an expression or NULL. Free the changes even after a failure. */
MUST_USE struct error *function_changes_build(struct function_changes *changes,
                                              const struct comparison *comparison,
                                              const char *selection);
void function_changes_free(struct function_changes *changes);

static inline const char *function_changes_name(const struct function_changes *changes,
                                                string_id id)
{
    return string_pool_get(&changes->tree.names, id).text;
}

/* The costs of the samples that are attributed to each key. `keys` is by node of the tree, and has
 * for the stacks that end there a key below `key_count`. The caller frees the result. */
struct cost_change *sum_changes_by_key(const struct function_changes *changes, const uint32_t *keys,
                                       size_t key_count);

struct relative_change relative_change_of(const struct function_changes *changes,
                                          const struct cost_change *change);
/* Whether chance gives a change as large less than once in a hundred times. */
bool change_is_beyond_noise(const struct function_changes *changes,
                            const struct cost_change *change);
