#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/vector.h"
#include "formats/decompress.h"
#include "formats/file.h"
#include "formats/spool.h"

enum {
    WINDOW_BITS_MAX = 30,   /* What `zstd --long=30` needs. The window is resident memory. */
    CHUNK_SIZE = 128 << 10, /* zstd's largest block. */
    PIPE_SIZE = 1 << 20, /* The most that Linux grants by default: the writer waits less often. */
    MAGIC_SIZE = 8,
};

struct input {
    char *name, *path;
    bool is_directory;
    struct timespec modified;
    VECTOR(struct input *) parts; /* By number; NULL where one is missing. */
    unsigned other_owners;        /* A part is also held by each reader that opened it. */

    /* The bytes as stored: all in `stored`, or read from `fd` into `chunk`. */
    struct bytes stored, mapping;
    struct spool given; /* Holds `stored` if that is a spool in memory. */
    int fd;
    uint8_t *chunk;
    struct bytes unread;
    uint64_t fetched, evicted;
    bool fd_ended;

    enum codec codec;
    struct decompressor *decompressor;

    struct bytes head; /* What input_peek gives. */
    uint8_t *head_copy;
    size_t head_read;
    struct error *failure; /* What ended the bytes early, until it is handed out. */
    bool failed;

    struct spool spool;
    struct bytes spooled;
    bool is_spooled;
    bool is_too_large_to_map;

    /* What ended the bytes early, once they are all at hand. Every reading then ends with it. */
    struct error *damage;
    size_t replayed; /* How far input_read() has come in those bytes. */
};

static void evict_from(struct bytes mapping, struct bytes part)
{
    uintptr_t base = (uintptr_t)mapping.data, page = sysconf(_SC_PAGESIZE);
    uintptr_t start = max_u64((uintptr_t)part.data, base) & ~(page - 1);
    uintptr_t end = min_u64((uintptr_t)part.data + part.size, base + mapping.size);
    if (part.size && start < end)
        madvise((void *)(mapping.data + (start - base)), end - start, MADV_DONTNEED);
}

void input_evict(const struct input *input, struct bytes part)
{
    evict_from(input->spool.mapping ? input->spooled : input->mapping, part);
}

static struct error *read_some(struct input *input, uint8_t *buffer, size_t size, size_t *count)
{
    *count = 0;
    while (!input->fd_ended) {
        ssize_t got = read(input->fd, buffer, size);
        if (got >= 0) {
            *count = got;
            input->fetched += got;
            input->fd_ended = !got;
            break;
        }
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return error_from_errno(errno, "cannot read");
    }
    return NULL;
}

/* Puts more stored bytes into `unread`, which stays empty at the end. */
static struct error *fetch(struct input *input)
{
    if (input->fd >= 0) {
        input->unread.data = input->chunk;
        return read_some(input, input->chunk, CHUNK_SIZE, &input->unread.size);
    }
    if (input->fetched - input->evicted >= INPUT_EVICT_UNIT) {
        evict_from(input->mapping, bytes_slice(input->stored, input->evicted, INPUT_EVICT_UNIT));
        input->evicted += INPUT_EVICT_UNIT;
    }
    input->unread = bytes_slice(input->stored, input->fetched,
                                min_u64(input->stored.size - input->fetched, CHUNK_SIZE));
    input->fetched += input->unread.size;
    return NULL;
}

/* copy_some() and decode_some() give at least one byte, unless the input has ended. */
static struct error *copy_some(struct input *input, uint8_t *buffer, size_t size, size_t *count)
{
    if (!input->unread.size && input->fd >= 0)
        return read_some(input, buffer, size, count);
    if (!input->unread.size)
        TRY(fetch(input));
    *count = min_u64(size, input->unread.size);
    if (*count)
        memcpy(buffer, input->unread.data, *count);
    input->unread = bytes_slice(input->unread, *count, input->unread.size - *count);
    return NULL;
}

static struct error *decode_some(struct input *input, uint8_t *buffer, size_t size, size_t *count)
{
    for (;;) {
        TRY(decompressor_run(input->decompressor, &input->unread, buffer, size, count));
        if (*count)
            return NULL;
        TRY(fetch(input));
        if (input->unread.size)
            continue;
        if (decompressor_is_finished(input->decompressor))
            return NULL;
        return error_create(ERROR_CORRUPT, "the %s data is cut short", codec_name(input->codec));
    }
}

/* Fills the buffer unless the bytes end. A failure ends them, and is kept. */
static size_t produce(struct input *input, uint8_t *buffer, size_t size)
{
    size_t filled = 0;
    while (filled < size && !input->failed) {
        size_t count = 0;
        struct error *error = input->decompressor
                                  ? decode_some(input, buffer + filled, size - filled, &count)
                                  : copy_some(input, buffer + filled, size - filled, &count);
        filled += count;
        input->failure = error_prefix(error, "%s", input->name);
        input->failed = error;
        if (!count)
            break;
    }
    return filled;
}

static struct error *fetch_magic(struct input *input)
{
    input->unread.data = input->chunk = mem_resize(NULL, CHUNK_SIZE, 1);
    while (input->unread.size < MAGIC_SIZE && !input->fd_ended) {
        size_t count, have = input->unread.size;
        TRY(read_some(input, input->chunk + have, CHUNK_SIZE - have, &count));
        input->unread.size += count;
    }
    return NULL;
}

static struct error *start_reading(struct input *input)
{
    if (input->fd >= 0)
        TRY(error_prefix(fetch_magic(input), "%s", input->name));
    input->codec = codec_detect(input->fd >= 0 ? input->unread : input->stored);
    if (input->codec) {
        input->decompressor = decompressor_create(input->codec, WINDOW_BITS_MAX);
    } else if (input->fd < 0) {
        input->fetched = min_u64(input->stored.size, INPUT_PEEK_MAX);
        input->head = bytes_slice(input->stored, 0, input->fetched);
        return NULL;
    }
    input->head.data = input->head_copy = mem_resize(NULL, INPUT_PEEK_MAX, 1);
    input->head.size = produce(input, input->head_copy, INPUT_PEEK_MAX);
    return input->head.size ? NULL : TAKE(input->failure);
}

/* A file that cannot be mapped, as in /proc, is read like a pipe. */
static void try_mapping(struct input *input, uint64_t size)
{
    off_t start = lseek(input->fd, 0, SEEK_CUR);
    if (start < 0 || (uint64_t)start >= size || size != (size_t)size)
        return;
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, input->fd, 0);
    input->is_too_large_to_map = mapping == MAP_FAILED && errno == ENOMEM;
    if (mapping == MAP_FAILED)
        return;
    /* What is not cached yet is then read in large pieces, which are also cheaper to map. */
    madvise(mapping, size, MADV_HUGEPAGE);
    input->mapping = (struct bytes){mapping, size};
    input->stored = bytes_slice(input->mapping, start, size - start);
    close(input->fd);
    input->fd = -1;
}

static struct error *enter_directory(struct input *input, struct stat *status)
{
    int fd = openat(input->fd, "data", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 && errno != ENOENT)
        return error_from_errno(errno, "%s/data", input->name);
    close(input->fd);
    input->fd = fd;
    input->is_directory = true;
    if (fd < 0 || !input->path || fstat(fd, status) != 0 || !S_ISREG(status->st_mode))
        return error_create(ERROR_UNSUPPORTED,
                            "%s: this is a directory, and not one that `perf record --threads` "
                            "wrote; name a file in it",
                            input->name);
    return NULL;
}

static struct error *open_descriptor(struct input *input)
{
    input->fd = input->path ? open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
                            : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return error_from_errno(errno, "%s", input->name);
    if (S_ISDIR(status.st_mode))
        TRY(enter_directory(input, &status));
    if (S_ISCHR(status.st_mode) && isatty(input->fd))
        return error_create(ERROR_UNSUPPORTED, "%s: this is a terminal; name a file or use a pipe",
                            input->name);
    if (S_ISFIFO(status.st_mode))
        fcntl(input->fd, F_SETPIPE_SZ, PIPE_SIZE);
    if (S_ISREG(status.st_mode)) {
        file_note_read(&status);
        input->modified = status.st_mtim;
        try_mapping(input, status.st_size);
    }
    return NULL;
}

static struct input *input_create(const char *name)
{
    struct input *input = NEW(struct input);
    input->name = mem_strdup(name);
    input->fd = -1;
    return input;
}

struct error *input_open_maybe_empty(const char *path, struct input **input)
{
    bool is_standard = strcmp(path, "-") == 0;
    CLEANUP(input_close_cleanup)
    struct input *opened = input_create(is_standard ? "standard input" : path);
    opened->path = is_standard ? NULL : mem_strdup(path);
    TRY(open_descriptor(opened));
    TRY(start_reading(opened));
    *input = TAKE(opened);
    return NULL;
}

struct error *input_open(const char *path, struct input **input)
{
    CLEANUP(input_close_cleanup) struct input *opened = NULL;
    TRY(input_open_maybe_empty(path, &opened));
    if (!opened->head.size)
        return error_create(ERROR_CORRUPT, "%s: it is empty", opened->name);
    *input = TAKE(opened);
    return NULL;
}

struct error *input_from_memory(const char *name, struct bytes bytes, struct input **input)
{
    CLEANUP(input_close_cleanup) struct input *opened = input_create(name);
    opened->stored = bytes;
    TRY(start_reading(opened));
    *input = TAKE(opened);
    return NULL;
}

struct error *input_from_spool(const char *name, struct spool *spool, struct input **input)
{
    CLEANUP(input_close_cleanup) struct input *opened = input_create(name);
    opened->given = *spool;
    *spool = (struct spool){0};
    TRY(error_prefix(spool_finish(&opened->given, &opened->stored), "%s", name));
    if (TAKE(opened->given.mapping))
        opened->mapping = opened->stored;
    TRY(start_reading(opened));
    *input = TAKE(opened);
    return NULL;
}

void input_close(struct input *input)
{
    if (!input || input->other_owners--)
        return;
    VECTOR_EACH (part, &input->parts)
        input_close(*part);
    VECTOR_FREE(&input->parts);
    spool_free(&input->given);
    if (input->fd >= 0)
        close(input->fd);
    if (input->mapping.data)
        munmap((void *)input->mapping.data, input->mapping.size);
    spool_free(&input->spool);
    decompressor_destroy(input->decompressor);
    error_destroy(input->failure);
    error_destroy(input->damage);
    free(input->head_copy);
    free(input->chunk);
    free(input->path);
    free(input->name);
    free(input);
}

const char *input_name(const struct input *input)
{
    return input->name;
}

const char *input_path(const struct input *input)
{
    return input->path;
}

bool input_is_directory(const struct input *input)
{
    return input->is_directory;
}

const char *input_compression(const struct input *input)
{
    return codec_name(input->codec);
}

struct timespec input_modified(const struct input *input)
{
    return input->modified;
}

void input_add_part(struct input *input, size_t number, struct input *part)
{
    VECTOR_EXTEND_TO(&input->parts, number);
    input_close(input->parts.items[number]);
    input->parts.items[number] = part;
    input->is_directory = true;
}

size_t input_part_count(const struct input *input)
{
    return input->parts.count;
}

struct input *input_open_part(const struct input *input, size_t number)
{
    struct input *part = input->parts.items[number];
    if (part)
        part->other_owners++;
    return part;
}

struct bytes input_peek(const struct input *input)
{
    return input->head;
}

static bool is_at_hand(const struct input *input)
{
    return input->is_spooled || (input->fd < 0 && !input->codec);
}

static struct bytes bytes_at_hand(const struct input *input)
{
    return input->is_spooled ? input->spooled : input->stored;
}

void input_set_damage(struct input *input, const char *cause)
{
    error_destroy(input->damage);
    input->damage = error_create(ERROR_CORRUPT, "%s: %s", input->name, cause);
}

static struct error *replay(struct input *input, void *buffer, size_t size, size_t *count)
{
    struct bytes all = bytes_at_hand(input);
    *count = min_u64(size, all.size - input->replayed);
    if (*count)
        memcpy(buffer, all.data + input->replayed, *count);
    input_evict(input, bytes_slice(all, input->replayed, *count));
    input->replayed += *count;
    return *count < size ? error_copy(input->damage) : NULL;
}

struct error *input_read(struct input *input, void *buffer, size_t size, size_t *count)
{
    if (input->damage)
        return replay(input, buffer, size, count);
    *count = min_u64(size, input->head.size - input->head_read);
    if (*count)
        memcpy(buffer, input->head.data + input->head_read, *count);
    input->head_read += *count;
    if (*count < size)
        *count += produce(input, (uint8_t *)buffer + *count, size - *count);
    return *count < size ? TAKE(input->failure) : NULL;
}

bool input_is_whole(const struct input *input)
{
    return is_at_hand(input) && !input->damage;
}

static struct error *fill_spool(struct input *input)
{
    AUTO_FREE uint8_t *buffer = mem_resize(NULL, CHUNK_SIZE, 1);
    for (size_t count = CHUNK_SIZE; count == CHUNK_SIZE;) {
        CLEANUP(error_destroy_cleanup)
        struct error *error = input_read(input, buffer, CHUNK_SIZE, &count);
        TRY(error_prefix(spool_append(&input->spool, buffer, count), "%s", input->name));
        TRY(TAKE(error));
    }
    return NULL;
}

struct error *input_read_all(struct input *input, struct bytes *all)
{
    *all = bytes_at_hand(input);
    if (is_at_hand(input))
        return input->damage ? error_copy(input->damage) : NULL;
    *all = (struct bytes){0};
    /* A temporary copy would not fit either. */
    if (input->is_too_large_to_map)
        return error_create(ERROR_SYSTEM, "%s: " NO_ADDRESS_SPACE, input->name);
    CLEANUP(error_destroy_cleanup) struct error *error = fill_spool(input);
    evict_from(input->mapping, input->stored);
    input->is_spooled = true;
    TRY(error_prefix(spool_finish(&input->spool, &input->spooled), "%s", input->name));
    *all = input->spooled;
    if (error && error->kind == ERROR_CORRUPT)
        input->damage = error_copy(error);
    return TAKE(error);
}

struct input_progress input_progress(const struct input *input)
{
    return (struct input_progress){input->fetched - input->unread.size, input->stored.size};
}
