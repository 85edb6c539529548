#include "formats/text/script_extras.h"

enum {
    MICROSECOND_DIGITS = 6,
    PAGE_SIZE_FIELDS = 2, /* Of data, and of code. */
};

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

/* The first label of a field that has one, with the blank before it. Else the end of the text. */
static const char *find_label(struct span text)
{
    static const char *const labels[] = {"ABI", "ilen", "insn", "IPC", "BPF output"};
    struct span rest = text;
    for (const char *colon; (colon = span_find(rest, ":")); rest.start = colon + 1) {
        for (size_t i = 0; i < COUNT_OF(labels); i++) {
            struct span before = {text.start, colon};
            if (span_take_suffix(&before, labels[i]) &&
                (span_is_empty(before) || is_blank(before.end[-1])) &&
                (colon + 1 == text.end || is_blank(colon[1]) || is_digit(colon[1])))
                return before.end;
        }
    }
    return text.end;
}

/* A branch record is "FROM/TO/P/X/A/CYCLES". Gives the slash after TO in the first, or NULL. */
static const char *find_branch_flags(struct span text)
{
    for (const char *slash; (slash = span_find(text, "/")); text.start = slash + 1) {
        struct span flags = {slash + 1, text.end};
        if (span_is_empty(flags) || !is_one_of(*flags.start++, "PM-"))
            continue;
        span_take_prefix(&flags, "N");
        if (span_length(flags) > strlen("/X/A/") && flags.start[0] == '/' &&
            is_one_of(flags.start[1], "X-") && flags.start[2] == '/' &&
            is_one_of(flags.start[3], "A-") && flags.start[4] == '/' && is_digit(flags.start[5]))
            return slash;
    }
    return NULL;
}

/* The end of the last "(/path)" or "([name])" that a blank precedes, or NULL. */
static const char *find_object_end(struct span text)
{
    const char *open = NULL;
    for (struct span rest = text; (rest.start = span_find(rest, " (")); rest.start++) {
        if (span_length(rest) > 2 && is_one_of(rest.start[2], "/["))
            open = rest.start;
    }
    size_t depth = 0;
    for (const char *at = open; at && at < text.end; at++) {
        depth += *at == '(';
        if (*at == ')' && !--depth)
            return at + 1;
    }
    return NULL;
}

static struct span without_branches(struct span text)
{
    const char *flags = find_branch_flags(text);
    if (!flags)
        return text;
    text.end = flags;
    const char *object_end = find_object_end(text);
    struct span rest = text, word = span_take_last_word(&rest);
    if (span_starts_with(word, "0x"))
        return (struct span){text.start, word.start};
    /* perf puts no blank before `brstacksym`, so only an object or an offset ends the symbol. */
    text.end = object_end ?: span_find(word, "+0x") ?: word.start;
    return text;
}

/* "4K", "2M" or "N/A". */
static bool is_page_size(struct span word)
{
    uint64_t number;
    return span_equals(word, "N/A") ||
           (span_length(word) > 1 && is_one_of(word.end[-1], "BKMGT") &&
            span_to_decimal((struct span){word.start, word.end - 1}, &number) &&
            (number & (number - 1)) == 0);
}

struct span without_trailing_fields(struct span text)
{
    const char *label = find_label(text), *object_end;
    /* A name may hold a label, and is then followed by its object. */
    while (label < text.end && (object_end = find_object_end((struct span){label, text.end})) &&
           !find_branch_flags((struct span){label, object_end}))
        label = find_label((struct span){object_end, text.end});
    text.end = label;
    text = without_branches(text);
    while (!span_is_empty(text) && is_blank(text.end[-1]))
        text.end--;
    for (int i = 0; i <= PAGE_SIZE_FIELDS; i++) {
        struct span rest = text, word = span_take_last_word(&rest);
        const char *end = span_is_empty(rest) ? text.start : rest.end;
        uint64_t address;
        if (word.end - end == ADDRESS_COLUMNS && word.start - end > 1 &&
            span_to_hex(word, &address))
            return (struct span){text.start, end};
        if (i == PAGE_SIZE_FIELDS || !is_page_size(word))
            break;
        text.end = end;
    }
    return text;
}

bool is_trailing_fields(struct span line)
{
    if (*line.start == '\t')
        return span_starts_with(line, "\tinsn: ");
    struct span rest = line;
    return span_is_empty(without_trailing_fields(line)) ||
           find_branch_flags(span_take_first_word(&rest));
}

/* `brstackinsn` prints "\tADDRESS\tinsn: BYTES" under labels such as "\tmain+12:". */
static bool is_disassembly(struct span line)
{
    struct span rest = line, first = span_take_first_word(&rest);
    uint64_t address;
    if (*line.start != '\t')
        return false;
    if (span_to_hex(first, &address))
        return span_length(first) == ADDRESS_COLUMNS && first.end < line.end && *first.end == '\t';
    return span_ends_with(line, ":") || span_starts_with(first, "...") ||
           span_starts_with(line, "\tmismatch of LBR") || span_starts_with(line, "\tcannot ") ||
           span_starts_with(line, "\tblock ") || span_starts_with(line, "\tbrstack ");
}

/* Whether a word ends as a sample's time does. */
static bool has_time(struct span text)
{
    for (const char *colon; (colon = span_find(text, ":")); text.start = colon + 1) {
        uint64_t digits;
        if (colon - text.start > MICROSECOND_DIGITS &&
            span_to_decimal((struct span){colon - MICROSECOND_DIGITS, colon}, &digits))
            return true;
    }
    return false;
}

/* "|12       for (;;) {", with the number padded to eight columns. */
static bool is_source_code(struct span line)
{
    uint64_t number;
    struct span rest = line, word = span_take_first_word(&rest);
    return span_take_prefix(&word, "|") && span_to_decimal(word, &number) &&
           (span_is_empty(rest) || rest.start - word.end > 1) && !has_time(rest);
}

bool is_script_extra(struct span line)
{
    if (is_disassembly(line) || span_find(line, "\tmetric: "))
        return true;
    line = span_trim(line);
    struct span bytes = line, offset = span_take_first_word(&bytes);
    uint64_t number;
    bool is_bpf_bytes = span_length(offset) == strlen("0008:") && is_digit(*offset.start) &&
                        span_take_suffix(&offset, ":") && span_to_hex(offset, &number) &&
                        span_length(span_take_first_word(&bytes)) == 2;
    return is_bpf_bytes || is_source_code(line) || span_starts_with(line, "BPF string:") ||
           span_starts_with(line, "PERF_RECORD_");
}
