#include "formats/perf/tracing_data.h"

#define MAGIC "\x17\x08\x44tracing"

enum {
    NAME_LENGTH_MAX = 512
};

/* The rest of the first line that starts with the key. */
static struct bytes line_after(struct bytes text, const char *key)
{
    const uint8_t *found = text.size ? memmem(text.data, text.size, key, strlen(key)) : NULL;
    if (!found)
        return (struct bytes){0};
    const uint8_t *start = found + strlen(key);
    const uint8_t *end = memchr(start, '\n', text.data + text.size - start);
    return (struct bytes){start, end ? end - start : 0};
}

static void read_format(struct perf_metadata *metadata, const char *system, struct bytes format)
{
    struct bytes name = line_after(format, "name: "), digits = line_after(format, "\nID: ");
    if (!name.size || !digits.size)
        return;
    uint64_t id = 0;
    for (size_t i = 0; i < digits.size; i++)
        id = 10 * id + (digits.data[i] - '0');
    map_insert(&metadata->tracepoint_names, id)->pointer =
        arena_format(&metadata->arena, "%.*s:%.*s", NAME_LENGTH_MAX, system,
                     (int)min_u64(name.size, NAME_LENGTH_MAX), (const char *)name.data);
}

static void read_formats(struct perf_metadata *metadata, struct cursor *cursor, const char *system)
{
    for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--)
        read_format(metadata, system, cursor_bytes(cursor, cursor_u64(cursor)));
}

void perf_read_tracing_data(struct perf_metadata *metadata, struct bytes data)
{
    struct cursor cursor = cursor_over(data, false);
    const uint8_t *magic = cursor_take(&cursor, strlen(MAGIC));
    if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
        return;
    cursor_string(&cursor); /* version */
    cursor.big_endian = cursor_u8(&cursor);
    cursor_skip(&cursor, 1 + 4); /* The sizes of a long and of a page. */
    for (int i = 0; i < 2; i++) {
        cursor_string(&cursor); /* "header_page", "header_event" */
        cursor_skip(&cursor, cursor_u64(&cursor));
    }
    read_formats(metadata, &cursor, "ftrace");
    for (uint32_t left = cursor_u32(&cursor); left && !cursor.failed; left--)
        read_formats(metadata, &cursor, cursor_string(&cursor));
}
