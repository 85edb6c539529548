#include "analyzer/process/moved_code.h"

#include "analyzer/objects/mapping_kind.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* The smallest that these tools use. Larger huge pages are multiples of it. */
    HUGE_PAGE_SIZE = 2 << 20
};

/* libhugetlbfs copies the code to a temporary file in hugetlbfs. */
static bool is_fresh_memory(const struct perf_mmap *mmap)
{
    struct recorded_mapping recorded = {.path = mmap->path, .build_id = mmap->build_id};
    return strstr(mmap->path, "/libhugetlbfs.tmp.") ||
           (mapping_kind(&recorded) == OBJECT_JIT && !is_jitdump_path(mmap->path));
}

bool is_moved_code(const struct process *process, const struct perf_mmap *mmap)
{
    struct range range = {mmap->start, add_saturating(mmap->start, mmap->size)};
    const struct mapping *first = address_space_from(process->space, range.start);
    if (!first || first->range.start >= range.end || first->info->object->kind != OBJECT_FILE ||
        !is_fresh_memory(mmap))
        return false;
    struct range code = first->range;
    for (const struct mapping *next;
         (next = address_space_from(process->space, code.end)) && next->range.start < range.end;) {
        if (next->info != first->info)
            return false;
        code.end = next->range.end;
    }
    /* The tools round the code's bounds to huge pages, some inward and some outward. */
    if ((range.start | range.end) % HUGE_PAGE_SIZE == 0)
        return code.start < add_saturating(range.start, HUGE_PAGE_SIZE) &&
               range.end - HUGE_PAGE_SIZE < code.end;
    /* perf does not record munmap, so a library may have been unloaded and its addresses reused for
     * generated code. The program itself is never unloaded. */
    return first->info == process->program && code.start <= range.start && range.end <= code.end;
}
