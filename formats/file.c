#include "formats/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/writer.h"

enum {
    MAX_LINKS = 40 /* As in the kernel. */
};

static struct error *system_error(int number)
{
    bool absent = number == ENOENT || number == ENOTDIR;
    return absent ? error_create(ERROR_NOT_FOUND, "no such file")
                  : error_from_errno(number, "cannot open it");
}

static void drop_component(struct writer *path, size_t root_length)
{
    while (path->size > root_length && path->data[--path->size] != '/')
        continue;
}

struct error *path_resolve_in_root(const char *root, const char *path, char **resolved)
{
    CLEANUP(writer_free) struct writer walked = {0};
    write_text(&walked, root);
    size_t root_length = walked.size;
    AUTO_FREE char *pending = mem_strdup(path);
    const char *rest = pending;
    for (unsigned links = 0; *(rest += strspn(rest, "/"));) {
        const char *name = rest;
        size_t length = strcspn(name, "/");
        rest += length;
        if (length <= 2 && strncmp(name, "..", length) == 0) {
            if (length == 2)
                drop_component(&walked, root_length);
            continue;
        }
        write_char(&walked, '/');
        write_bytes(&walked, name, length);
        char target[PATH_MAX];
        ssize_t size = readlink(writer_text(&walked), target, sizeof target);
        if (size < 0 && errno == EINVAL)
            continue;
        if (size < 0 || ++links > MAX_LINKS)
            return system_error(size < 0 ? errno : ELOOP);
        drop_component(&walked, root_length);
        if (size && target[0] == '/')
            walked.size = root_length;
        char *longer = mem_format("%.*s/%s", (int)size, target, rest);
        free(pending);
        rest = pending = longer;
    }
    *resolved = mem_strdup(writer_text(&walked));
    return NULL;
}

static bool is_kernel_interface(int fd)
{
    static const uint32_t types[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC,
                                     SECURITYFS_MAGIC};
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)system.f_type == types[i])
            return true;
    return false;
}

static const char *kind_of(mode_t mode)
{
    if (S_ISDIR(mode))
        return "a folder";
    if (S_ISFIFO(mode))
        return "a pipe";
    return S_ISSOCK(mode) ? "a socket" : "a device";
}

struct error *file_probe_regular(const char *path, int *fd, struct stat *status)
{
    /* O_PATH finds the file without opening it. */
    CLEANUP(file_close) int handle = open(path, O_PATH | O_CLOEXEC);
    struct stat found;
    if (handle < 0 || fstat(handle, &found) != 0)
        return system_error(errno);
    if (!S_ISREG(found.st_mode))
        return error_create(ERROR_UNSUPPORTED, "it is %s, not a file", kind_of(found.st_mode));
    if (is_kernel_interface(handle))
        return error_create(ERROR_UNSUPPORTED, "it is an interface of the kernel, not a file");

    CLEANUP(file_close) int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (opened < 0 || fstat(opened, status) != 0)
        return system_error(errno);
    if (status->st_dev != found.st_dev || status->st_ino != found.st_ino)
        return error_create(ERROR_SYSTEM, "it was replaced while it was being opened");
    *fd = opened;
    opened = -1;
    return NULL;
}

static struct stat watched;
static atomic_bool watched_was_read;

void file_watch(const struct stat *file)
{
    watched = *file;
}

void file_note_read(const struct stat *file)
{
    if (file->st_dev == watched.st_dev && file->st_ino == watched.st_ino)
        watched_was_read = true;
}

bool file_watched_was_read(void)
{
    return watched_was_read;
}

struct error *file_open_regular(const char *path, int *fd, struct stat *status)
{
    TRY(file_probe_regular(path, fd, status));
    file_note_read(status);
    return NULL;
}

struct error *file_map(int fd, uint64_t size, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    if (size > SIZE_MAX / 2)
        return error_create(ERROR_UNSUPPORTED, "too large for this machine's address space");
    void *mapped = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (mapped == MAP_FAILED)
        return error_from_errno(errno, "cannot map it");
    file->bytes = (struct bytes){mapped, size};
    return NULL;
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes.data)
        munmap((void *)file->bytes.data, file->bytes.size);
    *file = (struct mapped_file){0};
}

void file_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
