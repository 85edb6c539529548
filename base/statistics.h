/* The little statistics that comparing profiles takes. */
#pragma once

#include "base/common.h"

/* Sorts the values. NAN if there are none. */
double median(double *values, size_t count);

/* The probability that Student's distribution exceeds t, which must be positive. The degrees of
 * freedom need not be whole; INFINITY gives the normal distribution. */
double student_t_tail(double t, double degrees);
/* The inverse, for a probability between 0 and 0.5. */
double student_t_critical(double tail, double degrees);
