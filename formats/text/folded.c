#include "formats/text/folded.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/text/messages.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* A crash leaves zeros in place of text, and what is around them is parts of two lines. */
static const char HOLE[4];

/* One column of counts, and the profile that it goes to. */
struct column {
    struct count_sum sum;
    struct profile_entry entry;
    bool no_inline;
    struct map location_of_name; /* The id plus one. */
    /* Sorted lines start as the line before did, so its frames are kept. */
    struct writer previous;
    VECTOR(struct prefix {
        size_t length; /* With the semicolon after it. */
        stack_id stack;
    })
    prefixes;
};

static void column_start(struct column *column, const struct input *input,
                         const struct text_options *options, struct profile *profile)
{
    struct profile_thread thread = {
        .input = profile->inputs.count, .pid = NOT_RECORDED, .tid = NOT_RECORDED};
    VECTOR_PUSH(&profile->inputs,
                (struct profile_input){.name = profile_intern(profile, input_name(input))});
    column->sum = count_sum_start(profile);
    column->entry.thread = profile_add_thread(profile, thread);
    column->entry.event = profile_add_event(profile, (struct profile_event){0});
    column->no_inline = options->no_inline;
}

static void column_free(struct column *column)
{
    map_free(&column->location_of_name);
    writer_free(&column->previous);
    VECTOR_FREE(&column->prefixes);
}

/* Text that went through a web page or a word processor may have no-break spaces. */
bool parse_folded_line(struct span line, struct folded_line *parsed)
{
    struct span count = {line.end, line.end};
    while (count.start > line.start && !is_blank(count.start[-1]) &&
           count.start[-1] != NO_BREAK_SPACE[1])
        count.start--;
    parsed->stack = (struct span){line.start, count.start};
    if (!span_take_suffix(&parsed->stack, NO_BREAK_SPACE) &&
        (span_is_empty(parsed->stack) || !is_blank(parsed->stack.end[-1])))
        return false;
    parsed->stack = span_trim(parsed->stack);
    return !span_is_empty(parsed->stack) && parse_count(count, &parsed->count) &&
           !memmem(line.start, span_length(line), HOLE, sizeof HOLE);
}

bool is_folded_comment(struct span line)
{
    line = span_trim(line);
    struct folded_line parsed;
    return span_take_prefix(&line, "#") &&
           (span_is_empty(line) || is_blank(*line.start) || *line.start == '#' ||
            !parse_folded_line(line, &parsed) || !span_find(parsed.stack, ";"));
}

/* The tag stays in the name, so that folding folded stacks changes nothing. */
enum frame_kind folded_frame_kind(struct span name)
{
    if (span_ends_with(name, "_[k]") || span_equals(name, "[kernel]"))
        return FRAME_KERNEL;
    if (span_ends_with(name, "_[j]"))
        return FRAME_JIT;
    if (span_equals(name, NAME_TRUNCATED) || span_equals(name, NAME_SKIPPED))
        return FRAME_GAP;
    return span_equals(name, NAME_UNKNOWN) ? FRAME_UNKNOWN : FRAME_PROGRAM;
}

/* A profile's names end at a zero byte, so one that has any is kept as it will be shown. */
static string_id intern_name(struct profile *profile, struct span name)
{
    if (!memchr(name.start, '\0', span_length(name)))
        return string_pool_add(&profile->strings, name.start, span_length(name));
    CLEANUP(writer_free) struct writer spelled = {0};
    write_safe_bytes(&spelled, name.start, span_length(name));
    return profile_intern(profile, writer_text(&spelled));
}

static stack_id push_frame(struct column *column, stack_id caller, struct span name)
{
    bool inlined = span_ends_with(name, "_[i]");
    if (span_is_empty(name) || (inlined && column->no_inline))
        return caller;
    struct profile *profile = column->sum.profile;
    string_id id = intern_name(profile, name);
    union map_value *known = map_insert(&column->location_of_name, id);
    if (!known->number) {
        struct location location = {
            .object = NO_ID, .name = id, .kind = folded_frame_kind(name), .inlined = inlined};
        known->number = profile_add_location(profile, &location) + 1;
    }
    return stack_tree_push(&profile->stacks, caller, known->number - 1);
}

static size_t common_length(const struct writer *previous, struct span text)
{
    size_t most = min_u64(previous->size, span_length(text)), length = 0;
    while (length + sizeof(uint64_t) <= most &&
           memcmp(previous->data + length, text.start + length, sizeof(uint64_t)) == 0)
        length += sizeof(uint64_t);
    while (length < most && previous->data[length] == text.start[length])
        length++;
    return length;
}

static stack_id intern_stack(struct column *column, struct span text)
{
    size_t common = common_length(&column->previous, text);
    column->previous.size = common;
    write_bytes(&column->previous, text.start + common, span_length(text) - common);
    while (column->prefixes.count && VECTOR_LAST(&column->prefixes).length > common)
        column->prefixes.count--;

    struct prefix prefix =
        column->prefixes.count ? VECTOR_LAST(&column->prefixes) : (struct prefix){0};
    for (;;) {
        const char *start = text.start + prefix.length, *end = memchr(start, ';', text.end - start);
        prefix.stack = push_frame(column, prefix.stack, (struct span){start, end ? end : text.end});
        if (!end)
            return prefix.stack;
        prefix.length = end + 1 - text.start;
        VECTOR_PUSH(&column->prefixes, prefix);
    }
}

static bool is_too_deep(struct span stack)
{
    if (LIKELY(span_length(stack) <= MAX_STACK_DEPTH))
        return false;
    size_t frames = 1;
    for (const char *at = stack.start; at < stack.end && frames <= MAX_STACK_DEPTH; at++)
        frames += *at == ';';
    return frames > MAX_STACK_DEPTH;
}

static struct error *column_add(struct column *column, const struct lines *lines, struct span stack,
                                struct decimal_count count)
{
    if (!column->sum.profile || (!count.whole && !count.billionths))
        return NULL;
    if (is_too_deep(stack))
        return lines_too_deep(lines);
    column->entry.stack = intern_stack(column, stack);
    if (column->entry.stack == EMPTY_STACK)
        column->entry.stack = push_frame(column, EMPTY_STACK, span_of(NAME_UNKNOWN));
    if (count_sum_add(&column->sum, column->entry, count))
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "%s: line %" PRIu64 ": the counts add up to more than 64 bits hold; "
                        "divide them all by one number",
                        input_name(lines->input), lines->number);
}

struct error *read_folded(struct lines *lines, bool two_columns, const struct text_options *options,
                          struct profile *profile)
{
    const struct input *input = lines->input;
    CLEANUP(column_free) struct column before = {0}, after = {0};
    column_start(&after, input, options, profile);
    if (two_columns && options->first_column)
        column_start(&before, input, options, options->first_column);
    else if (two_columns)
        report(options->reporter, REPORT_NOTE,
               "%s: has two columns of counts, before and after; reading the second",
               input_name(input));

    for (struct span line; lines_next(lines, &line);) {
        struct folded_line last, first = {0};
        if (span_is_empty(line) || is_folded_comment(line))
            continue;
        if (is_tool_message(line)) {
            lines_skip(lines, line, IS_A_MESSAGE);
        } else if (!parse_folded_line(line, &last)) {
            lines_skip(lines, line, "is not a stack and a count such as 12 or 0.5");
        } else if (two_columns && !parse_folded_line(last.stack, &first)) {
            lines_skip(lines, line, "has one count where the others have two");
        } else {
            struct span stack = two_columns ? first.stack : last.stack;
            TRY(column_add(&before, lines, stack, first.count));
            TRY(column_add(&after, lines, stack, last.count));
        }
    }
    if (before.sum.rounded || after.sum.rounded)
        report(options->reporter, REPORT_WARNING,
               "%s: the counts are so large that some of their decimals are dropped",
               input_name(input));
    return NULL;
}
