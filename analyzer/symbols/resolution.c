#include "analyzer/symbols/resolution.h"

void resolution_free(struct resolution *resolution)
{
    free(resolution->addresses);
    VECTOR_FREE(&resolution->problems);
    arena_free(&resolution->arena);
    VECTOR_EACH (arena, &resolution->thread_arenas)
        arena_free(arena);
    VECTOR_FREE(&resolution->thread_arenas);
    *resolution = (struct resolution){0};
}
