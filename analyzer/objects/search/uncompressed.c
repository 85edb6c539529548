#include "analyzer/objects/search/uncompressed.h"

#include <unistd.h>

#include "formats/decompress.h"
#include "formats/elf/image.h"
#include "formats/file.h"
#include "formats/input.h"

struct uncompressed_file {
    struct file_identity source;
    struct input *copy;
};

void uncompressed_files_init(struct uncompressed_files *files)
{
    pthread_mutex_init(&files->lock, NULL);
}

void uncompressed_files_free(struct uncompressed_files *files)
{
    VECTOR_EACH (file, &files->files)
        input_close(file->copy);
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
    VECTOR_EACH (file, &files->files)
        if (file_identity_equal(file->source, file_identity_of(status)))
            return input_read_all(file->copy, bytes);

    CLEANUP(file_unmap) struct mapped_file source = {0};
    TRY(file_map(fd, status->st_size, &source));
    CLEANUP(input_close_cleanup) struct input *copy = NULL;
    TRY(input_from_memory("cannot uncompress it", source.bytes, &copy));
    if (!elf_has_magic(input_peek(copy)))
        return error_create(ERROR_CORRUPT, "not an ELF file");
    TRY(input_read_all(copy, bytes));
    VECTOR_PUSH(&files->files,
                (struct uncompressed_file){.source = file_identity_of(status), .copy = TAKE(copy)});
    return NULL;
}
