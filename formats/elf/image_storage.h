/* What an image owns. Private to image*.c. */
#pragma once

#include "base/arena.h"
#include "base/parallel.h"
#include "formats/file.h"

struct inflated_section {
    struct once done;
    uint8_t *data;
    size_t size;
    struct error *failure;
};

struct elf_storage {
    struct arena arena;
    /* The file's bytes, if they are the image's. */
    struct mapped_file mapped;
    bool is_file_backed;
    atomic_bool lacked_memory;
    struct inflated_section *inflated; /* By section index. */
};
