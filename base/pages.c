#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static void advise(const void *start, size_t size, size_t page_size, int advice)
{
    size_t skipped = -(uintptr_t)start % page_size;
    if (size >= skipped + page_size)
        madvise((char *)start + skipped, (size - skipped) / page_size * page_size, advice);
}

void pages_prefer_huge(const void *start, size_t size)
{
    advise(start, size, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}

void pages_populate(const void *start, size_t size)
{
    advise(start, size, sysconf(_SC_PAGESIZE), MADV_POPULATE_WRITE);
}

void pages_drop(const void *start, size_t size)
{
    advise(start, size, sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}
