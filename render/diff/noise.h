/* How much of a change in cost chance explains.
 *
 * The variance of one run's cost c is modelled as
 *
 *     dispersion * (period * c + (drift * c)^2)
 *
 * The first term is sampling noise: the number of samples is a Poisson count. The second is what
 * varies between runs, such as the machine's speed. With one run a side, only the first is known.
 *
 * Five runs say little about one function's variance: a t-test on them alone, allowing for 40
 * functions, needs 4.4 standard errors. So `drift` is estimated from all the large functions, and
 * each function's own `dispersion` is shrunk towards theirs as far as the functions resemble each
 * other, which adds degrees of freedom. This is the moderated t-test of Smyth (2004), known from
 * limma. */
#pragma once

#include "render/comparison.h"

/* A function's cost in the runs of each side. When shares are compared, each run's cost is scaled
 * so that all runs have the same total. */
struct run_costs {
    double mean[SIDE_COUNT];
    double squares[SIDE_COUNT]; /* The sum of the squared deviations from the mean. */
};

struct noise_model {
    const struct comparison *comparison;
    bool is_of_shares;
    double runs[SIDE_COUNT];
    double period[SIDE_COUNT]; /* The weight of one sample, or 0 if that is not known. */
    double mean_whole;         /* Of a run, when shares are compared. */
    double drift_squared;
    double shared_drift_squared; /* The part that all functions of a run have in common. */
    double prior_dispersion;     /* That of a typical function. */
    double prior_degrees;        /* How many degrees of freedom the other functions are worth. */
};

/* The uncertainty of the difference between the two means. */
struct noise {
    double variance[SIDE_COUNT]; /* Of each mean. */
    double degrees;              /* Of freedom. INFINITY if only sampling noise is known. */
};

/* Without fitting, the model knows sampling noise only. */
struct noise_model noise_model_create(const struct comparison *comparison, bool is_of_shares);
/* `weights` has an item for each run of the comparison. */
struct run_costs summarize_runs(const struct noise_model *model, const uint64_t *weights);
void noise_model_fit(struct noise_model *model, const struct run_costs *whole,
                     const struct run_costs *functions, size_t count);

struct noise noise_of(const struct noise_model *model, const struct run_costs *costs);
/* The difference between the means that noise exceeds with this probability. */
double noise_bound(struct noise noise, double probability);

/* The same test as `difference > noise_bound(noise, probability)`, and faster. */
bool noise_is_exceeded(struct noise noise, double difference, double probability);

/* The noise that there would be if the cost after were `factor` times that before. With
 * `sampling_only`, as if the runs did not vary otherwise. */
struct noise noise_if_grown(const struct noise_model *model, const struct run_costs *costs,
                            double factor, bool sampling_only);
