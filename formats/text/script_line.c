#include "formats/text/script_line.h"

#include "base/profile.h"
#include "formats/text/count.h"

enum {
    BILLION = 1000000000,
    /* perf pads these fields to a width, which tells them from other numbers. With the space
     * before: */
    PERIOD_WIDTH = 11,
    ADDRESS_WIDTH = 17,
    MAX_HEADING_WORDS = 16, /* Up to the time or the event. */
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

/* -F +misc gives a few letters, and -F +tod a date and a time of day. */
static bool is_mode_or_date(struct span word)
{
    return (span_length(word) <= 3 && consists_of(word, "KUHGgMESp")) ||
           (span_length(word) >= strlen("00:00:00") && consists_of(word, "0123456789-:.") &&
            !consists_of(word, "0123456789"));
}

/* From the right, since a thread's name may hold anything. */
static void parse_thread(struct span text, struct script_heading *heading)
{
    struct span rest = text, word = span_take_last_word(&rest);
    while (is_mode_or_date(word))
        word = span_take_last_word(&rest);
    if (parse_cpu(word, heading)) {
        text = rest;
        word = span_take_last_word(&rest);
    }
    heading->comm = span_trim(parse_ids(word, heading) ? rest : text);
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
    heading.details = line;
    heading.details = find_frame_in_details(&heading);
    parse_thread((struct span){line.start, heading.details.start}, &heading);
    return heading;
}

bool is_flat_sample(struct span line, const struct script_heading *bare)
{
    return *line.start != '\t' && !span_is_empty(bare->details) && bare->details.start > line.start;
}

static bool parse_time(struct span word, uint64_t *time)
{
    struct decimal_count seconds;
    if (!span_take_suffix(&word, ":") || !consists_of(word, "0123456789.") ||
        !span_find(word, ".") || !parse_count(word, &seconds))
        return false;
    *time =
        add_saturating(min_u64(seconds.whole, UINT64_MAX / BILLION) * BILLION, seconds.billionths);
    return true;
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
    /* With neither period nor event, a number here is an address. */
    if (span_to_decimal(word, &heading->period) && word.end - start != ADDRESS_WIDTH &&
        word.end - start != ADDRESS_WIDTH + 1) {
        heading->has_period = true;
        start = word.end;
        word = span_take_first_word(&after);
    }
    heading->details = (struct span){parse_event(word, heading) ? word.end : start, rest.end};
}

/* `before` is all that precedes the event, in a heading with no time. */
static void parse_before_event(struct span before, struct script_heading *heading)
{
    struct span rest = before, word = span_take_last_word(&rest);
    struct script_heading probe = *heading;
    struct span earlier = rest, previous = span_take_last_word(&earlier);
    bool follows_ids =
        parse_cpu(previous, &probe) || (parse_ids(previous, &probe) && probe.pid != NOT_RECORDED);
    heading->has_period = span_to_decimal(word, &heading->period) && !span_is_empty(rest) &&
                          (follows_ids || word.end - rest.end >= PERIOD_WIDTH);
    parse_thread(heading->has_period ? rest : before, heading);
}

bool parse_script_heading(struct span line, struct script_heading *heading)
{
    *heading = empty_heading(line);
    struct span rest = line, event = heading->event;
    for (int words = 0; words < MAX_HEADING_WORDS && !span_is_empty(rest); words++) {
        struct span word = span_take_first_word(&rest);
        if (word.end[-1] != ':')
            continue;
        if (parse_time(word, &heading->time)) {
            heading->has_time = true;
            parse_thread((struct span){line.start, word.start}, heading);
            parse_after_time(word.end, rest, heading);
            return true;
        }
        if (span_is_empty(event) && words)
            event = word;
    }
    if (!parse_event(event, heading))
        return false;
    heading->details = (struct span){event.end, line.end};
    parse_before_event((struct span){line.start, event.start}, heading);
    /* "4005 Builtin: x (a.map)" is a frame. */
    return span_is_empty(heading->details) || heading->has_period ||
           (heading->tid != NOT_RECORDED && !span_is_empty(heading->comm));
}

/* `reflame script -v` adds words in brackets after the object. */
static struct span without_explanations(struct span line)
{
    struct span rest = line;
    while (span_ends_with(rest, "]") && span_starts_with(span_take_last_word(&rest), "[")) {
        if (span_ends_with(rest, ")"))
            return rest;
    }
    return line;
}

/* The object may hold parentheses too, as in "(/tmp/a.out (deleted))". A function's parameter list
 * has no space before it. */
static struct span take_object(struct span *text)
{
    struct span none = {text->end, text->end};
    size_t depth = 0;
    for (const char *at = text->end; span_ends_with(*text, ")") && at-- > text->start;) {
        depth += *at == ')';
        if (*at != '(' || --depth)
            continue;
        if (at > text->start && !is_blank(at[-1]))
            return none;
        struct span object = {at + 1, text->end - 1};
        *text = span_trim((struct span){text->start, at});
        return object;
    }
    return none;
}

static uint64_t take_offset(struct span *text)
{
    const char *plus = span_is_empty(*text) ? NULL : memrchr(text->start, '+', span_length(*text));
    uint64_t offset;
    if (!plus || !span_starts_with((struct span){plus, text->end}, "+0x") ||
        !span_to_hex((struct span){plus + 1, text->end}, &offset))
        return 0;
    text->end = plus;
    return offset;
}

bool parse_script_frame(struct span line, struct script_frame *frame)
{
    bool indented = !span_is_empty(line) && is_blank(*line.start);
    if (!span_to_hex(span_take_first_word(&line), &frame->address) ||
        (!span_is_empty(line) && memchr(line.start, '\0', span_length(line))))
        return false;
    frame->symbol = without_explanations(line);
    frame->object = take_object(&frame->symbol);
    take_offset(&frame->object);
    frame->offset = take_offset(&frame->symbol);
    return indented || !span_is_empty(frame->object) || frame->offset ||
           frame->address > UINT32_MAX;
}

/* A data address, or a tracepoint's fields, may come first. */
struct span find_frame_in_details(const struct script_heading *heading)
{
    struct span rest = heading->details, found = {rest.end, rest.end};
    uint64_t address;
    for (const char *previous = rest.start; !span_is_empty(rest);) {
        struct span word = span_take_first_word(&rest);
        bool is_first = previous == heading->details.start;
        if (span_to_hex(word, &address) &&
            (word.end - previous >= ADDRESS_WIDTH || (is_first && span_ends_with(rest, ")"))))
            found.start = previous;
        /* What follows is the target of a branch. */
        if (span_equals(word, "=>") && !span_is_empty(found))
            return (struct span){found.start, previous};
        previous = word.end;
    }
    return found;
}

bool parse_script_source(struct span line, struct script_source *source)
{
    if (span_is_empty(line) || *line.start != ' ')
        return false;
    line = span_trim(line);
    *source = (struct script_source){
        .file = {line.end, line.end}, .line = 0, .inlined = span_take_suffix(&line, " (inlined)")};
    const char *discriminator = span_find(line, " (discriminator ");
    line.end = discriminator ? discriminator : line.end;
    /* Where perf has no line, it prints "libc.so.6[2a1f0]" or "main+16". */
    uint64_t number;
    const char *mark = line.end;
    while (mark > line.start && !strchr(":[+", mark[-1]))
        mark--;
    if (mark == line.start)
        return false;
    if (mark[-1] == '[')
        return span_take_suffix(&line, "]") && span_to_hex((struct span){mark, line.end}, &number);
    if (!span_to_decimal((struct span){mark, line.end}, &number))
        return false;
    if (mark[-1] == ':' && number && number <= UINT32_MAX) {
        source->file = (struct span){line.start, mark - 1};
        source->line = number;
    }
    return true;
}

bool is_script_extra(struct span line)
{
    line = span_trim(line);
    return span_starts_with(line, "ABI:") || span_starts_with(line, "insn:") ||
           span_starts_with(line, "ilen:") || span_starts_with(line, "IPC:") ||
           span_starts_with(line, "|") || span_starts_with(line, "PERF_RECORD_");
}
