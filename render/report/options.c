#include "render/report/options.h"

#include "render/filter/pattern.h"

const char *const table_subject_names[] = {
    [BY_FUNCTION] = "function", [BY_OBJECT] = "object", [BY_THREAD] = "thread",
    [BY_LINE] = "line",         [BY_TIME] = "time",     [BY_GAP] = "gap",
    [BY_INPUT] = "input",       [BY_CAUSE] = "cause",   NULL,
};

const char *const table_order_names[] = {
    [ORDER_BY_TOTAL] = "total",
    [ORDER_BY_SELF] = "self",
    NULL,
};

static bool rows_are_code(enum table_subject subject)
{
    return subject == BY_FUNCTION || subject == BY_OBJECT || subject == BY_LINE;
}

struct error *table_options_check(const struct table_options *options)
{
    const char *subject = table_subject_names[options->subject];
    if (options->interval > 0 && options->subject != BY_TIME)
        return error_create(ERROR_USAGE, "--interval is the length of the rows of --by time");
    if (table_options_show_calls(options) && options->subject == BY_THREAD)
        return error_create(ERROR_USAGE, "threads have no callers or callees; to see which threads "
                                         "run a function, use --by thread --focus RE");
    if (table_options_show_calls(options) && !rows_are_code(options->subject))
        return error_create(ERROR_USAGE,
                            "the rows of --by %s have no callers or callees; to keep the samples "
                            "of one function, use --focus RE",
                            subject);
    CLEANUP(pattern_destroy_cleanup) struct pattern *callers = NULL, *callees = NULL;
    TRY(pattern_create("--callers", options->callers, &callers));
    return pattern_create("--callees", options->callees, &callees);
}

enum root_placement table_root_placement(const struct table_options *options)
{
    bool counts_frames = rows_are_code(options->subject) || options->subject == BY_TIME;
    return counts_frames ? ROOTS_ASKED_FOR : ROOTS_APART;
}
