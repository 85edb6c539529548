/* The counts of folded stacks, which may have fractions, summed without floating point. */
#pragma once

#include "base/profile.h"
#include "formats/text/span.h"

enum {
    MAX_DECIMALS = 9
};

/* whole + billionths / 10^9 */
struct decimal_count {
    uint64_t whole;
    uint32_t billionths;
};

/* "12", "0.25", "1.5e+06". Further decimals are rounded. */
bool parse_count(struct span text, struct decimal_count *count);

/* The weights that one input adds to a profile. They have as many decimals as its counts need, or
 * as their total leaves room for. */
struct count_sum {
    struct profile *profile;
    size_t first_entry, first_sample;
    uint64_t total;
    bool rounded;
};

struct count_sum count_sum_start(struct profile *profile);
/* Adds a sample with this count as its weight. False if the total cannot take it. */
bool count_sum_add(struct count_sum *sum, struct profile_entry entry, struct decimal_count count);
