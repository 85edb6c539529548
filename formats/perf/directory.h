/* The files data.0, data.1, ... that `perf record --threads` writes beside `data`. */
#pragma once

#include "base/vector.h"
#include "formats/input.h"

struct perf_data_files {
    VECTOR(struct input *) inputs; /* By number. */
    VECTOR(unsigned) numbers;      /* For each input. */
    char *first_missing;           /* The name of a file that is not among them, or NULL. */
};

/* `main` is the directory, or the file `data` in it. Finding none is no error. */
MUST_USE struct error *perf_data_files_open(struct perf_data_files *files,
                                            const struct input *main);
void perf_data_files_close(struct perf_data_files *files);
