#include "formats/text/lines.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "formats/text/options.h"

enum {
    EXCERPT_COLUMNS = 60,
    MAX_LOOKED_AHEAD = 16 << 20, /* Bounds the memory for telling the text's format. */
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DOS_END_OF_FILE "\x1a"

struct lines lines_start(struct input *input, const struct reporter *reporter)
{
    return (struct lines){.input = input,
                          .transcoder = transcoder_start(input),
                          .reporter = reporter,
                          .looking_ahead = true};
}

void lines_look_again(struct lines *lines)
{
    lines->next = lines->number = 0;
}

void lines_rewind(struct lines *lines)
{
    lines->looking_ahead = false;
    lines_look_again(lines);
}

void lines_free(struct lines *lines)
{
    writer_free(&lines->buffer);
    error_destroy(lines->failure);
    for (size_t i = 0; i < LISTED_LINES; i++)
        free(lines->complaints[i]);
}

static void read_more(struct lines *lines)
{
    struct writer *buffer = &lines->buffer;
    const struct input *input = lines->input;
    if (buffer->size - lines->next > MAX_LINE_LENGTH) {
        lines->transcoder.at_end = true;
        lines->failure =
            error_create(ERROR_UNSUPPORTED, "%s: line %" PRIu64 " is longer than the limit, %d MiB",
                         input_name(input), lines->number + 1, MAX_LINE_LENGTH >> 20);
        return;
    }
    if (lines->next && !lines->looking_ahead) {
        buffer->size -= lines->next;
        memmove(buffer->data, buffer->data + lines->next, buffer->size);
        lines->next = 0;
    }
    lines->failure = transcoder_read(&lines->transcoder, buffer);
    lines->is_refused = lines->failure && lines->failure->kind == ERROR_UNSUPPORTED;
    struct input_progress progress = input_progress(input);
    report_progress(lines->reporter, input_name(input), progress.done, progress.total);
}

/* Finds the length of the next line. What a failure cut short is no line. */
static bool find_line(struct lines *lines, size_t *length)
{
    for (size_t searched = 0;; read_more(lines)) {
        *length = lines->buffer.size - lines->next;
        if (*length > searched) {
            const char *start = lines->buffer.data + lines->next;
            const char *end = memchr(start + searched, '\n', *length - searched);
            if (end) {
                *length = end - start;
                return true;
            }
        }
        searched = *length;
        if (lines->transcoder.at_end)
            return *length && !lines->failure;
    }
}

bool lines_next(struct lines *lines, struct span *line)
{
    size_t length;
    if ((lines->looking_ahead && lines->next > MAX_LOOKED_AHEAD) || !find_line(lines, &length))
        return false;
    const char *start = lines->buffer.data + lines->next;
    lines->next = min_u64(lines->next + length + 1, lines->buffer.size);
    lines->number++;
    *line = (struct span){start, start + length};
    /* Files that were joined have these marks in the middle. */
    while (span_take_prefix(line, BYTE_ORDER_MARK))
        continue;
    span_take_suffix(line, DOS_END_OF_FILE);
    while (line->end > line->start && is_blank(line->end[-1]))
        line->end--;
    return true;
}

char *line_excerpt(struct span line)
{
    line = span_trim(line);
    size_t length = text_fit(line.start, span_length(line), EXCERPT_COLUMNS);
    CLEANUP(writer_free) struct writer text = {0};
    write_safe_bytes(&text, line.start, length);
    return mem_format("\"%s%s\"", writer_text(&text), length < span_length(line) ? "..." : "");
}

void lines_skip(struct lines *lines, struct span line, const char *why)
{
    AUTO_FREE char *excerpt = line_excerpt(line);
    AUTO_FREE char *complaint = mem_format("%s: line %" PRIu64 " %s, and is left out: %s",
                                           input_name(lines->input), lines->number, why, excerpt);
    if (lines->skipped < LISTED_LINES)
        lines->complaints[lines->skipped] = TAKE(complaint);
    else
        report(lines->reporter, REPORT_DETAIL, "%s", complaint);
    lines->skipped++;
}

struct error *lines_too_deep(const struct lines *lines)
{
    return error_create(ERROR_UNSUPPORTED, "%s: line %" PRIu64 ": " TOO_DEEP,
                        input_name(lines->input), lines->number);
}

void lines_report_skipped(const struct lines *lines)
{
    for (size_t i = 0; i < min_u64(lines->skipped, LISTED_LINES); i++)
        report(lines->reporter, REPORT_WARNING, "%s", lines->complaints[i]);
    if (lines->skipped > LISTED_LINES)
        report(lines->reporter, REPORT_WARNING, "%s: %s lines in all are left out; -v lists them",
               input_name(lines->input), format_count(lines->skipped).text);
}
