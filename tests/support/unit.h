/* What every unit test includes: cmocka, and a seeded source of random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/hash.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails with the error's message. */
#define assert_ok(call)                        \
    do {                                       \
        struct error *failure_ = (call);       \
        if (failure_)                          \
            fail_msg("%s", failure_->message); \
    } while (0)

/* The next number below `bound` in the sequence that *seed started. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed += 0x9e3779b97f4a7c15;
    return hash_u64(*seed) % bound;
}
