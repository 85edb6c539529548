/* Small macros and types that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))
#define MUST_USE __attribute__((warn_unused_result))

/* Runs function(&variable) when the variable leaves scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines destroy_cleanup() for use as CLEANUP(destroy_cleanup) on a pointer variable. */
#define DEFINE_CLEANUP(pointer_type, destroy)                   \
    static inline void destroy##_cleanup(pointer_type *pointer) \
    {                                                           \
        if (*pointer)                                           \
            destroy(*pointer);                                  \
    }

/* Takes a pointer out of a CLEANUP variable, so that it outlives the scope. */
#define TAKE(variable)                            \
    ({                                            \
        __typeof__(variable) taken_ = (variable); \
        (variable) = NULL;                        \
        taken_;                                   \
    })

/* Negative, zero or positive, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Bytes that belong to someone else. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

/* The addresses from start up to, but without, end. */
struct range {
    uint64_t start, end;
};

static inline bool range_contains(struct range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* The part of whole at offset, or no bytes if it does not fit. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.data + offset, size};
}

/* All from an offset on. */
static inline struct bytes bytes_from(struct bytes whole, uint64_t offset)
{
    return bytes_slice(whole, offset, whole.size - offset);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a + b, or the largest value if that overflows. */
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}
