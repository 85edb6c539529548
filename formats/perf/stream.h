/* A window that moves over bytes, whether they are mapped or arrive piece by piece. What the window
 * starts with lies in `block`, and stays there while that is held. */
#pragma once

#include "formats/perf/blocks.h"

/* Returns how many bytes it gave: 0 if there are none for now. */
typedef size_t perf_stream_filler(void *context, uint8_t *buffer, size_t room);

struct perf_stream {
    struct perf_block_pool *pool;
    struct perf_block *block;
    struct bytes window;
    uint64_t offset; /* Of the window. */

    const struct input *input; /* If it is mapped. */
    perf_stream_filler *fill;
    void *context;
};

struct perf_stream perf_stream_over(struct perf_block_pool *pool, const struct input *input,
                                    struct bytes all, struct range part);
struct perf_stream perf_stream_from(struct perf_block_pool *pool, perf_stream_filler *fill,
                                    void *context);
void perf_stream_close(struct perf_stream *stream);

void perf_stream_refill(struct perf_stream *stream, size_t size);

/* The window, of at least that size if there is so much. At most half of PERF_BUFFER_SIZE. */
static inline struct bytes perf_stream_look(struct perf_stream *stream, size_t size)
{
    const struct perf_block *block = stream->block;
    if (UNLIKELY(!block || stream->window.size < size ||
                 stream->window.data >= block->bytes.data + block->bytes.size))
        perf_stream_refill(stream, size);
    return stream->window;
}

/* Moves on inside the window. */
static inline void perf_stream_advance(struct perf_stream *stream, size_t size)
{
    stream->window.data += size;
    stream->window.size -= size;
    stream->offset += size;
}

/* Moves on by any distance, and returns how far it came. */
uint64_t perf_stream_skip(struct perf_stream *stream, uint64_t size);
