/* Heap allocation that never returns NULL.
 *
 * Sizes that come from input are checked against the input before they get here, so a failure
 * means that the machine is out of memory. That is the one error that does not travel up: it goes
 * to the handler that the program installed. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/common.h"

enum {
    CACHE_LINE = 64
};

/* The handler must not return. Without one, running out of memory aborts. */
void mem_on_exhaustion(void (*handler)(void));
_Noreturn void mem_exhausted(void);

/* For a program to call once, first: keeps large arrays cheap to grow. */
void mem_tune(void);

/* Zeroed room for count items. */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, starting at a line of the processor's cache. It is for small tables: all is touched. */
void *mem_alloc_lines(size_t count, size_t size) __attribute__((returns_nonnull));
/* As realloc: added room is not zeroed. */
void *mem_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *mem_strdup(const char *text) __attribute__((returns_nonnull));
char *mem_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *mem_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

#define NEW(type) ((type *)mem_alloc(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_alloc(count, sizeof(type)))

static inline void mem_free_cleanup(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE CLEANUP(mem_free_cleanup)
