/* Text for people: names made safe to show, their width on a terminal, and numbers.
 *
 * Names come from input and may hold any bytes. Safe text is valid UTF-8 with no control codes (so
 * no line break, tab or escape sequence), no code that reorders text and none that XML forbids:
 * each byte of those is spelled \xNN. It suits a terminal, and an XML writer that escapes markup.
 * Making safe text safe again changes nothing. Nothing here depends on the locale. */
#pragma once

#include "base/writer.h"

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

#define UTF8_INVALID UINT32_MAX

/* Decodes the character that text starts with and returns its size. A byte that starts no valid
 * character has size 1 and the code UTF8_INVALID. The length must not be 0. */
size_t utf8_decode(const char *text, size_t length, uint32_t *code);

/* Whether safe text may hold this code. */
bool text_code_is_safe(uint32_t code);

void write_safe_bytes(struct writer *writer, const char *text, size_t length);

static inline void write_safe_text(struct writer *writer, const char *text)
{
    write_safe_bytes(writer, text, strlen(text));
}

/* Safe text for the caller to free. */
char *text_make_safe(const char *text) __attribute__((returns_nonnull));

/* Safe text with ':' for each ';', so that it is one frame of a folded stack. */
void write_folded_frame(struct writer *writer, const char *text, size_t length);

/* The terminal columns that the text takes once it is safe. */
size_t text_width(const char *text, size_t length);

/* The length of the longest run of whole characters, from the start, that fits the columns. */
size_t text_fit(const char *text, size_t length, size_t columns);

/* Safe text of at most that many columns, ending in "..." if it was cut. Returns its width. */
size_t write_clipped(struct writer *writer, const char *text, size_t columns);

void write_spaces(struct writer *writer, size_t count);
/* Lower case, with no prefix, padded on the left with spaces to the width. */
void write_hex(struct writer *writer, uint64_t value, size_t width);
/* Exactly value / 10^decimals, with no trailing zeros: "12", "0.25". For programs to read. */
void write_weight(struct writer *writer, uint64_t value, unsigned decimals);

/* Returned by value: `format_count(n).text` lasts to the end of the statement. */
struct number_text {
    char text[96];
};

/* "1,234,567" */
struct number_text format_count(uint64_t count);

/* What a noun ends with after this count. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* "12.34%". A whole of 0 gives "0.00%". */
struct number_text format_percent(uint64_t part, uint64_t whole);
/* value / 10^decimals with its unit, as safe text. "ns" is scaled and rounded ("1.25 s",
 * "250 ms"); other units are exact ("1,234 cycles", "0.5 samples"), and "" gives a bare number. */
struct number_text format_weight(uint64_t value, unsigned decimals, const char *unit);
