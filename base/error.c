#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

struct error *error_create(enum error_kind kind, const char *format, ...)
{
    struct error *error = NEW(struct error);
    va_list arguments;
    va_start(arguments, format);
    *error = (struct error){kind, mem_vformat(format, arguments)};
    va_end(arguments);
    return error;
}

struct error *error_from_errno(int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *what = mem_vformat(format, arguments);
    va_end(arguments);
    char reason[128];
    struct error *error =
        error_create(number == ENOENT || number == ENOTDIR ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                     "%s: %s", what, strerror_r(number, reason, sizeof reason));
    error->is_shortage = number == ENOMEM || number == EMFILE || number == ENFILE;
    return error;
}

struct error *error_copy(const struct error *error)
{
    struct error *copy = error_create(error->kind, "%s", error->message);
    copy->is_shortage = error->is_shortage;
    return copy;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *prefix = mem_vformat(format, arguments);
    va_end(arguments);
    char *message = mem_format("%s: %s", prefix, error->message);
    free(error->message);
    error->message = message;
    return error;
}
