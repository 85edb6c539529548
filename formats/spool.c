#include "formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    MEMORY_MAX = 2 << 20 /* Small inputs then need no writable folder, and large ones no memory. */
};

static const char *temporary_folder(void)
{
    const char *named = getenv("TMPDIR");
    if (named && *named)
        return named;
    /* /tmp is often held in memory. */
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static struct error *no_room(int number)
{
    struct error *error = error_from_errno(
        number, "cannot keep a temporary copy in %s (TMPDIR names the folder)", temporary_folder());
    error->kind = ERROR_SYSTEM;
    return error;
}

static struct error *write_out(const struct spool *spool, const char *data, size_t size)
{
    while (size) {
        ssize_t written = write(spool->fd, data, size);
        if (written < 0 && errno != EINTR)
            return no_room(errno);
        if (written > 0) {
            data += written;
            size -= written;
        }
    }
    return NULL;
}

static struct error *move_to_disk(struct spool *spool)
{
    AUTO_FREE char *name = mem_format("%s/reflame-XXXXXX", temporary_folder());
    spool->fd = mkostemp(name, O_CLOEXEC);
    if (spool->fd < 0)
        return no_room(errno);
    unlink(name);
    struct error *error = write_out(spool, spool->memory.data, spool->memory.size);
    if (error) {
        close(spool->fd);
        return error;
    }
    spool->on_disk = true;
    writer_free(&spool->memory);
    spool->memory = (struct writer){0};
    return NULL;
}

struct error *spool_append(struct spool *spool, const void *data, size_t size)
{
    if (!spool->on_disk && spool->size + size > MEMORY_MAX)
        TRY(move_to_disk(spool));
    if (spool->on_disk)
        TRY(write_out(spool, data, size));
    else
        write_bytes(&spool->memory, data, size);
    spool->size += size;
    return NULL;
}

struct error *spool_finish(struct spool *spool, struct bytes *all)
{
    *all = (struct bytes){(const uint8_t *)spool->memory.data, spool->memory.size};
    if (!spool->on_disk || !spool->size)
        return NULL;
    if (spool->size != (size_t)spool->size)
        return no_room(EFBIG);
    void *mapping = mmap(NULL, spool->size, PROT_READ, MAP_PRIVATE, spool->fd, 0);
    if (mapping == MAP_FAILED && errno == ENOMEM) {
        struct error *error = error_create(ERROR_SYSTEM, NO_ADDRESS_SPACE);
        error->is_shortage = true;
        return error;
    }
    if (mapping == MAP_FAILED)
        return no_room(errno);
    spool->mapping = mapping;
    close(spool->fd);
    spool->fd = -1;
    *all = (struct bytes){mapping, spool->size};
    return NULL;
}

void spool_free(struct spool *spool)
{
    if (spool->mapping)
        munmap(spool->mapping, spool->size);
    if (spool->on_disk && spool->fd >= 0)
        close(spool->fd);
    writer_free(&spool->memory);
    *spool = (struct spool){0};
}
