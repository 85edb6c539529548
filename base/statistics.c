#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Beyond this, Student's quantiles are within 0.1% of the normal ones for the tails in use. */
    MAX_DEGREES = 10000,
    /* The continued fraction needs about the square root of the degrees of freedom. */
    FRACTION_TERMS = 400,
    BISECTIONS = 24, /* Seven digits. */
};

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double median(double *values, size_t count)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The regularized incomplete beta function I_x(a, b) for x < (a + 1) / (a + b + 2), where its
 * continued fraction converges quickly: 1 / (1 + d1 / (1 + d2 / ...)), evaluated by Lentz's
 * method. */
static double beta_by_fraction(double x, double a, double b)
{
    double fraction = 1, c = 1, d = 0;
    for (int term = 1; term <= FRACTION_TERMS; term++) {
        int m = term / 2;
        double numerator = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        double coefficient = numerator * x / ((a + term - 1) * (a + term));
        d = 1 / (1 + coefficient * d);
        c = 1 + coefficient / c;
        fraction *= c * d;
        if (fabs(c * d - 1) < 1e-12)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / (a * fraction);
}

double student_t_tail(double t, double degrees)
{
    if (degrees > MAX_DEGREES)
        return erfc(t / M_SQRT2) / 2;
    double x = degrees / (degrees + t * t), a = degrees / 2, b = 0.5;
    bool converges = x < (a + 1) / (a + b + 2);
    return (converges ? beta_by_fraction(x, a, b) : 1 - beta_by_fraction(1 - x, b, a)) / 2;
}

double student_t_critical(double tail, double degrees)
{
    double low = 0, high = 1;
    for (; student_t_tail(high, degrees) > tail; high *= 2)
        low = high;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (student_t_tail(middle, degrees) > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}
