#include "analyzer/objects/object.h"
#include "analyzer/objects/object_base.h"
#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/pack/pack.h"
#include "analyzer/objects/pack/refusals.h"
#include "base/string_pool.h"
#include "formats/archive/writer.h"
#include "formats/perf/directory.h"
#include "formats/perf/reader.h"
#include "formats/perf/tally.h"

enum {
    PIECE_SIZE = 2 << 20
};

static const char label_text[] = PACK_LABEL_START
    "%d\n\n"
    "A perf recording, with the files needed to analyze it. Give this archive to any\n"
    "reflame command as it is.\n\n"
    "Stack dumps can hold secrets: passwords, keys, environment variables.\n";

/* It has bytes, or else a path. */
struct packed_file {
    char *name;
    struct bytes bytes;
    const char *path;
};

struct packing {
    struct archive_writer *writer;
    const struct reporter *reporter;
    VECTOR(struct packed_file) files;
    struct arena arena;
    uint64_t done, total;
};

static void packing_free(struct packing *packing)
{
    archive_writer_destroy(packing->writer);
    VECTOR_EACH (file, &packing->files)
        free(file->name);
    VECTOR_FREE(&packing->files);
    arena_free(&packing->arena);
}

static void list_note(struct packing *packing, const char *folder, const char *member,
                      const char *text)
{
    size_t size = strlen(text);
    struct bytes bytes = {size ? arena_copy(&packing->arena, text, size) : NULL, size};
    VECTOR_PUSH(&packing->files,
                (struct packed_file){.name = mem_format("%s%s", folder, member), .bytes = bytes});
}

/* What the search for the binary knew, and a reader of the archive cannot find out. */
static void list_notes(struct packing *packing, struct object *object, const char *folder)
{
    const struct search_target *target = &object_base_of(object)->target;
    struct object_status status = object_status(object);
    if (target->id_is_doubted)
        list_note(packing, folder, MEMBER_DOUBTED, "");
    if (status.is_unverified)
        list_note(packing, folder, status.is_from_sysroot ? MEMBER_FROM_SYSROOT : MEMBER_UNVERIFIED,
                  "");
    if (status.found_at || (object->kind != OBJECT_FILE && object->kind != OBJECT_VDSO))
        return;
    unsigned count = 0;
    VECTOR_EACH (entry, &target->log.entries) {
        AUTO_FREE char *text = packed_refusal_text(entry);
        if (text)
            list_note(packing, folder,
                      arena_format(&packing->arena, MEMBER_REFUSED_FORMAT, count++), text);
    }
}

static void list_files(struct packing *packing, struct object *object)
{
    const struct search_target *target = &object_base_of(object)->target;
    if (!target->log.entries.count)
        return;
    AUTO_FREE char *folder = packed_folder(object, &target->mapping, !target->id_is_doubted);
    list_notes(packing, object, folder);
    VECTOR_EACH (entry, &target->log.entries) {
        if (entry->step.outcome != SEARCH_USED)
            continue;
        VECTOR_PUSH(&packing->files,
                    (struct packed_file){.name = mem_format("%s%s", folder, entry->member),
                                         .bytes = entry->bytes,
                                         .path = entry->path});
        packing->total += entry->bytes.size;
    }
}

static int compare_files(const void *left, const void *right)
{
    const struct packed_file *a = left, *b = right;
    return strcmp(a->name, b->name);
}

/* If the bytes are an input's, each piece is evicted from memory once it is written. */
static struct error *add_bytes(struct packing *packing, const char *name, struct bytes bytes,
                               const struct input *input)
{
    TRY(archive_writer_begin(packing->writer, name, bytes.size));
    for (size_t at = 0; at < bytes.size; at += PIECE_SIZE) {
        struct bytes piece = bytes_slice(bytes, at, min_u64(PIECE_SIZE, bytes.size - at));
        TRY(archive_writer_append(packing->writer, piece));
        if (input)
            input_evict(input, piece);
        packing->done += piece.size;
        report_progress(packing->reporter, "packing", packing->done,
                        max_u64(packing->total, packing->done));
    }
    return NULL;
}

static struct error *add_input(struct packing *packing, const char *name, struct input *input)
{
    struct bytes bytes;
    CLEANUP(error_destroy_cleanup) struct error *damage = input_read_all(input, &bytes);
    if (damage && damage->kind != ERROR_CORRUPT)
        return TAKE(damage);
    TRY(add_bytes(packing, name, bytes, input));
    if (!damage)
        return NULL;
    AUTO_FREE char *note_name = mem_format(PACK_DAMAGE_START "%s", name);
    const char *cause = perf_cause_of(input, damage);
    return add_bytes(packing, note_name, (struct bytes){(const uint8_t *)cause, strlen(cause)},
                     NULL);
}

static struct error *add_file(struct packing *packing, const struct packed_file *file)
{
    report(packing->reporter, REPORT_DETAIL, "packing %s as %s", file->path ? file->path : "a copy",
           file->name);
    if (file->bytes.size || !file->path)
        return add_bytes(packing, file->name, file->bytes, NULL);
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    TRY(input_open_maybe_empty(file->path, &input));
    return add_input(packing, file->name, input);
}

/* Many objects may use one file, as kernel modules do the list of symbols. It is stored once. */
static struct error *add_files(struct packing *packing)
{
    CLEANUP(string_pool_free) struct string_pool sources = {0};
    AUTO_VECTOR VECTOR(const char *) first_names = {0};
    VECTOR_EACH (file, &packing->files) {
        if (file > packing->files.items && compare_files(file - 1, file) == 0)
            continue;
        AUTO_FREE char *source =
            file->path ? mem_format("file %s", file->path)
                       : mem_format("%p %zu", (const void *)file->bytes.data, file->bytes.size);
        string_id id = string_pool_add_text(&sources, source);
        if (first_names.count && id <= first_names.count) {
            TRY(archive_writer_link(packing->writer, file->name, first_names.items[id - 1]));
        } else {
            VECTOR_PUSH(&first_names, file->name);
            TRY(add_file(packing, file));
        }
    }
    return NULL;
}

static struct error *add_recording(struct packing *packing, struct input *recording,
                                   const struct perf_data_files *parts)
{
    TRY(add_input(packing, parts->inputs.count ? PACK_DIRECTORY_HEAD : PACK_RECORDING, recording));
    for (size_t i = 0; i < parts->inputs.count; i++) {
        AUTO_FREE char *name = mem_format(PACK_PART_FORMAT, parts->numbers.items[i]);
        TRY(add_input(packing, name, parts->inputs.items[i]));
    }
    return NULL;
}

static bool is_in_several_files(struct input *recording)
{
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
    error_destroy(perf_reader_open(recording, NULL, &reader));
    return reader && perf_reader_header(reader)->mode == PERF_MODE_DIRECTORY;
}

struct error *pack_write(struct writer *out, struct object_store *store, struct input *recording,
                         const struct pack_options *options)
{
    CLEANUP(packing_free) struct packing packing = {.reporter = options->reporter};
    for (size_t i = 0; i < object_store_count(store); i++)
        list_files(&packing, object_store_get(store, i));
    VECTOR_SORT(&packing.files, compare_files);

    CLEANUP(perf_data_files_close) struct perf_data_files parts = {0};
    if (is_in_several_files(recording))
        TRY(perf_data_files_open(&parts, recording));
    packing.total += input_progress(recording).total;
    VECTOR_EACH (part, &parts.inputs)
        packing.total += input_progress(*part).total;

    TRY(archive_writer_create(out, options->threads, &packing.writer));
    AUTO_FREE char *label = mem_format(label_text, PACK_VERSION);
    TRY(add_bytes(&packing, PACK_LABEL, (struct bytes){(const uint8_t *)label, strlen(label)},
                  NULL));
    TRY(add_files(&packing));
    TRY(add_recording(&packing, recording, &parts));
    return archive_writer_finish(packing.writer);
}
