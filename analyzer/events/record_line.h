/* The user's own `perf record` command with one change made, ready to paste into a shell. */
#pragma once

#include "base/writer.h"

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct record_change {
    /* Options to take out, by long name, ended by NULL. Their short forms go too. May be NULL. */
    const char *const *removed;
    const char *added; /* Shell words, put first. May be NULL. */
    /* The same: after perf's other options, before the program, and after its name. */
    const char *appended, *before_program, *after_program;
};

/* `words` is perf's recorded argv. If that is no `perf record`, the line has a placeholder for the
 * program. */
void write_record_line(struct writer *out, const char *const *words, size_t count,
                       struct record_change change);

/* The name of the program that perf ran, or NULL. */
const char *record_line_program(const char *const *words, size_t count);

/* The value of the last use of an option, by long name: "" if it has none, NULL if unused. */
const char *record_line_value(const char *const *words, size_t count, const char *option);
