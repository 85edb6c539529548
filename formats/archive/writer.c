#include "formats/archive/writer.h"

#include <zstd.h>

#include "base/memory.h"
#include "formats/archive/library.h"

enum {
    PIECE_SIZE = 128 << 10,
    MAX_WORKERS = 8, /* Each takes some 40 MB. */
    MEMBER_MODE = 0600,
};

/* zstd is driven from here, as a libarchive that was built without it would run a program. */
struct archive_writer {
    struct libarchive library;
    struct archive *archive;
    ZSTD_CCtx *compressor;
    struct writer *out; /* NULL once nothing more is to be written. */
    const char *fault;
    uint8_t piece[PIECE_SIZE];
};

static void compress_piece(struct archive_writer *writer, ZSTD_inBuffer input,
                           ZSTD_EndDirective mode)
{
    for (size_t pending = 1;
         !writer->fault && (mode == ZSTD_e_end ? pending : input.pos < input.size);) {
        ZSTD_outBuffer output = {writer->piece, PIECE_SIZE};
        pending = ZSTD_compressStream2(writer->compressor, &output, &input, mode);
        write_bytes(writer->out, output.dst, output.pos);
        if (ZSTD_isError(pending))
            writer->fault = ZSTD_getErrorName(pending);
        else if (writer->out->failure)
            writer->fault = strerror(writer->out->failure);
    }
}

static la_ssize_t take_tar(struct archive *archive __attribute__((unused)), void *context,
                           const void *data, size_t size)
{
    struct archive_writer *writer = context;
    if (writer->out)
        compress_piece(writer, (ZSTD_inBuffer){data, size}, ZSTD_e_continue);
    return (la_ssize_t)size;
}

static struct error *check(struct archive_writer *writer, bool succeeded)
{
    if (succeeded && !writer->fault)
        return NULL;
    const char *cause =
        writer->fault ? writer->fault : writer->library.archive_error_string(writer->archive);
    return error_create(ERROR_SYSTEM, "cannot write the archive: %s",
                        cause ? cause : "libarchive failed");
}

struct error *archive_writer_create(struct writer *out, unsigned threads,
                                    struct archive_writer **result)
{
    CLEANUP(archive_writer_destroy_cleanup)
    struct archive_writer *writer = NEW(struct archive_writer);
    const struct libarchive *library = &writer->library;
    TRY(libarchive_load(&writer->library));
    writer->out = out;
    writer->archive = library->archive_write_new();
    writer->compressor = ZSTD_createCCtx();
    if (!writer->archive || !writer->compressor)
        mem_exhausted();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    /* The output is the same for any number of workers but none. */
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_nbWorkers,
                           (int)min_u64(max_u64(threads, 1), MAX_WORKERS));
    TRY(check(writer,
              library->archive_write_set_format_pax_restricted(writer->archive) == ARCHIVE_OK &&
                  library->archive_write_open(writer->archive, writer, NULL, take_tar, NULL) ==
                      ARCHIVE_OK));
    *result = TAKE(writer);
    return NULL;
}

void archive_writer_destroy(struct archive_writer *writer)
{
    if (!writer)
        return;
    writer->out = NULL;
    if (writer->archive)
        writer->library.archive_write_free(writer->archive);
    ZSTD_freeCCtx(writer->compressor);
    free(writer);
}

static struct error *add_header(struct archive_writer *writer, const char *name, uint64_t size,
                                const char *link)
{
    const struct libarchive *library = &writer->library;
    struct archive_entry *entry = library->archive_entry_new();
    if (!entry)
        mem_exhausted();
    library->archive_entry_copy_pathname(entry, name);
    library->archive_entry_set_mode(entry, AE_IFREG | MEMBER_MODE);
    library->archive_entry_set_size(entry, (la_int64_t)size);
    if (link)
        library->archive_entry_copy_hardlink(entry, link);
    int status = library->archive_write_header(writer->archive, entry);
    library->archive_entry_free(entry);
    return check(writer, status == ARCHIVE_OK);
}

struct error *archive_writer_begin(struct archive_writer *writer, const char *name, uint64_t size)
{
    return add_header(writer, name, size, NULL);
}

struct error *archive_writer_link(struct archive_writer *writer, const char *name,
                                  const char *earlier)
{
    return add_header(writer, name, 0, earlier);
}

struct error *archive_writer_append(struct archive_writer *writer, struct bytes piece)
{
    la_ssize_t written =
        writer->library.archive_write_data(writer->archive, piece.data, piece.size);
    return check(writer, (size_t)written == piece.size);
}

struct error *archive_writer_finish(struct archive_writer *writer)
{
    TRY(check(writer, writer->library.archive_write_close(writer->archive) == ARCHIVE_OK));
    compress_piece(writer, (ZSTD_inBuffer){0}, ZSTD_e_end);
    return check(writer, true);
}
