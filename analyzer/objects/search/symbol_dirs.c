#include "analyzer/objects/search/symbol_dirs.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "formats/elf/image.h"
#include "formats/file.h"

typedef int comparison(const void *left, const void *right);

void symbol_dirs_free(struct symbol_dirs *dirs)
{
    VECTOR_FREE(&dirs->by_name);
    VECTOR_FREE(&dirs->by_id);
    arena_free(&dirs->arena);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Other failures only mean that a file is of no use. */
static void note_shortage(struct symbol_dirs *dirs, const char *path, struct error *error)
{
    if (error && error->is_shortage && !atomic_exchange(&dirs->is_incomplete, true))
        report(dirs->reporter, REPORT_WARNING, "%s is not used: %s; " SHORTAGE_ADVICE, path,
               error->message);
    error_destroy(error);
}

/* A link to a file counts as that file. A link to a folder is not followed: it may lead to "/". */
static void list_folder(struct symbol_dirs *dirs, const char *folder)
{
    char *const roots[] = {(char *)folder, NULL};
    FTS *walk =
        fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_entries);
    if (!walk) {
        note_shortage(dirs, folder, error_from_errno(errno, "cannot list it"));
        return;
    }
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            note_shortage(dirs, entry->fts_path,
                          error_from_errno(entry->fts_errno, "cannot list it"));
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL && entry->fts_info != FTS_NSOK)
            continue;
        const char *path = arena_strdup(&dirs->arena, entry->fts_path);
        VECTOR_PUSH(&dirs->by_name, (struct listed_file){.path = path,
                                                         .name = path_base_name(path),
                                                         .order = dirs->by_name.count});
    }
    fts_close(walk);
}

static int compare_names(const void *left, const void *right)
{
    const struct listed_file *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int compare_ids(const void *left, const void *right)
{
    const struct listed_file *a = left, *b = right;
    return memcmp(a->id.bytes, b->id.bytes, BUILD_ID_MAX);
}

static int compare_then_by_order(const void *left, const void *right, void *first)
{
    const struct listed_file *a = left, *b = right;
    int difference = (*(comparison **)first)(a, b);
    return difference ? difference : COMPARE(a->order, b->order);
}

static void sort_files(struct listed_file *files, size_t count, comparison *compare)
{
    if (count)
        qsort_r(files, count, sizeof *files, compare_then_by_order, (void *)&compare);
}

static struct listed_files equal_files(const struct listed_file *files, size_t count,
                                       const struct listed_file *key, comparison *compare)
{
    const struct listed_file *first =
        count ? bsearch(key, files, count, sizeof *key, compare) : NULL;
    if (!first)
        return (struct listed_files){0};
    while (first > files && compare(first - 1, key) == 0)
        first--;
    const struct listed_file *end = first;
    while (end < files + count && compare(end, key) == 0)
        end++;
    return (struct listed_files){.items = first, .count = end - first};
}

static void list_once(struct symbol_dirs *dirs)
{
    if (!once_begin(&dirs->listed))
        return;
    for (size_t i = 0; i < dirs->count; i++)
        list_folder(dirs, dirs->folders[i]);
    sort_files(dirs->by_name.items, dirs->by_name.count, compare_names);
    once_end(&dirs->listed);
}

struct listed_files symbol_dirs_named(struct symbol_dirs *dirs, const char *name)
{
    list_once(dirs);
    return equal_files(dirs->by_name.items, dirs->by_name.count,
                       &(struct listed_file){.name = name}, compare_names);
}

static struct error *read_build_id(struct listed_file *file)
{
    CLEANUP(file_close) int fd = -1;
    struct stat status;
    TRY(file_probe_regular(file->path, &fd, &status));
    uint8_t magic[SELFMAG];
    if (read(fd, magic, SELFMAG) != SELFMAG || !elf_has_magic((struct bytes){magic, SELFMAG}))
        return NULL;
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    TRY(elf_image_open(fd, &image));
    file->id = image->build_id;
    return NULL;
}

struct listed_files symbol_dirs_with_id(struct symbol_dirs *dirs, const struct build_id *id)
{
    list_once(dirs);
    if (once_begin(&dirs->identified)) {
        VECTOR_EACH (listed, &dirs->by_name) {
            struct listed_file file = *listed;
            note_shortage(dirs, file.path, read_build_id(&file));
            if (file.id.size)
                VECTOR_PUSH(&dirs->by_id, file);
        }
        sort_files(dirs->by_id.items, dirs->by_id.count, compare_ids);
        once_end(&dirs->identified);
    }
    return equal_files(dirs->by_id.items, dirs->by_id.count, &(struct listed_file){.id = *id},
                       compare_ids);
}
