#include "base/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Twice a huge page, so that a block holds at least one whole. */
    MIN_SIZE_FOR_HUGE_PAGES = 4 << 20
};

static void (*exhaustion_handler)(void);

void mem_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void mem_exhausted(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

static void *checked(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

/* Touching a large array for the first time costs a fault for each page, which adds up to a sixth
 * of a run. With huge pages it is one fault in 512. The advice covers all of the block's mapping:
 * to split that would keep realloc from moving it. */
static void *prefer_huge_pages(void *memory, size_t size)
{
    if (size >= MIN_SIZE_FOR_HUGE_PAGES) {
        size_t misalignment = (uintptr_t)memory % getpagesize();
        madvise((char *)memory - misalignment, misalignment + malloc_usable_size(memory),
                MADV_HUGEPAGE);
    }
    return memory;
}

void *mem_alloc(size_t count, size_t size)
{
    return prefer_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    return prefer_huge_pages(checked(reallocarray(memory, count ? count : 1, size ? size : 1)),
                             count * size);
}

void *mem_alloc_lines(size_t count, size_t size)
{
    size_t bytes = (count * size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return memset(checked(aligned_alloc(CACHE_LINE, bytes)), 0, bytes);
}

char *mem_strdup(const char *text)
{
    return checked(strdup(text));
}

char *mem_vformat(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        mem_exhausted();
    return text;
}

char *mem_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void mem_tune(void)
{
#ifdef M_MMAP_THRESHOLD
    enum {
        LARGE = 512 << 10
    };
    /* glibc raises its mmap threshold as large blocks are freed. realloc would then copy a large
     * array, where a fixed threshold lets it use mremap. */
    mallopt(M_MMAP_THRESHOLD, LARGE);
    mallopt(M_TOP_PAD, LARGE);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}
