#include "base/text.h"

#include <stdio.h>

#include "base/memory.h"

enum {
    ESCAPE_WIDTH = sizeof "\\xNN" - 1,
    LAST_CODE = 0x10ffff,
    MAX_DIGITS = 20, /* Of a 64-bit number. */
};

static const char hex_digits[] = "0123456789abcdef";

struct code_range {
    uint32_t first, last;
};

/* The ranges are in order. */
static bool in_ranges(uint32_t code, const struct code_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

size_t utf8_decode(const char *text, size_t length, uint32_t *code)
{
    static const uint32_t least_of_size[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t lead = text[0];
    *code = lead < 0x80 ? lead : UTF8_INVALID;
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead >= 0xf8 || size > length)
        return 1;
    uint32_t value = lead & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < least_of_size[size] || value > LAST_CODE || is_surrogate)
        return 1;
    *code = value;
    return size;
}

bool text_code_is_safe(uint32_t code)
{
    static const struct code_range unsafe[] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     /* Control codes. */
        {0x2028, 0x202e}, {0x2066, 0x2069}, /* Line separators and changes of direction. */
        {0xfeff, 0xfeff}, {0xfffe, 0xffff}, /* The byte order mark, and what XML forbids. */
    };
    return code <= LAST_CODE && !in_ranges(code, unsafe, COUNT_OF(unsafe));
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~';
}

void write_safe_bytes(struct writer *writer, const char *text, size_t length)
{
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        if (LIKELY(is_plain(text[at]))) {
            at++;
            continue;
        }
        uint32_t code;
        size_t end = at + utf8_decode(text + at, length - at, &code);
        if (!text_code_is_safe(code)) {
            write_bytes(writer, text + written, at - written);
            for (; at < end; at++) {
                uint8_t byte = text[at];
                char escape[] = {'\\', 'x', hex_digits[byte >> 4], hex_digits[byte & 0xf]};
                write_bytes(writer, escape, sizeof escape);
            }
            written = end;
        }
        at = end;
    }
    write_bytes(writer, text + written, length - written);
}

char *text_make_safe(const char *text)
{
    CLEANUP(writer_free) struct writer safe = {0};
    write_safe_text(&safe, text);
    return mem_strdup(writer_text(&safe));
}

void write_folded_frame(struct writer *writer, const char *text, size_t length)
{
    const char *end = text + length;
    for (const char *stop; (stop = memchr(text, ';', end - text)); text = stop + 1) {
        write_safe_bytes(writer, text, stop - text);
        write_char(writer, ':');
    }
    write_safe_bytes(writer, text, end - text);
}

/* Returns the size of the first character. The main blocks of combining and of wide characters are
 * enough: a rare one that is missed only shifts a table's row. */
static size_t measure_character(const char *text, size_t length, size_t *width)
{
    static const struct code_range zero_width[] = {
        {0x0300, 0x036f}, {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff}, {0x200b, 0x200f},
        {0x20d0, 0x20ff}, {0x3099, 0x309a}, {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f},
    };
    static const struct code_range wide[] = {
        {0x1100, 0x115f},   {0x2e80, 0x303e},   {0x3041, 0xa4cf},   {0xac00, 0xd7a3},
        {0xf900, 0xfaff},   {0xfe30, 0xfe6f},   {0xff01, 0xff60},   {0xffe0, 0xffe6},
        {0x1f300, 0x1f64f}, {0x1f680, 0x1f6ff}, {0x1f900, 0x1faff}, {0x20000, 0x3fffd},
    };
    uint32_t code;
    size_t size = utf8_decode(text, length, &code);
    if (!text_code_is_safe(code))
        *width = size * ESCAPE_WIDTH;
    else if (in_ranges(code, zero_width, COUNT_OF(zero_width)))
        *width = 0;
    else
        *width = in_ranges(code, wide, COUNT_OF(wide)) ? 2 : 1;
    return size;
}

size_t text_width(const char *text, size_t length)
{
    size_t total = 0;
    for (size_t at = 0, width; at < length; total += width)
        at += measure_character(text + at, length - at, &width);
    return total;
}

size_t text_fit(const char *text, size_t length, size_t columns)
{
    size_t at = 0;
    while (at < length) {
        size_t width, size = measure_character(text + at, length - at, &width);
        if (width > columns)
            break;
        columns -= width;
        at += size;
    }
    return at;
}

size_t write_clipped(struct writer *writer, const char *text, size_t columns)
{
    static const char ellipsis[] = "...";
    size_t length = strlen(text), dots = 0;
    if (text_fit(text, length, columns) < length) {
        dots = min_u64(strlen(ellipsis), columns);
        length = text_fit(text, length, columns - dots);
    }
    write_safe_bytes(writer, text, length);
    write_bytes(writer, ellipsis, dots);
    return text_width(text, length) + dots;
}

void write_spaces(struct writer *writer, size_t count)
{
    writer_make_room(writer, count);
    memset(writer->data + writer->size, ' ', count);
    writer->size += count;
}

void write_hex(struct writer *writer, uint64_t value, size_t width)
{
    char digits[2 * sizeof value];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = hex_digits[value & 0xf];
        value >>= 4;
    } while (value);
    if (width > count)
        write_spaces(writer, width - count);
    write_bytes(writer, digits + sizeof digits - count, count);
}

/* Takes the decimals off the value, and spells them: "" or such as ".25". */
static struct number_text split_fraction(uint64_t *value, unsigned decimals)
{
    struct number_text fraction = {.text = ""};
    bool significant = false;
    for (unsigned place = decimals; place > 0 && (*value || significant); place--) {
        unsigned digit = *value % 10;
        *value /= 10;
        significant |= digit && place <= MAX_DIGITS;
        if (significant)
            fraction.text[place] = hex_digits[digit];
    }
    if (significant)
        fraction.text[0] = '.';
    return fraction;
}

void write_weight(struct writer *writer, uint64_t value, unsigned decimals)
{
    if (LIKELY(!decimals)) {
        write_decimal(writer, value);
        return;
    }
    struct number_text fraction = split_fraction(&value, decimals);
    write_decimal(writer, value);
    write_text(writer, fraction.text);
}

struct number_text format_count(uint64_t count)
{
    char digits[MAX_DIGITS + 1];
    int length = snprintf(digits, sizeof digits, "%llu", (unsigned long long)count);
    struct number_text number = {.text = ""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            number.text[to++] = ',';
        number.text[to++] = digits[from];
    }
    return number;
}

struct number_text format_percent(uint64_t part, uint64_t whole)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.2f%%",
             whole ? 100 * (double)part / (double)whole : 0);
    return number;
}

/* Three significant digits, or whole seconds. */
static struct number_text format_duration(double amount)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    bool is_whole = unit == 0 && amount == (double)(uint64_t)amount;
    int decimals = is_whole || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*f %s", decimals, amount, units[unit]);
    return number;
}

struct number_text format_weight(uint64_t value, unsigned decimals, const char *unit)
{
    if (strcmp(unit, "ns") == 0) {
        double amount = (double)value;
        while (decimals--)
            amount /= 10;
        return format_duration(amount);
    }
    struct number_text fraction = split_fraction(&value, decimals);
    CLEANUP(writer_free) struct writer text = {0};
    write_format(&text, "%s%s%s", format_count(value).text, fraction.text, *unit ? " " : "");
    bool is_one_sample = value == 1 && !*fraction.text && strcmp(unit, "samples") == 0;
    write_safe_text(&text, is_one_sample ? "sample" : unit);

    struct number_text number = {.text = ""};
    size_t length = min_u64(text.size, sizeof number.text - 1);
    while (length < text.size && (text.data[length] & 0xc0) == 0x80)
        length--;
    memcpy(number.text, text.data, length);
    return number;
}
