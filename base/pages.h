/* Hints to the kernel about large blocks of memory. Each applies to the whole pages in a block. */
#pragma once

#include "base/common.h"

enum {
    HUGE_PAGE_SIZE = 2 << 20 /* Wherever base pages have 4 KiB. */
};

/* For memory that is about to be written from end to end: it takes far fewer page faults. */
void pages_prefer_huge(const void *start, size_t size);
/* Takes the page faults now, which is cheaper than one by one. It needs Linux 5.14. */
void pages_populate(const void *start, size_t size);
/* Takes pages out of resident memory. Those of a mapped file can still be read; others then read as
 * zeros. */
void pages_drop(const void *start, size_t size);
