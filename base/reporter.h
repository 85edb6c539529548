/* How the lower layers tell the user about things that do not end the run. The program supplies
 * the callbacks, which any thread may call. A NULL reporter or callback drops the message. */
#pragma once

#include "base/common.h"

enum report_level {
    REPORT_DETAIL,  /* Shown with -v. */
    REPORT_NOTE,    /* A choice that was made for the user. */
    REPORT_WARNING, /* The result is affected. */
};

struct reporter {
    void (*message)(void *context, enum report_level level, const char *text);
    /* total is 0 when it is not known. */
    void (*progress)(void *context, const char *task, uint64_t done, uint64_t total);
    void *context;
};

/* One line without a final full stop. It may hold any bytes: the printer makes them safe. */
void report(const struct reporter *reporter, enum report_level level, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_progress(const struct reporter *reporter, const char *task, uint64_t done,
                     uint64_t total);
