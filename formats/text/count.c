#include "formats/text/count.h"

enum {
    BILLION = 1000000000,
    MAX_EXPONENT = 400, /* Beyond any that a double prints. */
};

static bool take_exponent(struct span *text, int64_t *exponent)
{
    *exponent = 0;
    for (const char *at = text->start; at < text->end; at++) {
        if (*at != 'e' && *at != 'E')
            continue;
        struct span digits = {at + 1, text->end};
        bool negative = !span_take_prefix(&digits, "+") && span_take_prefix(&digits, "-");
        uint64_t size;
        if (!span_to_decimal(digits, &size) || size > MAX_EXPONENT)
            return false;
        *exponent = negative ? -(int64_t)size : (int64_t)size;
        text->end = at;
    }
    return true;
}

static uint64_t power_of_ten(unsigned exponent)
{
    uint64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

static bool append_digit(uint64_t *number, unsigned digit)
{
    return !__builtin_mul_overflow(*number, 10, number) &&
           !__builtin_add_overflow(*number, digit, number);
}

bool parse_count(struct span text, struct decimal_count *count)
{
    *count = (struct decimal_count){0};
    if (span_to_decimal(text, &count->whole))
        return true;
    int64_t place; /* How many digits are still to come before the point. */
    if (!take_exponent(&text, &place) || span_is_empty(text) || span_equals(text, "."))
        return false;
    const char *point = span_find(text, ".");
    place += (point ? point : text.end) - text.start;
    count->whole = 0;
    for (const char *at = text.start; at < text.end; at++) {
        if (at == point)
            continue;
        if (!is_digit(*at) || (place > 0 && !append_digit(&count->whole, *at - '0')))
            return false;
        if (--place < 0 && place >= -MAX_DECIMALS)
            count->billionths += (*at - '0') * power_of_ten(MAX_DECIMALS + place);
        count->billionths += place == -MAX_DECIMALS - 1 && *at >= '5';
    }
    for (; place > 0; place--) {
        if (!append_digit(&count->whole, 0))
            return false;
    }
    bool carries = count->billionths == BILLION;
    count->billionths %= BILLION;
    return !__builtin_add_overflow(count->whole, carries, &count->whole);
}

struct count_sum count_sum_start(struct profile *profile)
{
    profile->weight_decimals = 0;
    return (struct count_sum){.profile = profile,
                              .first_entry = profile->entries.count,
                              .first_sample = profile->samples.count};
}

static unsigned decimals_needed(struct decimal_count count)
{
    unsigned decimals = count.billionths ? MAX_DECIMALS : 0;
    for (uint32_t rest = count.billionths; rest && rest % 10 == 0; rest /= 10)
        decimals--;
    return decimals;
}

/* Rounding is downwards, so that what fitted once still fits. */
static uint64_t rescale(uint64_t weight, unsigned from, unsigned to)
{
    return to > from ? weight * power_of_ten(to - from) : weight / power_of_ten(from - to);
}

static void set_decimals(struct count_sum *sum, unsigned decimals)
{
    struct profile *profile = sum->profile;
    unsigned old = profile->weight_decimals;
    if (decimals == old)
        return;
    for (size_t i = sum->first_entry; i < profile->entries.count; i++)
        profile->entries.items[i].weight = rescale(profile->entries.items[i].weight, old, decimals);
    for (size_t i = sum->first_sample; i < profile->samples.count; i++)
        profile->samples.items[i].weight = rescale(profile->samples.items[i].weight, old, decimals);
    profile->weight_decimals = decimals;
}

/* The count's weight and the new total with so many decimals, if they fit. */
static bool try_decimals(const struct count_sum *sum, struct decimal_count count, unsigned decimals,
                         uint64_t *weight, uint64_t *total)
{
    unsigned old = sum->profile->weight_decimals;
    *total = rescale(sum->total, old, decimals);
    return (decimals <= old || rescale(*total, decimals, old) == sum->total) &&
           !__builtin_mul_overflow(count.whole, power_of_ten(decimals), weight) &&
           !__builtin_add_overflow(*weight, rescale(count.billionths, MAX_DECIMALS, decimals),
                                   weight) &&
           !__builtin_add_overflow(*total, *weight, total);
}

bool count_sum_add(struct count_sum *sum, struct profile_entry entry, struct decimal_count count)
{
    unsigned old = sum->profile->weight_decimals, wanted = max_u64(old, decimals_needed(count));
    unsigned decimals = sum->rounded ? old : wanted;
    uint64_t total;
    while (!try_decimals(sum, count, decimals, &entry.weight, &total)) {
        if (!decimals--)
            return false;
    }
    set_decimals(sum, decimals);
    sum->total = total;
    sum->rounded |= decimals < wanted;
    if (entry.weight)
        profile_add_sample(sum->profile, &entry, 0, NOT_RECORDED);
    return true;
}
