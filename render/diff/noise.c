#include "render/diff/noise.h"

#include <math.h>

#include "base/statistics.h"

/* Keeps a function's own scatter from being outvoted entirely where all the others are alike. With
 * five runs a side, the critical value is then within 6% of that for infinitely many. */
#define MAX_PRIOR_DEGREES 50.0

static double scale_of_run(const struct noise_model *model, const struct compared_run *run)
{
    bool is_scaled = model->is_of_shares && run->whole.weight;
    return is_scaled ? model->mean_whole / (double)run->whole.weight : 1;
}

struct noise_model noise_model_create(const struct comparison *comparison, bool is_of_shares)
{
    struct noise_model model = {.comparison = comparison, .is_of_shares = is_of_shares};
    VECTOR_EACH (run, &comparison->runs)
        model.runs[run->side]++;
    model.mean_whole = (double)comparison->whole.after.weight / model.runs[SIDE_AFTER];
    VECTOR_EACH (run, &comparison->runs)
        if (run->samples)
            model.period[run->side] += (double)run->whole.weight * scale_of_run(&model, run) /
                                       (double)run->samples / model.runs[run->side];
    return model;
}

struct run_costs summarize_runs(const struct noise_model *model, const uint64_t *weights)
{
    const struct compared_run *runs = model->comparison->runs.items;
    size_t count = model->comparison->runs.count;
    struct run_costs costs = {0};
    for (size_t i = 0; i < count; i++)
        costs.mean[runs[i].side] += (double)weights[i] * scale_of_run(model, &runs[i]);
    for (enum compared_side side = 0; side < SIDE_COUNT; side++)
        costs.mean[side] /= model->runs[side];
    for (size_t i = 0; i < count; i++) {
        double deviation =
            (double)weights[i] * scale_of_run(model, &runs[i]) - costs.mean[runs[i].side];
        costs.squares[runs[i].side] += deviation * deviation;
    }
    return costs;
}

/* A share is a binomial proportion, so its variance falls to 0 as it nears the whole. */
static double varying_part(const struct noise_model *model, double cost)
{
    bool is_share = model->is_of_shares && model->mean_whole > 0;
    return is_share ? cost * fmax(1 - cost / model->mean_whole, 0) : cost;
}

static double sampling_variance(const struct noise_model *model, enum compared_side side,
                                double cost)
{
    return model->period[side] * varying_part(model, cost);
}

static double expected_variance(const struct noise_model *model, enum compared_side side,
                                double cost, double drift_squared)
{
    double part = varying_part(model, cost);
    return sampling_variance(model, side, cost) + drift_squared * part * part;
}

/* Pearson's chi-square of a function's runs about their means. */
struct scatter {
    double chi_square, degrees;
};

static struct scatter scatter_of(const struct noise_model *model, const struct run_costs *costs,
                                 double drift_squared)
{
    struct scatter scatter = {0};
    for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
        double expected = expected_variance(model, side, costs->mean[side], drift_squared);
        if (expected > 0) {
            scatter.chi_square += costs->squares[side] / expected;
            scatter.degrees += model->runs[side] - 1;
        }
    }
    return scatter;
}

/* The drift at which the functions' chi-square equals its degrees of freedom, by bisection on a
 * logarithmic scale between a hundredth of a percent and ten times the cost. */
static double fit_drift(const struct noise_model *model, const struct run_costs *functions,
                        size_t count)
{
    double low = 1e-8, high = 100;
    while (high > 1.01 * low) {
        double middle = sqrt(low * high), excess = 0;
        for (size_t i = 0; i < count; i++) {
            struct scatter scatter = scatter_of(model, &functions[i], middle);
            excess += scatter.chi_square - scatter.degrees;
        }
        if (excess > 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The variance of the logarithm of a chi-square with so many degrees: the trigamma function of half
 * of them, by one step of its recurrence and its asymptotic series. */
static double variance_of_log_chi_square(double degrees)
{
    double x = degrees / 2, y = x + 1;
    return 1 / (x * x) + 1 / y + 1 / (2 * y * y) + 1 / (6 * y * y * y);
}

/* How far the logarithm of a chi-square over its degrees lies below 0 on average: the start of the
 * series for log(x) - digamma(x) at half the degrees. */
static double bias_of_log_chi_square(double degrees)
{
    return 1 / degrees + 1 / (3 * degrees * degrees);
}

/* The logarithms of the functions' dispersions vary by chance, and beyond that by as much as those
 * of a chi-square with the prior's degrees of freedom. Their mean gives the prior's dispersion,
 * which a few wild functions thus move much less than they move the drift. */
static void fit_prior(struct noise_model *model, const struct run_costs *functions, size_t count)
{
    double used = 0, sum = 0, squares = 0, by_chance = 0;
    for (size_t i = 0; i < count; i++) {
        struct scatter scatter = scatter_of(model, &functions[i], model->drift_squared);
        if (scatter.degrees <= 0 || scatter.chi_square <= 0)
            continue;
        double logarithm =
            log(scatter.chi_square / scatter.degrees) + bias_of_log_chi_square(scatter.degrees);
        used++;
        sum += logarithm;
        squares += logarithm * logarithm;
        by_chance += variance_of_log_chi_square(scatter.degrees);
    }
    if (used < 2)
        return;
    double excess = (squares - sum * sum / used) / (used - 1) - by_chance / used;
    double most = fmin(MAX_PRIOR_DEGREES, used - 1);
    double degrees = excess > 0 ? 2 / excess + 1 : INFINITY;
    model->prior_degrees = fmin(degrees, most);
    model->prior_dispersion = exp(sum / used - bias_of_log_chi_square(degrees));
}

void noise_model_fit(struct noise_model *model, const struct run_costs *whole,
                     const struct run_costs *functions, size_t count)
{
    if (model->comparison->runs.count == SIDE_COUNT)
        return;
    model->shared_drift_squared = model->is_of_shares ? 0 : fit_drift(model, whole, 1);
    model->drift_squared = count ? fit_drift(model, functions, count) : fit_drift(model, whole, 1);
    fit_prior(model, functions, count);
}

/* The dispersion is that of `costs`, and the means are `means`. */
static struct noise estimate(const struct noise_model *model, const struct run_costs *costs,
                             const double means[SIDE_COUNT])
{
    struct scatter own = scatter_of(model, costs, model->drift_squared);
    double degrees = own.degrees + model->prior_degrees;
    double dispersion =
        degrees > 0 ? (own.chi_square + model->prior_degrees * model->prior_dispersion) / degrees
                    : 1;
    struct noise noise = {.degrees = INFINITY};
    double shared = 0, all = 0, sampling = 0;
    for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
        double mean = means[side], runs = model->runs[side];
        /* Runs that happen to agree do not make sampling more exact. */
        double least = sampling_variance(model, side, mean);
        noise.variance[side] =
            fmax(dispersion * expected_variance(model, side, mean, model->drift_squared), least) /
            runs;
        shared += model->shared_drift_squared * mean * mean / runs;
        sampling += least / runs;
        all += noise.variance[side];
    }
    if (degrees <= 0 || all <= 0)
        return noise;
    /* Satterthwaite's approximation. A drift that all functions share is seen once in each run,
     * however many they are, so for that part the others add no degrees of freedom. */
    double part = fmin(shared, all - sampling) / all;
    double run_degrees = model->runs[SIDE_BEFORE] + model->runs[SIDE_AFTER] - SIDE_COUNT;
    double blended = 1 / (part * part / run_degrees + (1 - part) * (1 - part) / degrees);
    noise.degrees = fmin(blended, degrees);
    return noise;
}

struct noise noise_of(const struct noise_model *model, const struct run_costs *costs)
{
    return estimate(model, costs, costs->mean);
}

double noise_bound(struct noise noise, double probability)
{
    double error = sqrt(noise.variance[SIDE_BEFORE] + noise.variance[SIDE_AFTER]);
    return error * student_t_critical(probability, noise.degrees);
}

bool noise_is_exceeded(struct noise noise, double difference, double probability)
{
    double error = sqrt(noise.variance[SIDE_BEFORE] + noise.variance[SIDE_AFTER]);
    return difference > 0 &&
           (error == 0 || student_t_tail(difference / error, noise.degrees) < probability);
}

struct noise noise_if_grown(const struct noise_model *model, const struct run_costs *costs,
                            double factor, bool sampling_only)
{
    double before = costs->mean[SIDE_BEFORE];
    double means[SIDE_COUNT] = {[SIDE_BEFORE] = before, [SIDE_AFTER] = factor * before};
    if (!sampling_only)
        return estimate(model, costs, means);
    struct noise noise = {.degrees = INFINITY};
    for (enum compared_side side = 0; side < SIDE_COUNT; side++)
        noise.variance[side] = sampling_variance(model, side, means[side]) / model->runs[side];
    return noise;
}
