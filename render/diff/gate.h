/* `diff --fail-over`: whether anything grew by more than a threshold and more than noise explains,
 * and which functions are the cause. */
#pragma once

#include "render/diff/changes.h"

enum test_outcome {
    TEST_NOT_MADE,
    TEST_PASSED,
    TEST_WITHIN_NOISE, /* It grew by more than the threshold, but noise can explain that. */
    TEST_FAILED,
};

struct gate_test {
    enum test_outcome outcome;
    /* About the smallest growth, as a fraction, that would be beyond noise; and the same if the
     * runs varied by sampling alone. */
    double resolution, sampling_resolution;
};

/* A function that grew by more than the growth of its callees accounts for. */
struct gate_cause {
    string_id function;
    uint32_t node; /* Of the call tree: the call of it that grew most. */
    double growth; /* The part of the growth that is its own, in a mean run. */
};

struct gate {
    double threshold;        /* A fraction. */
    struct gate_test *tests; /* By name id. Test 0 is that of the whole. */
    size_t tested;           /* Functions, without the whole. */
    bool has_failed;
    VECTOR(struct gate_cause) causes; /* Largest first. */
};

/* The changes must be of costs that are not normalized. */
void gate_decide(struct gate *gate, const struct function_changes *changes, double threshold);
void gate_free(struct gate *gate);

/* Whether a growth just over the threshold would be taken for noise. */
static inline bool gate_test_is_blind(const struct gate *gate, const struct gate_test *test)
{
    return test->outcome != TEST_NOT_MADE && test->outcome != TEST_FAILED &&
           test->resolution > gate->threshold;
}
