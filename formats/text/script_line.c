#include "formats/text/script_line.h"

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
    /* A path need not balance its parentheses. */
    for (const char *at = text->end - 1; span_ends_with(*text, ")") && at > text->start; at--) {
        if (*at == '/' && at[-1] == '(' && (at - 1 == text->start || is_blank(at[-2]))) {
            struct span path = {at, text->end - 1};
            /* In "f (/src/a.js:3) (inlined)", that was a part of the name. */
            if (span_find(path, ") (") && !span_ends_with(path, ")") &&
                !span_find((struct span){span_find(path, ") ("), path.end}, ")/"))
                break;
            *text = span_trim((struct span){text->start, at - 1});
            return path;
        }
    }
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
