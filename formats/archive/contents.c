#include "formats/archive/contents.h"

#include <libdeflate.h>

#include "base/string_pool.h"
#include "base/text.h"
#include "formats/archive/library.h"

enum {
    PIECE_SIZE = 128 << 10,
    MEMBER_ALIGNMENT = 16, /* As from malloc, for libelf. */
    /* A JIT compiler's injected files or a program's .dwo files can number 100,000. */
    MAX_MEMBERS = 1 << 20,
    MAX_NAME_BYTES = 96 << 20, /* Of all members together. */
    MAX_NAME_LENGTH = 1024,
};

struct archive_contents {
    char *name;
    struct timespec modified;
    VECTOR(struct archive_member) members; /* By name. */
    struct string_pool names;
    struct spool spool;
};

/* Where a member lies in the spool. */
struct extent {
    uint64_t offset, size;
    uint32_t checksum;
};

struct unpacking {
    struct libarchive library;
    struct archive *archive;
    struct input *input;
    struct error *input_failure;
    uint8_t packed[PIECE_SIZE], piece[PIECE_SIZE];
    size_t piece_size, name_bytes;
    struct archive_contents *contents;
    struct map extent_by_name; /* From a name's id to its extent. A later member replaces an
                                  earlier one. */
    VECTOR(struct extent) extents;
};

static la_ssize_t read_input(struct archive *archive __attribute__((unused)), void *context,
                             const void **data)
{
    struct unpacking *unpacking = context;
    size_t count = 0;
    *data = unpacking->packed;
    if (!unpacking->input_failure)
        unpacking->input_failure =
            input_read(unpacking->input, unpacking->packed, PIECE_SIZE, &count);
    return (la_ssize_t)count;
}

static struct error *damaged(struct unpacking *unpacking)
{
    const char *cause = unpacking->library.archive_error_string(unpacking->archive);
    return error_create(ERROR_CORRUPT, "the archive is damaged (%s); copy or pack it again",
                        cause ? cause : "it ends too early");
}

/* Fills the piece unless the member ends. */
static struct error *read_piece(struct unpacking *unpacking)
{
    unpacking->piece_size = 0;
    for (la_ssize_t size = 1; size && unpacking->piece_size < PIECE_SIZE;
         unpacking->piece_size += size) {
        size = unpacking->library.archive_read_data(unpacking->archive,
                                                    unpacking->piece + unpacking->piece_size,
                                                    PIECE_SIZE - unpacking->piece_size);
        if (size < 0)
            return damaged(unpacking);
    }
    return NULL;
}

/* The member's first piece has been read. */
static struct error *copy_member(struct unpacking *unpacking, struct spool *spool,
                                 uint32_t *checksum)
{
    for (;;) {
        TRY(spool_append(spool, unpacking->piece, unpacking->piece_size));
        if (checksum)
            *checksum = libdeflate_crc32(*checksum, unpacking->piece, unpacking->piece_size);
        if (unpacking->piece_size < PIECE_SIZE)
            return NULL;
        TRY(read_piece(unpacking));
    }
}

static void name_extent(struct unpacking *unpacking, const char *name, uint64_t extent)
{
    map_insert(&unpacking->extent_by_name, string_pool_add_text(&unpacking->contents->names, name))
        ->number = extent;
}

static struct error *keep_member(struct unpacking *unpacking, const char *name)
{
    static const uint8_t padding[MEMBER_ALIGNMENT];
    struct spool *spool = &unpacking->contents->spool;
    struct extent extent = {.offset = spool->size};
    TRY(copy_member(unpacking, spool, &extent.checksum));
    extent.size = spool->size - extent.offset;
    name_extent(unpacking, name, unpacking->extents.count);
    VECTOR_PUSH(&unpacking->extents, extent);
    return spool_append(spool, padding, -spool->size % MEMBER_ALIGNMENT);
}

static struct error *read_member(struct unpacking *unpacking, const struct archive_plan *plan,
                                 struct archive_entry *entry)
{
    const struct libarchive *library = &unpacking->library;
    const char *name = library->archive_entry_pathname(entry);
    const char *link = library->archive_entry_hardlink(entry);
    if (!name || strlen(name) > MAX_NAME_LENGTH || (link && strlen(link) > MAX_NAME_LENGTH))
        return error_create(ERROR_UNSUPPORTED,
                            "a member's name is unreadable or longer than %d bytes",
                            MAX_NAME_LENGTH);
    unpacking->name_bytes += strlen(name) + (link ? strlen(link) : 0);
    if (unpacking->name_bytes > MAX_NAME_BYTES)
        return error_create(ERROR_UNSUPPORTED, "the members' names take more than %d MB",
                            MAX_NAME_BYTES >> 20);
    if (link) {
        const union map_value *target = map_find(
            &unpacking->extent_by_name, string_pool_add_text(&unpacking->contents->names, link));
        if (target)
            name_extent(unpacking, name, target->number);
        return NULL;
    }
    if (library->archive_entry_filetype(entry) != AE_IFREG)
        return NULL;
    /* A few bytes of header could stand for any amount of zeros. */
    if (library->archive_entry_sparse_count(entry))
        return error_create(ERROR_UNSUPPORTED, "member %s is a sparse file", name);
    TRY(read_piece(unpacking));
    struct archive_arrival member = {.name = name,
                                     .size = library->archive_entry_size(entry),
                                     .start = {unpacking->piece, unpacking->piece_size}};
    struct spool *apart = NULL;
    TRY(plan->begin(plan->context, &member, &apart));
    return apart ? copy_member(unpacking, apart, NULL) : keep_member(unpacking, name);
}

static struct error *read_members(struct unpacking *unpacking, const struct archive_plan *plan)
{
    const struct libarchive *library = &unpacking->library;
    library->archive_read_support_format_tar(unpacking->archive);
    library->archive_read_set_options(unpacking->archive, "tar:read_concatenated_archives");
    if (library->archive_read_open(unpacking->archive, unpacking, NULL, read_input, NULL) !=
        ARCHIVE_OK)
        return damaged(unpacking);
    for (size_t count = 0; count <= MAX_MEMBERS; count++) {
        struct archive_entry *entry;
        int status = library->archive_read_next_header(unpacking->archive, &entry);
        if (status == ARCHIVE_EOF) {
            /* The compression's checksum comes last. */
            for (const void *data; read_input(NULL, unpacking, &data);)
                continue;
            return NULL;
        }
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(unpacking);
        TRY(read_member(unpacking, plan, entry));
    }
    return error_create(ERROR_UNSUPPORTED, "the archive has more than %d members", MAX_MEMBERS);
}

static int compare_members(const void *left, const void *right)
{
    const struct archive_member *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static struct error *list_members(struct unpacking *unpacking)
{
    struct archive_contents *contents = unpacking->contents;
    struct bytes all;
    TRY(spool_finish(&contents->spool, &all));
    for (size_t i = 0; i < unpacking->extent_by_name.count; i++) {
        const struct map_entry *named = &unpacking->extent_by_name.entries[i];
        const struct extent *extent = &unpacking->extents.items[named->value.number];
        VECTOR_PUSH(
            &contents->members,
            (struct archive_member){.name = string_pool_get(&contents->names, named->key).text,
                                    .bytes = bytes_slice(all, extent->offset, extent->size),
                                    .checksum = extent->checksum});
    }
    VECTOR_SORT(&contents->members, compare_members);
    return NULL;
}

static struct error *unpack(struct unpacking *unpacking, const struct archive_plan *plan)
{
    TRY(libarchive_load(&unpacking->library));
    unpacking->archive = unpacking->library.archive_read_new();
    if (!unpacking->archive)
        mem_exhausted();
    struct error *error = read_members(unpacking, plan);
    if (!error)
        error = list_members(unpacking);
    unpacking->library.archive_read_free(unpacking->archive);
    map_free(&unpacking->extent_by_name);
    VECTOR_FREE(&unpacking->extents);
    return error;
}

struct error *archive_unpack(struct input *input, const struct archive_plan *plan,
                             struct archive_contents **result)
{
    CLEANUP(archive_contents_destroy_cleanup)
    struct archive_contents *contents = NEW(struct archive_contents);
    contents->name = mem_strdup(input_name(input));
    contents->modified = input_modified(input);
    AUTO_FREE struct unpacking *unpacking = NEW(struct unpacking);
    unpacking->input = input;
    unpacking->contents = contents;
    CLEANUP(error_destroy_cleanup)
    struct error *error = error_prefix(unpack(unpacking, plan), "%s", contents->name);
    TRY(unpacking->input_failure);
    TRY(TAKE(error));
    *result = TAKE(contents);
    return NULL;
}

void archive_contents_destroy(struct archive_contents *contents)
{
    if (!contents)
        return;
    VECTOR_FREE(&contents->members);
    string_pool_free(&contents->names);
    spool_free(&contents->spool);
    free(contents->name);
    free(contents);
}

const char *archive_name(const struct archive_contents *contents)
{
    return contents->name;
}

bool archive_is_mapped(const struct archive_contents *contents)
{
    return contents->spool.mapping;
}

struct timespec archive_modified(const struct archive_contents *contents)
{
    return contents->modified;
}

struct archive_members archive_with_prefix(const struct archive_contents *contents,
                                           const char *prefix)
{
    const struct archive_member *members = contents->members.items;
    size_t first = 0;
    for (size_t end = contents->members.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(members[middle].name, prefix) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t end = first;
    while (end < contents->members.count && text_starts_with(members[end].name, prefix))
        end++;
    return (struct archive_members){end > first ? members + first : NULL, end - first};
}

const struct archive_member *archive_find(const struct archive_contents *contents, const char *name)
{
    struct archive_members found = archive_with_prefix(contents, name);
    return found.items && strcmp(found.items->name, name) == 0 ? found.items : NULL;
}
