#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum {
    ALIGNMENT = 8,
    /* Blocks grow, so that a small arena wastes little and a large one seldom calls malloc. */
    FIRST_BLOCK = 1024,
    MAX_BLOCK_SIZE = 256 * 1024,
};

struct arena_block {
    struct arena_block *next;
    _Alignas(ALIGNMENT) uint8_t data[];
};

static uint8_t *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = mem_alloc(1, sizeof *block + size);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        mem_exhausted();
    size = (max_u64(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->left) {
        arena->block_size = min_u64(max_u64(2 * arena->block_size, FIRST_BLOCK), MAX_BLOCK_SIZE);
        if (size > arena->block_size / 4)
            return add_block(arena, size);
        arena->next = add_block(arena, arena->block_size);
        arena->left = arena->block_size;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = mem_vformat(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (struct arena){0};
}
