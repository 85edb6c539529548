#include "analyzer/objects/kernel/kallsyms_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/decompress.h"
#include "formats/text/transcoder.h"

enum {
    PIECE_SIZE = 64 << 10,
    /* Past this a file is taken to be no list. */
    MAX_BAD_LINES = 1 << 16,
    /* A kernel with hundreds of modules lists 400,000 symbols in 20 MB. */
    MAX_LINES = 2000000,
    MAX_TEXT_SIZE = 128 << 20,
};

struct cached_list {
    struct file_identity file;
    /* For a candidate in memory: a hash of its bytes, and where a user has them, or NULL. */
    uint64_t content_hash;
    _Atomic(const uint8_t *) memory;
    bool is_pipe;        /* It cannot be read again. */
    atomic_size_t users; /* Objects that were given it. */
    size_t idle_inputs;  /* How many have begun since it was last asked for. */
    struct kallsyms symbols;
    struct writer text;
    struct error *failure;
};

struct kallsyms_cache {
    pthread_mutex_t lock;
    VECTOR(struct cached_list *) lists;
};

struct kallsyms_cache *kallsyms_cache_create(void)
{
    struct kallsyms_cache *cache = NEW(struct kallsyms_cache);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

static void destroy_list(struct cached_list *list)
{
    kallsyms_free(&list->symbols);
    writer_free(&list->text);
    error_destroy(list->failure);
    free(list);
}

void kallsyms_cache_begin_input(struct kallsyms_cache *cache, size_t inputs_to_keep)
{
    SCOPED_LOCK(&cache->lock);
    size_t kept = 0;
    VECTOR_EACH (entry, &cache->lists) {
        struct cached_list *list = *entry;
        if (list->users || list->is_pipe || list->idle_inputs++ < inputs_to_keep)
            cache->lists.items[kept++] = list;
        else
            destroy_list(list);
    }
    cache->lists.count = kept;
}

void kallsyms_cache_destroy(struct kallsyms_cache *cache)
{
    VECTOR_EACH (list, &cache->lists)
        destroy_list(*list);
    VECTOR_FREE(&cache->lists);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* `size` is how much text there has been so far. */
static struct error *check_limits(const struct kallsyms *symbols, uint64_t size)
{
    if (symbols->bad_lines > MAX_BAD_LINES || (size > MAX_TEXT_SIZE && !symbols->functions))
        return error_create(ERROR_CORRUPT, "it is not text in the form of /proc/kallsyms");
    if (symbols->lines > MAX_LINES || size > MAX_TEXT_SIZE)
        return error_create(ERROR_UNSUPPORTED, "it has over %s lines or %d MB, which is the limit",
                            format_count(MAX_LINES).text, MAX_TEXT_SIZE >> 20);
    return NULL;
}

static bool is_plain_text(struct bytes start)
{
    return !codec_detect(start) && !memchr(start.data, '\0', start.size) &&
           memchr(start.data, '\n', start.size);
}

/* A plain file is read as it comes. Anything else is only collected in list->text. */
static struct error *read_file(struct cached_list *list, const struct candidate *file)
{
    CLEANUP(file_close) int opened = file->fd < 0 ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
    int fd = file->fd < 0 ? opened : file->fd;
    if (fd < 0)
        return error_from_errno(errno, "cannot open it");
    AUTO_FREE uint8_t *piece = mem_resize(NULL, PIECE_SIZE, 1);
    uint64_t total = 0;
    for (ssize_t size; (size = read(fd, piece, PIECE_SIZE));) {
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return error_from_errno(errno, "cannot read it");
        struct bytes bytes = {piece, size};
        if (list->symbols.lines ||
            (!list->text.size && S_ISREG(file->status.st_mode) && is_plain_text(bytes)))
            kallsyms_add_text(&list->symbols, bytes);
        else
            write_bytes(&list->text, piece, size);
        TRY(check_limits(&list->symbols, total += size));
    }
    return NULL;
}

/* The bytes may be compressed, or saved as another system saves text. */
static struct error *read_memory(struct kallsyms *symbols, struct bytes bytes)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    TRY(input_from_memory("cannot read it", bytes, &input));
    CLEANUP(writer_free) struct writer text = {0};
    uint64_t total = 0;
    for (struct transcoder transcoder = transcoder_start(input); !transcoder.at_end;
         text.size = 0) {
        TRY(transcoder_read(&transcoder, &text));
        kallsyms_add_text(symbols, (struct bytes){(const uint8_t *)text.data, text.size});
        TRY(check_limits(symbols, total += text.size));
    }
    return NULL;
}

static struct bytes bytes_in_memory(const struct cached_list *list, const struct candidate *file)
{
    return !file->path ? file->bytes
                       : (struct bytes){(const uint8_t *)list->text.data, list->text.size};
}

static struct error *read_list(struct cached_list *list, const struct candidate *file,
                               const struct reporter *reporter)
{
    struct kallsyms *symbols = &list->symbols;
    if (file->path)
        TRY(read_file(list, file));
    if (!symbols->lines)
        TRY(read_memory(symbols, bytes_in_memory(list, file)));
    kallsyms_finish(symbols);
    if (!symbols->functions && symbols->hidden)
        return error_create(ERROR_UNSUPPORTED, "its addresses are all zero: it was read without "
                                               "the right to see them (kernel.kptr_restrict)");
    if (!symbols->functions)
        return error_create(ERROR_CORRUPT, "it lists no functions in the form of /proc/kallsyms");
    if (symbols->bad_lines)
        report(reporter, REPORT_WARNING,
               "%s: line %zu cannot be read; %zu such lines were left out", file->place,
               symbols->first_bad_line, symbols->bad_lines);
    return NULL;
}

/* The list for a candidate, which is new if it has no lines and no failure. Many archives hold
 * equal copies of one list, so a candidate in memory is known by its contents. */
static struct cached_list *intern_list(struct kallsyms_cache *cache, const struct candidate *file)
{
    struct file_identity identity = file_identity_of(&file->status);
    VECTOR_EACH (list, &cache->lists)
        if (file->path ? file_identity_equal((*list)->file, identity)
                       : file->bytes.size && (*list)->memory == file->bytes.data)
            return *list;
    uint64_t hash =
        !file->path && file->bytes.size ? hash_bytes(file->bytes.data, file->bytes.size) : 0;
    VECTOR_EACH (list, &cache->lists)
        if (hash && (*list)->content_hash == hash)
            return *list;
    struct cached_list *list = NEW(struct cached_list);
    list->file = identity;
    list->content_hash = hash;
    list->is_pipe = file->path && !S_ISREG(file->status.st_mode);
    VECTOR_PUSH(&cache->lists, list);
    return list;
}

static void release_list(void *item)
{
    struct cached_list *list = item;
    list->memory = NULL;
    list->users--;
}

struct error *kallsyms_cache_read(struct kallsyms_cache *cache, struct search_target *target,
                                  const struct candidate *file, const struct kallsyms **symbols,
                                  struct bytes *text)
{
    SCOPED_LOCK(&cache->lock);
    struct cached_list *list = intern_list(cache, file);
    if (!list->symbols.lines && !list->failure)
        list->failure = read_list(list, file, search_options(target)->reporter);
    list->idle_inputs = 0;
    if (list->failure)
        return error_copy(list->failure);
    list->users++;
    list->memory = file->bytes.data;
    search_target_own(target, release_list, list);
    *symbols = &list->symbols;
    *text = bytes_in_memory(list, file);
    return NULL;
}
