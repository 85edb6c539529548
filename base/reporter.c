#include "base/reporter.h"

#include "base/memory.h"

void report(const struct reporter *reporter, enum report_level level, const char *format, ...)
{
    if (!reporter || !reporter->message)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = mem_vformat(format, arguments);
    va_end(arguments);
    reporter->message(reporter->context, level, text);
}

void report_progress(const struct reporter *reporter, const char *task, uint64_t done,
                     uint64_t total)
{
    if (reporter && reporter->progress)
        reporter->progress(reporter->context, task, done, total);
}
