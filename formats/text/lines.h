/* The numbered lines of a text input, as a stream, and the list of those that could not be read. */
#pragma once

#include "base/reporter.h"
#include "formats/text/span.h"
#include "formats/text/transcoder.h"

enum {
    MAX_LINE_LENGTH = 64 << 20, /* A deep folded stack of C++ templates reaches a few MiB. */
    LISTED_LINES = 8,           /* Unreadable lines that are warned of one by one. */
};

struct lines {
    const struct input *input;
    struct transcoder transcoder;
    const struct reporter *reporter;
    struct writer buffer;
    size_t next; /* Where the next line starts in the buffer. */
    bool looking_ahead;
    uint64_t number; /* Of the line that was last given. */
    /* Why the lines ended before the input did, or NULL. */
    struct error *failure;
    bool is_refused; /* The failure is a limit of the whole input, and not of one line. */
    uint64_t skipped;
    char *complaints[LISTED_LINES];
};

/* The reader starts out looking ahead: it keeps every line, and ends early rather than keep too
 * much. lines_look_again() starts from the first line again, and lines_rewind() does so for the
 * last time. */
struct lines lines_start(struct input *input, const struct reporter *reporter);
void lines_look_again(struct lines *lines);
void lines_rewind(struct lines *lines);
void lines_free(struct lines *lines);

/* The next line, with no byte order mark and no blanks at its end. It lasts until the next call. */
bool lines_next(struct lines *lines, struct span *line);

/* Notes that the last line is left out. `why` continues "line N ...". */
void lines_skip(struct lines *lines, struct span line, const char *why);
/* The error for a stack of more than MAX_STACK_DEPTH frames at the last line. */
ERROR_RESULT struct error *lines_too_deep(const struct lines *lines);
/* Warns of the first lines that were left out, and of how many more there were. */
void lines_report_skipped(const struct lines *lines);

/* The start of the line in quotes, for a message. To be freed. */
char *line_excerpt(struct span line);
