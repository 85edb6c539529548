#include "formats/text/listing_stack.h"

#include <inttypes.h>

enum {
    MIN_ADDRESS_DIGITS = 6 /* As in 401000. A shorter word may be a name, such as "add". */
};

void listing_stack_start(struct listing_stack *stack, const char *input_name,
                         const struct text_options *options, struct profile *profile)
{
    *stack = (struct listing_stack){
        .frames = {.profile = profile, .options = options},
        .sum = count_sum_start(profile),
        .input = profile->inputs.count,
    };
    VECTOR_PUSH(&profile->inputs,
                (struct profile_input){.name = profile_intern(profile, input_name)});
    listing_stack_clear(stack);
}

void listing_stack_free(struct listing_stack *stack)
{
    script_frames_free(&stack->frames);
    string_pool_free(&stack->texts);
    VECTOR_FREE(&stack->lines);
    writer_free(&stack->key);
}

void listing_stack_clear(struct listing_stack *stack)
{
    stack->lines.count = stack->kernel_lines = 0;
    listing_stack_set_thread(stack, span_of(""), NOT_RECORDED);
}

void listing_stack_push(struct listing_stack *stack, struct span line)
{
    line = span_trim(line);
    VECTOR_PUSH(&stack->lines, string_pool_add(&stack->texts, line.start, span_length(line)));
}

/* Under Python 3, some versions of bcc print names as b'name'. */
static struct span without_quotes(struct span text)
{
    struct span inner = text;
    return span_take_prefix(&inner, "b'") && span_take_suffix(&inner, "'") ? inner : text;
}

void listing_stack_set_thread(struct listing_stack *stack, struct span name, int32_t pid)
{
    name = without_quotes(name);
    stack->thread = (struct profile_thread){
        .input = stack->input,
        .pid = pid,
        .tid = NOT_RECORDED,
        .name = string_pool_add(&stack->frames.profile->strings, name.start,
                                strnlen(name.start, span_length(name))),
    };
}

/* "+161", "+0xa1", or with the function's size, "+0xa1/0x130". */
static void drop_offset(struct span *symbol)
{
    const char *plus = memrchr(symbol->start, '+', span_length(*symbol));
    if (!plus || plus == symbol->start)
        return;
    struct span digits = {plus + 1, symbol->end};
    digits.end = span_find(digits, "/0x") ?: digits.end;
    uint64_t offset;
    if (span_to_hex(digits, &offset) && is_digit(*digits.start))
        symbol->end = plus;
}

/* bpftrace's "(/lib/libc.so.6)", or bcc's "[libc.so.6]". */
static struct span take_object(struct span *text)
{
    struct span none = {text->end, text->end}, rest = *text;
    const char *open =
        span_ends_with(rest, ")") ? span_find(rest, " (/") ?: span_find(rest, " ([") : NULL;
    if (open) {
        text->end = open;
        return (struct span){open + strlen(" ("), rest.end - 1};
    }
    struct span word = span_take_last_word(&rest);
    if (span_is_empty(rest) || span_starts_with(rest, "[") || !span_take_prefix(&word, "[") ||
        !span_take_suffix(&word, "]"))
        return none;
    *text = rest;
    return word;
}

static struct script_frame parse_frame(struct span text)
{
    struct script_frame frame = {0};
    if (span_equals(text, "[Missed User Stack]"))
        text = span_of(NAME_TRUNCATED);
    else if (span_equals(text, "[Missed Kernel Stack]"))
        text = span_of(NAME_SKIPPED);
    struct span rest = text, word = span_take_first_word(&rest);
    if (span_starts_with(word, "#") && span_length(word) > 1 && is_digit(word.start[1])) {
        text = rest;
        word = span_take_first_word(&rest);
    }
    bool is_address =
        span_starts_with(word, "0x") || (span_length(word) >= MIN_ADDRESS_DIGITS &&
                                         (is_digit(*word.start) || span_starts_with(word, "ffff")));
    uint64_t address;
    if (is_address && span_to_hex(word, &address)) {
        frame.address = address;
        text = rest;
        span_take_prefix(&text, ": "); /* SystemTap */
    }
    frame.object = take_object(&text);
    frame.symbol = without_quotes(text);
    drop_offset(&frame.symbol);
    if (span_starts_with(frame.symbol, "0x") && span_to_hex(frame.symbol, &address))
        frame.symbol.end = frame.symbol.start;
    return frame;
}

static struct span text_of(const struct listing_stack *stack, size_t index)
{
    return span_of(string_pool_get(&stack->texts, stack->lines.items[index]).text);
}

bool listing_stack_is_kernel_entry(const struct listing_stack *stack, size_t index)
{
    static const char *const entries[] = {
        "entry_SYS",
        "entry_INT80",
        "asm_exc_",
        "asm_sysvec_",
        "asm_common_interrupt",
        "asm_fred_entry",
        "ret_from_",
        "secondary_startup_64",
        "common_startup_64",
        "el0t_",
        "el0_sync",
        "__secondary_switched",
        "__primary_switched",
        "system_call_",
    };
    struct script_frame frame = parse_frame(text_of(stack, index));
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (span_starts_with(frame.symbol, entries[i]))
            return true;
    }
    return false;
}

/* The same line is another frame in the kernel, so the key of a known line has that too. */
static void add_frame(struct listing_stack *stack, size_t index, bool in_kernel)
{
    struct span text = text_of(stack, index);
    stack->key.size = 0;
    write_char(&stack->key, in_kernel ? 'k' : 'u');
    write_bytes(&stack->key, text.start, span_length(text));
    struct span key = {stack->key.data, stack->key.data + stack->key.size};
    if (script_frames_add_known(&stack->frames, key))
        return;
    struct script_frame frame = parse_frame(text);
    if (in_kernel || span_equals(frame.object, "kernel"))
        frame.object = span_of("[kernel.kallsyms]");
    script_frames_add_new(&stack->frames, key, frame);
}

struct error *listing_stack_add(struct listing_stack *stack, const struct lines *lines,
                                uint32_t event, uint64_t count)
{
    size_t kernel_lines = stack->lines.count;
    while (kernel_lines > stack->kernel_lines &&
           !listing_stack_is_kernel_entry(stack, kernel_lines - 1))
        kernel_lines--;
    for (size_t i = 0; i < stack->lines.count; i++)
        add_frame(stack, i, i < kernel_lines);
    if (!stack->lines.count && !stack->thread.name)
        script_frames_add_mark(&stack->frames, NAME_UNKNOWN);
    struct profile_entry entry = {
        .stack = script_frames_intern(&stack->frames),
        .thread = profile_add_thread(stack->frames.profile, stack->thread),
        .event = event,
    };
    script_frames_clear(&stack->frames);
    listing_stack_clear(stack);
    if (count_sum_add(&stack->sum, entry, (struct decimal_count){.whole = count}))
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "%s: line %" PRIu64 ": the counts add up to more than 64 bits hold",
                        input_name(lines->input), lines->number);
}
