/* A source file that debug information names, or why it cannot be shown. */
#pragma once

#include "base/common.h"

struct source_file {
    const char *place;   /* Where it was found. NULL if it was not, or was refused. */
    const char *problem; /* If `place` is NULL: why, and what to try. */
    size_t line_count;

    struct bytes text;
    uint32_t *line_starts; /* An offset for each line, and one for the end of the text. */
};

enum {
    /* Generated parsers and amalgamations such as sqlite3.c have about 10 MB. */
    MAX_SOURCE_SIZE = 256 << 20
};

/* The text must outlive the file, and have at most MAX_SOURCE_SIZE bytes. */
void source_file_set_text(struct source_file *file, struct bytes text);
void source_file_free(struct source_file *file);

/* A line, counted from 1, without its ending. It is not terminated, and may hold any bytes. NULL if
 * the file has no such line. */
const char *source_file_line(const struct source_file *file, uint32_t line, size_t *length);
