#include "analyzer/objects/search/uncompressed.h"

#include <unistd.h>

#include "formats/decompress.h"
#include "formats/elf/unpack.h"
#include "formats/file.h"

struct uncompressed_file {
    struct file_identity source;
    struct spool spool;
    struct bytes bytes;
};

void uncompressed_files_init(struct uncompressed_files *files)
{
    pthread_mutex_init(&files->lock, NULL);
}

void uncompressed_files_free(struct uncompressed_files *files)
{
    VECTOR_EACH (file, &files->files)
        spool_free(&file->spool);
    VECTOR_FREE(&files->files);
    pthread_mutex_destroy(&files->lock);
}

bool file_is_compressed(int fd)
{
    uint8_t magic[8];
    ssize_t size = pread(fd, magic, sizeof magic, 0);
    return size > 0 && codec_detect((struct bytes){magic, size});
}

struct error *uncompressed_files_get(struct uncompressed_files *files, int fd,
                                     const struct stat *status, struct bytes *bytes)
{
    SCOPED_LOCK(&files->lock);
    struct uncompressed_file copy = {.source = file_identity_of(status)};
    VECTOR_EACH (file, &files->files) {
        *bytes = file->bytes;
        if (file_identity_equal(file->source, copy.source))
            return NULL;
    }
    CLEANUP(file_unmap) struct mapped_file source = {0};
    TRY(file_map(fd, status->st_size, &source));
    struct error *error = elf_unpack(source.bytes, &copy.spool, &copy.bytes);
    if (error) {
        spool_free(&copy.spool);
        return error;
    }
    VECTOR_PUSH(&files->files, copy);
    *bytes = copy.bytes;
    return NULL;
}
