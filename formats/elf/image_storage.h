/* What an image owns. Private to image*.c. */
#pragma once

#include "base/arena.h"
#include "base/parallel.h"
#include "formats/file.h"

struct inflated_section {
    struct once done;
    uint8_t *data;
    size_t size;
    const char *fault; /* NULL if all went well. */
};

struct elf_storage {
    struct arena arena;
    /* The file's bytes, if they are the image's. */
    struct mapped_file mapped;
    void *adopted;
    struct inflated_section *inflated; /* By section index. */
};
