/* The table of functions that Go's runtime keeps for its tracebacks, and that stripping therefore
 * leaves. The formats of Go 1.2, 1.16, 1.18 and 1.20 are read. */
#pragma once

#include "formats/elf/image.h"

/* Zeroed is a table without functions. */
struct go_functions {
    size_t count;
    struct bytes entries; /* (start, offset of the record) for each function, then the last end. */
    struct bytes records, names;
    uint64_t text_start; /* What starts count from, if they are relative. */
    uint8_t field_size;
    bool relative, big_endian;
};

/* A file that Go did not build gives an empty table, and so does a failure. */
MUST_USE struct error *go_functions_open(const struct elf_image *image, struct go_functions *table);
/* From the table's bytes alone. `text_start` is then as stored, without relocation. */
MUST_USE struct error *go_functions_parse(struct bytes bytes, bool big_endian,
                                          struct go_functions *table);

struct range go_function_range(const struct go_functions *table, size_t index);
/* "" if the record is damaged. */
const char *go_function_name(const struct go_functions *table, size_t index);
