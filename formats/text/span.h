/* Parts of a line of text, and the steps of taking one apart. A span is not terminated. */
#pragma once

#include <string.h>

#include "base/build_id.h"
#include "base/common.h"

struct span {
    const char *start, *end;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static inline size_t span_length(struct span span)
{
    return span.end - span.start;
}

static inline bool span_is_empty(struct span span)
{
    return span.start == span.end;
}

static inline bool span_starts_with(struct span span, const char *text)
{
    return span_length(span) >= strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static inline bool span_ends_with(struct span span, const char *text)
{
    return span_length(span) >= strlen(text) &&
           memcmp(span.end - strlen(text), text, strlen(text)) == 0;
}

static inline bool span_equals(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts_with(span, text);
}

/* Where the text first occurs, or NULL. */
static inline const char *span_find(struct span span, const char *text)
{
    return span_is_empty(span) ? NULL : memmem(span.start, span_length(span), text, strlen(text));
}

/* Each removes the text if it is there, and says whether it was. */
static inline bool span_take_prefix(struct span *span, const char *text)
{
    bool found = span_starts_with(*span, text);
    span->start += found ? strlen(text) : 0;
    return found;
}

static inline bool span_take_suffix(struct span *span, const char *text)
{
    bool found = span_ends_with(*span, text);
    span->end -= found ? strlen(text) : 0;
    return found;
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\f';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

struct span span_trim(struct span span);
/* Each removes a word and the blanks around it. The word is empty if there is none. */
struct span span_take_first_word(struct span *span);
struct span span_take_last_word(struct span *span);

/* Whether the whole span is a number that fits. */
bool span_to_decimal(struct span span, uint64_t *number);
bool span_to_hex(struct span span, uint64_t *number);
/* Empty unless it is hexadecimal. */
struct build_id span_to_build_id(struct span text);
