#include "formats/perf/stream.h"

#include <string.h>

struct perf_stream perf_stream_over(struct perf_block_pool *pool, const struct input *input,
                                    struct bytes all, struct range part)
{
    return (struct perf_stream){.pool = pool,
                                .window = bytes_slice(all, part.start, part.end - part.start),
                                .offset = part.start,
                                .input = input};
}

struct perf_stream perf_stream_from(struct perf_block_pool *pool, perf_stream_filler *fill,
                                    void *context)
{
    return (struct perf_stream){.pool = pool, .fill = fill, .context = context};
}

void perf_stream_close(struct perf_stream *stream)
{
    perf_block_drop(stream->pool, stream->block);
    stream->block = NULL;
    stream->window = (struct bytes){0};
}

/* Mapped blocks begin and end where page tables do. */
static void enter_mapped_block(struct perf_stream *stream)
{
    struct perf_block *left = stream->block;
    const uint8_t *at = stream->window.data;
    if (!stream->window.size || (left && at < left->bytes.data + left->bytes.size))
        return;
    size_t behind = (uintptr_t)at % INPUT_EVICT_UNIT, ahead = INPUT_EVICT_UNIT - behind;
    behind = min_u64(behind, stream->offset);
    struct bytes bytes = {at - behind, behind + min_u64(ahead, stream->window.size)};
    stream->block = perf_block_mapped(stream->pool, stream->input, bytes, left);
    if (left)
        perf_block_set_aside(stream->pool, left);
    perf_block_drop(stream->pool, left);
}

static size_t room_from_window(const struct perf_stream *stream)
{
    return stream->block ? stream->block->buffer + PERF_BUFFER_SIZE - stream->window.data : 0;
}

static void move_to_new_buffer(struct perf_stream *stream)
{
    struct perf_block *fresh = perf_block_buffer(stream->pool, PERF_BUFFER_SIZE);
    if (stream->window.size)
        memcpy(fresh->buffer, stream->window.data, stream->window.size);
    perf_block_drop(stream->pool, stream->block);
    stream->block = fresh;
    stream->window.data = fresh->buffer;
}

void perf_stream_refill(struct perf_stream *stream, size_t size)
{
    if (!stream->fill) {
        enter_mapped_block(stream);
        return;
    }
    if (room_from_window(stream) < size)
        move_to_new_buffer(stream);
    while (stream->window.size < size) {
        size_t room = room_from_window(stream) - stream->window.size;
        size_t count =
            stream->fill(stream->context, stream->block->buffer + PERF_BUFFER_SIZE - room, room);
        if (!count)
            break;
        stream->window.size += count;
    }
}

uint64_t perf_stream_skip(struct perf_stream *stream, uint64_t size)
{
    uint64_t left = size;
    while (left && perf_stream_look(stream, 1).size) {
        size_t step = min_u64(left, stream->window.size);
        perf_stream_advance(stream, step);
        left -= step;
    }
    return size - left;
}
