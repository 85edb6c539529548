#include "analyzer/objects/search/debuginfod_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/writer.h"

/* In the order that debuginfod-client-config(7) gives. */
static void write_cache_folder(struct writer *out)
{
    const char *named = getenv("DEBUGINFOD_CACHE_PATH"), *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME") ?: "/";
    AUTO_FREE char *old = mem_format("%s/.debuginfod_client_cache", home);
    if (named)
        write_text(out, named);
    else if (access(old, F_OK) == 0)
        write_text(out, old);
    else if (xdg && *xdg)
        write_format(out, "%s/debuginfod_client", xdg);
    else
        write_format(out, "%s/.cache/debuginfod_client", home);
}

static void visit_marks(struct debuginfod_marks *marks, bool remove_new)
{
    DIR *listing = opendir(marks->folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        /* A name with six random characters at its end is another client's download. */
        const char *dot = strrchr(entry->d_name, '.');
        if ((dot && strlen(dot) == strlen(".XXXXXX")) ||
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode) || status.st_size)
            continue;
        uint64_t key =
            hash_combine(hash_bytes(entry->d_name, strlen(entry->d_name)), status.st_mtim.tv_sec);
        if (!remove_new)
            map_insert(&marks->known, key);
        else if (!map_find(&marks->known, key))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

struct debuginfod_marks debuginfod_marks_list(struct bytes build_id)
{
    CLEANUP(writer_free) struct writer folder = {0};
    write_cache_folder(&folder);
    write_char(&folder, '/');
    for (size_t i = 0; i < build_id.size; i++)
        write_format(&folder, "%02x", build_id.data[i]);
    struct debuginfod_marks marks = {.folder = mem_strdup(writer_text(&folder))};
    visit_marks(&marks, false);
    return marks;
}

void debuginfod_marks_remove_new(struct debuginfod_marks *marks)
{
    visit_marks(marks, true);
}

void debuginfod_marks_free(struct debuginfod_marks *marks)
{
    free(marks->folder);
    map_free(&marks->known);
}
