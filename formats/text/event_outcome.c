#include "formats/text/event_outcome.h"

#include "base/writer.h"

enum {
    MAX_NAMES_LISTED = 12
};

struct error *report_event_choice(const struct event_outcome *outcome,
                                  const struct text_options *options)
{
    CLEANUP(writer_free) struct writer others = {0};
    size_t count = string_pool_size(outcome->others) - 1;
    for (string_id id = 1; id <= min_u64(count, MAX_NAMES_LISTED + 1); id++)
        write_format(&others, "%s%s", others.size ? ", " : "",
                     id > MAX_NAMES_LISTED ? "..." : string_pool_get(outcome->others, id).text);
    if (options->event && !outcome->is_found)
        return error_create(ERROR_NOT_FOUND, "%s: has no event %s; %s%s", outcome->input,
                            options->event, count ? "it has " : "it names no events",
                            writer_text(&others));
    if (count && !options->event)
        report(options->reporter, REPORT_NOTE,
               "%s: reading %s; for %s, use --event NAME or --event all", outcome->input,
               outcome->chosen, writer_text(&others));
    return NULL;
}
