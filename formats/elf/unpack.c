#include "formats/elf/unpack.h"

#include "base/memory.h"
#include "formats/elf/image.h"
#include "formats/input.h"

enum {
    PIECE_SIZE = 128 << 10,
    /* vmlinux with DWARF shrinks to a sixth under xz, and a symbol table to a tenth. */
    MAX_EXPANSION = 100,
    ANY_EXPANSION_UP_TO = 64 << 20,
};

struct error *elf_unpack(struct bytes packed, struct spool *spool, struct bytes *file)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    TRY(input_from_memory("cannot uncompress it", packed, &input));
    if (!elf_has_magic(input_peek(input)))
        return error_create(ERROR_CORRUPT, "not an ELF file");
    AUTO_FREE uint8_t *piece = mem_resize(NULL, PIECE_SIZE, 1);
    for (size_t count = PIECE_SIZE; count == PIECE_SIZE;) {
        TRY(input_read(input, piece, PIECE_SIZE, &count));
        TRY(spool_append(spool, piece, count));
        /* What has been taken so far, so that the refusal comes early. Padding at the start of a
         * real file is well within the allowance. */
        if (spool->size > ANY_EXPANSION_UP_TO &&
            spool->size / MAX_EXPANSION > input_progress(input).done)
            return error_create(ERROR_UNSUPPORTED,
                                "it unpacks to over %d times its size, which is the limit",
                                MAX_EXPANSION);
    }
    return spool_finish(spool, file);
}
