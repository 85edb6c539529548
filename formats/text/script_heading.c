#include "formats/text/script_heading.h"

#include "base/profile.h"
#include "formats/text/count.h"
#include "formats/text/script_extras.h"

enum {
    BILLION = 1000000000,
    /* perf pads these fields to a width, which tells them from other numbers. Each width counts
     * the space before the field. */
    PERIOD_WIDTH = 11,
    TIME_WIDTH = 14,
    ADDRESS_WIDTH = ADDRESS_COLUMNS + 1,
    MODE_WIDTH = 6,
    ID_DIGITS = 5,
    COMM_COLUMNS = 16,      /* Only where there is no call graph. */
    MAX_HEADING_WORDS = 20, /* Up to the time or the event. */
};

static bool parse_id(struct span word, int32_t *id)
{
    uint64_t number;
    bool negative = span_take_prefix(&word, "-");
    if (!span_to_decimal(word, &number) || number > (negative ? 1 : INT32_MAX))
        return false;
    *id = negative ? -(int32_t)number : (int32_t)number;
    return true;
}

static bool parse_ids(struct span word, struct script_heading *heading)
{
    const char *slash = span_find(word, "/");
    int32_t pid = NOT_RECORDED;
    if ((slash && !parse_id((struct span){word.start, slash}, &pid)) ||
        !parse_id((struct span){slash ? slash + 1 : word.start, word.end}, &heading->tid))
        return false;
    heading->pid = pid;
    return true;
}

static bool parse_cpu(struct span word, struct script_heading *heading)
{
    if (!span_take_prefix(&word, "[") || !span_take_suffix(&word, "]"))
        return false;
    return span_equals(word, "-01") || parse_id(word, &heading->cpu);
}

static bool consists_of(struct span word, const char *letters)
{
    for (const char *at = word.start; at < word.end; at++) {
        if (!*at || !strchr(letters, *at))
            return false;
    }
    return !span_is_empty(word);
}

/* -F +tod gives "2024-01-02 03:04:05.678901". */
static bool take_time_of_day(struct span *text)
{
    struct span rest = *text, time = span_take_last_word(&rest), date = span_take_last_word(&rest);
    bool found = span_length(date) == strlen("2024-01-02") && date.start[4] == '-' &&
                 consists_of(date, "0123456789-") && consists_of(time, "0123456789:.,");
    *text = found ? rest : *text;
    return found;
}

/* -F +misc gives a few letters in a column of their own. After an id they can be nothing else. */
static void take_mode(struct span *text, const char *next_field)
{
    struct span rest = *text, word = span_take_last_word(&rest), earlier = rest;
    struct span before = span_take_last_word(&earlier);
    struct script_heading probe;
    if (span_length(word) > 3 || !consists_of(word, "KUHGgMESp"))
        return;
    bool is_padded = next_field ? next_field - word.start >= MODE_WIDTH
                                : span_equals(word, "U") || span_equals(word, "K");
    if (is_padded || parse_cpu(before, &probe) || parse_ids(before, &probe))
        *text = rest;
}

/* In "Worker 1", the number is no thread id if perf would have padded it as one. Only a line that
 * keeps perf's columns can show that. */
static bool is_end_of_comm(struct span line, struct span word, bool keeps_columns)
{
    if (word.start - line.start < 2 || is_blank(word.start[-2]) || span_find(word, "/") ||
        span_length(word) >= ID_DIGITS)
        return false;
    return keeps_columns || (*line.start == ' ' && word.end - line.start == COMM_COLUMNS);
}

/* From the right, since a thread's name may hold anything. `text` starts the line. `next` is the
 * field after it, or is empty. */
static void parse_thread(struct span text, struct span next, struct script_heading *heading)
{
    struct span line = text;
    const char *next_field = span_is_empty(next) ? NULL : next.start;
    struct span before_next = span_trim(text);
    bool keeps_columns =
        next_field && next.start - before_next.end > 1 &&
        (next.end - before_next.end == TIME_WIDTH || next.end - before_next.end == PERIOD_WIDTH);
    if (take_time_of_day(&text))
        next_field = span_trim((struct span){text.end, line.end}).start;
    take_mode(&text, next_field);
    struct span rest = text, word = span_take_last_word(&rest);
    if (parse_cpu(word, heading)) {
        text = rest;
        word = span_take_last_word(&rest);
    }
    bool has_ids = !is_end_of_comm(line, word, keeps_columns) && parse_ids(word, heading);
    heading->comm = span_trim(has_ids ? rest : text);
}

/* `text` starts the line, and has no time. `next` is as for parse_thread(). */
static void parse_thread_and_period(struct span text, struct span next,
                                    struct script_heading *heading)
{
    struct span rest = text, word = span_take_last_word(&rest);
    struct script_heading probe = *heading;
    struct span earlier = rest, previous = span_take_last_word(&earlier);
    bool follows_ids =
        parse_cpu(previous, &probe) || (parse_ids(previous, &probe) && probe.pid != NOT_RECORDED);
    bool is_padded = span_is_empty(rest) ? word.end - text.start == PERIOD_WIDTH - 1
                                         : word.end - rest.end >= PERIOD_WIDTH;
    heading->has_period = span_to_decimal(word, &heading->period) && (follows_ids || is_padded);
    if (heading->has_period)
        parse_thread((struct span){text.start, word.start}, word, heading);
    else
        parse_thread(text, next, heading);
}

/* Where the first number starts that is as wide as an address: `addr`, `data_src`, `weight` or
 * `ip`. That is the end of the text if there is none. */
static const char *find_wide_number(struct span text)
{
    struct span rest = text;
    for (const char *previous = text.start; !span_is_empty(rest);) {
        struct span word = span_take_first_word(&rest);
        bool is_first = previous == text.start;
        /* A first word in 16 columns may also be a thread's name, such as "cc1". */
        bool is_wide = word.end - previous >= ADDRESS_WIDTH ||
                       (is_first && word.end - previous == ADDRESS_WIDTH - 1 &&
                        (is_digit(*word.start) || span_length(word) > strlen("deadbeef")));
        if (is_wide && is_perf_number(word))
            return previous;
        previous = word.end;
    }
    return text.end;
}

static struct script_heading empty_heading(struct span line)
{
    struct span none = {line.end, line.end};
    return (struct script_heading){.comm = none,
                                   .event = none,
                                   .details = none,
                                   .pid = NOT_RECORDED,
                                   .tid = NOT_RECORDED,
                                   .cpu = NOT_RECORDED};
}

struct script_heading parse_bare_heading(struct span line)
{
    struct script_heading heading = empty_heading(line);
    struct span before_trailing = without_trailing_fields(line);
    struct span start = {line.start, find_wide_number(before_trailing)};
    bool has_numbers = start.end < before_trailing.end;
    /* What looked like a page size may be all of a thread's name. */
    if (!has_numbers && line.end - start.end < ADDRESS_WIDTH - 1)
        start.end = line.end;
    heading.details = (struct span){has_numbers ? start.end : line.end, line.end};
    struct span next = heading.details;
    parse_thread_and_period(start, span_take_first_word(&next), &heading);
    return heading;
}

bool is_flat_sample(struct span line, const struct script_heading *bare)
{
    struct span frame = find_frame_in_details(bare);
    return *line.start != '\t' && !span_is_empty(frame) &&
           (frame.start > line.start || without_trailing_fields(line).end < line.end);
}

static bool parse_time(struct span word, uint64_t *time)
{
    char text[32];
    size_t length = span_length(word) - 1;
    if (!span_take_suffix(&word, ":") || !consists_of(word, "0123456789.,") || length > sizeof text)
        return false;
    /* A spreadsheet, or a tool that follows the locale, may have made the point a comma. */
    memcpy(text, word.start, length);
    char *point = memchr(text, ',', length) ?: memchr(text, '.', length);
    if (point)
        *point = '.';
    struct decimal_count seconds;
    if (!point || !parse_count((struct span){text, text + length}, &seconds))
        return false;
    *time =
        add_saturating(min_u64(seconds.whole, UINT64_MAX / BILLION) * BILLION, seconds.billionths);
    return true;
}

/* perf prints microseconds or nanoseconds, which a number in a thread's name hardly has. */
static bool has_all_decimals(struct span time)
{
    size_t decimals = strlen("000000");
    return span_length(time) > decimals + 1 &&
           consists_of((struct span){time.end - 1 - decimals, time.end - 1}, "0123456789");
}

static bool parse_event(struct span word, struct script_heading *heading)
{
    if (!span_take_suffix(&word, ":") || span_is_empty(word))
        return false;
    heading->event = word;
    return true;
}

/* `rest` follows the time, which ends at `start`. */
static void parse_after_time(const char *start, struct span rest, struct script_heading *heading)
{
    struct span after = rest, word = span_take_first_word(&after);
    struct span later = after;
    /* With neither period nor event, a number here is an address or a weight. */
    if (span_to_decimal(word, &heading->period) &&
        (word.end - start < ADDRESS_WIDTH || span_ends_with(span_take_first_word(&later), ":"))) {
        heading->has_period = true;
        start = word.end;
        word = span_take_first_word(&after);
    }
    heading->details = (struct span){parse_event(word, heading) ? word.end : start, rest.end};
}

static bool parse_untimed(struct span line, struct span event, struct script_heading *heading)
{
    struct span before = {line.start, event.start};
    if (consists_of(event, "0123456789:") || !parse_event(event, heading))
        return false;
    heading->details = (struct span){event.end, line.end};
    parse_thread_and_period(before, event, heading);
    /* "4005 Builtin: x (a.map)" is a frame. */
    return span_is_empty(heading->details) || heading->has_period ||
           (heading->tid != NOT_RECORDED && !span_is_empty(heading->comm)) ||
           find_wide_number(heading->details) < line.end ||
           (span_find(heading->event, ":") && span_find(heading->details, "="));
}

bool parse_script_heading(struct span line, struct script_heading *heading)
{
    *heading = empty_heading(line);
    struct span rest = line, event = heading->event, time = heading->event;
    const char *numbers = NULL;
    for (int words = 0; words < MAX_HEADING_WORDS && !span_is_empty(rest); words++) {
        struct span word = span_take_first_word(&rest);
        uint64_t nanoseconds;
        if (word.end[-1] != ':')
            continue;
        if (parse_time(word, &nanoseconds) && (span_is_empty(time) || has_all_decimals(word))) {
            time = word;
            heading->time = nanoseconds;
            if (has_all_decimals(word))
                break;
        }
        /* A word with a colon that ends within a thread's name gives way to a later one. */
        numbers = numbers ?: find_wide_number(line);
        if (word.end <= numbers &&
            (span_is_empty(event) || (event.end - span_trim(line).start < COMM_COLUMNS &&
                                      !span_find((struct span){event.start, event.end - 1}, ":"))))
            event = word;
    }
    if (span_is_empty(time))
        return parse_untimed(line, event, heading);
    heading->has_time = true;
    parse_thread((struct span){line.start, time.start}, time, heading);
    parse_after_time(time.end, (struct span){time.end, line.end}, heading);
    return true;
}

/* A data address, or a tracepoint's fields, may come first. */
struct span find_frame_in_details(const struct script_heading *heading)
{
    struct span rest = without_trailing_fields(heading->details), found = {rest.end, rest.end};
    for (const char *previous = rest.start; !span_is_empty(rest);) {
        struct span word = span_take_first_word(&rest);
        bool is_first = previous == heading->details.start;
        if (is_perf_number(word) &&
            (word.end - previous >= ADDRESS_WIDTH || (is_first && span_ends_with(rest, ")"))))
            found.start = previous;
        /* What follows is the target of a branch. */
        if (span_equals(word, "=>") && !span_is_empty(found))
            return (struct span){found.start, previous};
        previous = word.end;
    }
    return found;
}
