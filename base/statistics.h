/* The little statistics that comparing profiles takes. */
#pragma once

#include "base/common.h"

/* Sorts the values. NAN if there are none. */
double median(double *values, size_t count);

/* The t that Student's distribution exceeds with this probability, which must lie between 0 and
 * 0.5. The degrees of freedom need not be whole; INFINITY gives the normal distribution. */
double student_t_critical(double tail, double degrees);
