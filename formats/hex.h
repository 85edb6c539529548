/* Hexadecimal numbers in text that is not terminated. */
#pragma once

#include "base/common.h"

/* Reads 1 to 16 digits at *at, and steps over them. */
static inline bool scan_hex(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    /* The value of each digit, plus one. */
    static const uint8_t digits[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
    };
    const uint8_t *start = *at, *next = start;
    uint64_t number = 0;
    for (; next < end && digits[*next]; next++)
        number = number << 4 | (digits[*next] - 1U);
    *at = next;
    *value = number;
    return next > start && next - start <= 16;
}

/* Steps over spaces and tabs, and tells whether there were any. */
static inline bool scan_blanks(const uint8_t **at, const uint8_t *end)
{
    const uint8_t *start = *at;
    while (*at < end && (**at == ' ' || **at == '\t'))
        ++*at;
    return *at > start;
}
