#include "formats/text/listing_blocks.h"

#include "formats/text/messages.h"

bool parse_block_count(struct span line, uint64_t *count)
{
    return is_blank(*line.start) && span_to_decimal(span_trim(line), count);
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

struct error *read_blocks(struct lines *lines, struct listing_stack *stack)
{
    uint32_t event = profile_add_event(stack->frames.profile, (struct profile_event){0});
    struct span line;
    while (lines_next(lines, &line)) {
        uint64_t count;
        if (span_is_empty(line))
            continue;
        if (parse_block_count(line, &count)) {
            TRY(listing_stack_add(stack, lines, event, count));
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
