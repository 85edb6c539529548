#include "formats/text/listing.h"

#include <inttypes.h>

#include "formats/text/event_outcome.h"
#include "formats/text/listing_stack.h"
#include "formats/text/messages.h"

enum {
    EXAMINED_LINES = 4000, /* A script may print other maps before the one with stacks. */
    PERF_ADDRESS_END = 17, /* The column at which `perf script` ends a frame's address. */
    LINES_PER_BANNER = 4,  /* A listing has at most one line of other text for so many. */
    MAX_BANNER_LINES = 8,  /* Besides these: what a tool prints as it starts and ends. */
};

/* The name of the map, if the line starts one of its elements: "@name[". Else empty. */
static struct span map_name(struct span line)
{
    line = span_trim(line);
    span_take_prefix(&line, "^C");
    const char *open = span_find(line, "[");
    struct span name = {line.start, open ?: line.start};
    return span_starts_with(name, "@") && !span_find(name, " ") ? name
                                                                : (struct span){line.end, line.end};
}

static bool opens_stack(struct span line)
{
    return span_ends_with(line, "[") || span_ends_with(line, ",");
}

static bool parse_block_count(struct span line, uint64_t *count)
{
    return is_blank(*line.start) && span_to_decimal(span_trim(line), count);
}

static bool is_perf_frame(struct span line)
{
    struct span rest = line, word = span_take_first_word(&rest);
    uint64_t address;
    return span_to_hex(word, &address) &&
           (*line.start == '\t' || word.end - line.start == PERF_ADDRESS_END);
}

struct listing_format find_listing_format(struct lines *lines)
{
    struct listing_format format = {0};
    size_t in_blocks = 0, others = 0, pending = 0;
    struct span line;
    for (size_t seen = 0; seen < EXAMINED_LINES && lines_next(lines, &line); seen++) {
        struct span name = map_name(line);
        uint64_t count;
        if (!span_is_empty(name) && opens_stack(line) &&
            span_length(name) < sizeof format.first_map) {
            memcpy(format.first_map, name.start, span_length(name));
            format.kind = LISTING_MAPS;
            return format;
        }
        if (span_is_empty(line))
            continue;
        if (pending && parse_block_count(line, &count)) {
            in_blocks += pending + 1;
            pending = 0;
        } else if (is_blank(*line.start) && !is_perf_frame(line) &&
                   !parse_block_count(line, &count)) {
            pending++;
        } else {
            others += pending + 1;
            pending = 0;
        }
    }
    if (in_blocks > others && others <= MAX_BANNER_LINES + in_blocks / LINES_PER_BANNER)
        format.kind = LISTING_BLOCKS;
    return format;
}

static struct error *add_stack(struct listing_stack *stack, const struct lines *lines,
                               uint32_t event, uint64_t count)
{
    if (listing_stack_add(stack, event, count))
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "%s: line %" PRIu64 ": the counts add up to more than 64 bits hold",
                        input_name(lines->input), lines->number);
}

/* "COMM (PID)", or stackcount's "COMM [PID]". */
static bool read_thread(struct listing_stack *stack, struct span text)
{
    struct span word = span_take_last_word(&text);
    uint64_t pid;
    bool is_enclosed = (span_take_prefix(&word, "(") && span_take_suffix(&word, ")")) ||
                       (span_take_prefix(&word, "[") && span_take_suffix(&word, "]"));
    if (!is_enclosed || !span_to_decimal(word, &pid) || pid > INT32_MAX)
        return false;
    listing_stack_set_thread(stack, span_trim(text), (int32_t)pid);
    return true;
}

/* offwaketime and wakeuptime put a thread's name at each end of a block, and their own folded
 * output has both as frames. */
static void read_block_line(struct listing_stack *stack, struct span line)
{
    struct span rest = line, word = span_take_first_word(&rest);
    if (span_equals(word, "--") && span_is_empty(rest))
        stack->kernel_lines = stack->lines.count;
    else if (span_equals(word, "waker:") || span_equals(word, "target:"))
        listing_stack_push(stack, rest);
    else if (span_equals(word, "--") || (span_equals(word, "-") && span_equals(rest, "-")))
        listing_stack_push(stack, word);
    else if (!read_thread(stack, span_equals(word, "-") ? rest : line))
        listing_stack_push(stack, line);
}

static struct error *read_blocks(struct lines *lines, struct listing_stack *stack)
{
    uint32_t event = profile_add_event(stack->frames.profile, (struct profile_event){0});
    struct span line;
    while (lines_next(lines, &line)) {
        uint64_t count;
        if (span_is_empty(line))
            continue;
        if (parse_block_count(line, &count)) {
            TRY(add_stack(stack, lines, event, count));
        } else if (span_equals(span_trim(line), "^C") || span_find(line, "Hit Ctrl-C")) {
            listing_stack_clear(stack); /* The stacks start here. */
        } else if (is_blank(*line.start)) {
            read_block_line(stack, line);
        } else if (stack->lines.count || is_tool_message(line)) {
            /* Other text is what the tool says before, between and after its stacks. */
            lines_skip(lines, line, "is neither a frame nor a count");
            if (!is_tool_message(line))
                listing_stack_push(stack, span_of(NAME_SKIPPED));
        }
        if (stack->lines.count > MAX_STACK_DEPTH)
            return lines_too_deep(lines);
    }
    if (stack->lines.count)
        lines_skip(lines, span_of(""), "ends a stack that has no count");
    return NULL;
}

/* An element of a bpftrace map. Its key is a list of stacks and other values, in any order. */
struct map_reader {
    struct lines *lines;
    struct listing_stack *stack;
    const char *wanted; /* NULL: every map. */
    struct string_pool passed_over;
    bool in_element, is_wanted, found_wanted;
    struct writer name;
    VECTOR(string_id) labels; /* The values that are neither stacks nor the thread's name. */
    size_t first_stack_lines; /* If a second stack has begun, the size of the first. */
};

static void map_reader_free(struct map_reader *reader)
{
    string_pool_free(&reader->passed_over);
    writer_free(&reader->name);
    VECTOR_FREE(&reader->labels);
}

/* The first value that is no number is taken for `comm`. */
static void read_values(struct map_reader *reader, struct span text)
{
    struct listing_stack *stack = reader->stack;
    while (!span_is_empty(text) && reader->labels.count <= MAX_STACK_DEPTH) {
        const char *comma = span_find(text, ",");
        struct span value = span_trim((struct span){text.start, comma ?: text.end});
        text.start = comma ? comma + 1 : text.end;
        uint64_t number;
        if (span_is_empty(value))
            continue;
        if (!stack->thread.name && !span_to_decimal(value, &number))
            listing_stack_set_thread(stack, value, NOT_RECORDED);
        else
            VECTOR_PUSH(&reader->labels,
                        string_pool_add(&stack->texts, value.start, span_length(value)));
    }
}

static void reverse(string_id *lines, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        string_id kept = lines[i];
        lines[i] = lines[count - 1 - i];
        lines[count - 1 - i] = kept;
    }
}

/* Of two stacks the first is the kernel's, as in @[kstack, ustack], unless only the second ends
 * as the kernel's do. */
static void put_kernel_stack_first(struct map_reader *reader)
{
    struct listing_stack *stack = reader->stack;
    size_t first = reader->first_stack_lines, all = stack->lines.count;
    if (!first || first == all)
        return;
    stack->kernel_lines = first;
    if (listing_stack_is_kernel_entry(stack, first - 1) ||
        !listing_stack_is_kernel_entry(stack, all - 1))
        return;
    reverse(stack->lines.items, all);
    reverse(stack->lines.items, all - first);
    reverse(stack->lines.items + all - first, first);
    stack->kernel_lines = all - first;
}

/* `value` is a number, or what stats() prints: "count 5, average 3, total 15". */
static struct error *end_element(struct map_reader *reader, struct span line, struct span value)
{
    struct listing_stack *stack = reader->stack;
    struct profile *profile = stack->frames.profile;
    const char *total = span_find(value, ", total ");
    uint64_t count;
    reader->in_element = false;
    if (!reader->is_wanted)
        return NULL;
    value.start = total ? total + strlen(", total ") : value.start;
    if (!span_to_decimal(span_trim(value), &count)) {
        lines_skip(reader->lines, line,
                   "ends a stack with no count such as count() or sum() gives");
        return NULL;
    }
    if (stack->lines.count + reader->labels.count > MAX_STACK_DEPTH)
        return lines_too_deep(reader->lines);
    put_kernel_stack_first(reader);
    while (reader->labels.count)
        VECTOR_PUSH(&stack->lines, reader->labels.items[--reader->labels.count]);
    if (profile->events.count >= UINT16_MAX)
        return error_create(ERROR_UNSUPPORTED, "%s: has more maps than the limit, %d",
                            input_name(reader->lines->input), UINT16_MAX);
    struct profile_event event = {
        .name = reader->wanted ? 0 : profile_intern(profile, writer_text(&reader->name))};
    return add_stack(stack, reader->lines, profile_add_event(profile, event), count);
}

static void begin_element(struct map_reader *reader, struct span line, struct span name)
{
    if (reader->in_element && reader->is_wanted)
        lines_skip(reader->lines, line, "follows a stack that has no count");
    listing_stack_clear(reader->stack);
    reader->labels.count = reader->first_stack_lines = reader->name.size = 0;
    write_bytes(&reader->name, name.start, span_length(name));
    reader->in_element = true;
    /* The name may be given without its "@". */
    reader->is_wanted = !reader->wanted || span_equals(name, reader->wanted) ||
                        span_equals((struct span){name.start + 1, name.end}, reader->wanted);
    reader->found_wanted |= reader->is_wanted;
    if (!reader->is_wanted && opens_stack(line))
        string_pool_add(&reader->passed_over, name.start, span_length(name));
}

static struct error *read_map_line(struct map_reader *reader, struct span line)
{
    struct span name = map_name(line), text = span_trim(line);
    if (!span_is_empty(name)) {
        begin_element(reader, line, name);
        text.start = name.end + 1;
    } else if (!reader->in_element) {
        return NULL; /* What the script printed itself, or a map without keys. */
    } else if (is_tool_message(line)) {
        lines_skip(reader->lines, line, IS_A_MESSAGE);
        return NULL;
    } else if (*text.start != ',' && *text.start != ']') {
        listing_stack_push(reader->stack, text);
        return NULL;
    }
    reader->first_stack_lines = reader->first_stack_lines ?: reader->stack->lines.count;
    const char *close = NULL;
    for (struct span rest = text; (rest.start = span_find(rest, "]:")); rest.start++)
        close = rest.start;
    read_values(reader, (struct span){text.start, close ?: text.end});
    return close ? end_element(reader, line, (struct span){close + strlen("]:"), text.end}) : NULL;
}

static struct error *read_maps(struct lines *lines, struct listing_stack *stack,
                               const char *first_map)
{
    const struct text_options *options = stack->frames.options;
    const char *wanted = options->event ?: first_map, *name = input_name(lines->input);
    CLEANUP(map_reader_free)
    struct map_reader reader = {
        .lines = lines, .stack = stack, .wanted = strcmp(wanted, "all") == 0 ? NULL : wanted};
    for (struct span line; lines_next(lines, &line);) {
        if (!span_is_empty(line))
            TRY(read_map_line(&reader, line));
        if (stack->lines.count + reader.labels.count > MAX_STACK_DEPTH)
            return lines_too_deep(lines);
    }
    if (reader.in_element && reader.is_wanted)
        lines_skip(lines, span_of(""), "ends a stack that has no count");
    return report_event_choice(&(struct event_outcome){.input = name,
                                                       .chosen = first_map,
                                                       .is_found = reader.found_wanted,
                                                       .others = &reader.passed_over},
                               options);
}

struct error *read_listing(struct lines *lines, const struct listing_format *format,
                           const struct text_options *options, struct profile *profile)
{
    CLEANUP(listing_stack_free) struct listing_stack stack;
    listing_stack_start(&stack, input_name(lines->input), options, profile);
    return format->kind == LISTING_MAPS ? read_maps(lines, &stack, format->first_map)
                                        : read_blocks(lines, &stack);
}
