/* The one error convention: a function that can fail returns NULL, or an error that its caller
 * then owns. Errors travel up to tools/, which alone prints and exits.
 *
 * A message is one line without a final full stop: the file, the place, the cause, and what to
 * try. Each layer adds what it knows with error_prefix(). */
#pragma once

#include "base/common.h"

enum error_kind {
    ERROR_NOT_FOUND,   /* Not there: a caller may look elsewhere. */
    ERROR_CORRUPT,     /* There, but damaged or not what it should be. */
    ERROR_UNSUPPORTED, /* Valid, but of a kind or size that is not handled. */
    ERROR_SYSTEM,      /* The operating system refused. */
    ERROR_USAGE,       /* The command line is wrong. */
};

struct error {
    enum error_kind kind;
    char *message;
    bool is_shortage; /* The process ran out of memory, address space or file descriptors. */
};

#define SHORTAGE_ADVICE "raise the limits that `ulimit -v -n` shows, or free some memory"

#define ERROR_RESULT MUST_USE __attribute__((returns_nonnull))

ERROR_RESULT struct error *error_create(enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* "<format>: <strerror(number)>". ENOENT and ENOTDIR give ERROR_NOT_FOUND. */
ERROR_RESULT struct error *error_from_errno(int number, const char *format, ...) PRINTF_LIKE(2, 3);
ERROR_RESULT struct error *error_copy(const struct error *error);
/* Accepts NULL. */
void error_destroy(struct error *error);
DEFINE_CLEANUP(struct error *, error_destroy)

/* Puts "<format>: " before the message and returns the error. Passes NULL through. */
MUST_USE struct error *error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns from the calling function if the call fails. */
#define TRY(call)                       \
    do {                                \
        struct error *failed_ = (call); \
        if (failed_)                    \
            return failed_;             \
    } while (0)
