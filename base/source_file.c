#include "base/source_file.h"

#include "base/vector.h"

void source_file_set_text(struct source_file *file, struct bytes text)
{
    static const uint8_t byte_order_mark[] = {0xef, 0xbb, 0xbf};
    size_t at = 0;
    if (text.size >= sizeof byte_order_mark &&
        memcmp(text.data, byte_order_mark, sizeof byte_order_mark) == 0)
        at = sizeof byte_order_mark;
    VECTOR(uint32_t) starts = {0};
    while (at < text.size) {
        VECTOR_PUSH(&starts, at);
        const uint8_t *newline = memchr(text.data + at, '\n', text.size - at);
        at = newline ? (size_t)(newline - text.data) + 1 : text.size;
    }
    file->line_count = starts.count;
    VECTOR_PUSH(&starts, text.size);
    file->line_starts = starts.items;
    file->text = text;
}

void source_file_free(struct source_file *file)
{
    free(file->line_starts);
}

const char *source_file_line(const struct source_file *file, uint32_t line, size_t *length)
{
    *length = 0;
    if (!line || line > file->line_count)
        return NULL;
    const char *start = (const char *)file->text.data + file->line_starts[line - 1];
    *length = file->line_starts[line] - file->line_starts[line - 1];
    while (*length && (start[*length - 1] == '\n' || start[*length - 1] == '\r'))
        --*length;
    return start;
}
