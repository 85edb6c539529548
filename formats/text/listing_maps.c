#include "formats/text/listing_maps.h"

#include "formats/text/event_outcome.h"
#include "formats/text/messages.h"

struct span bpftrace_map_name(struct span line)
{
    line = span_trim(line);
    span_take_prefix(&line, "^C");
    const char *open = span_find(line, "[");
    struct span name = {line.start, open ?: line.start};
    return span_starts_with(name, "@") && !span_find(name, " ") ? name
                                                                : (struct span){line.end, line.end};
}

bool bpftrace_opens_stack(struct span line)
{
    return span_ends_with(line, "[") || span_ends_with(line, ",");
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
    return listing_stack_add(stack, reader->lines, profile_add_event(profile, event), count);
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
    if (!reader->is_wanted && bpftrace_opens_stack(line))
        string_pool_add(&reader->passed_over, name.start, span_length(name));
}

static struct error *read_map_line(struct map_reader *reader, struct span line)
{
    struct span name = bpftrace_map_name(line), text = span_trim(line);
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

struct error *read_bpftrace_maps(struct lines *lines, struct listing_stack *stack,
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
