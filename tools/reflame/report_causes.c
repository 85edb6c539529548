#include "tools/reflame/report_causes.h"

#include "analyzer/doctor/health.h"

static int compare_causes(const void *first, const void *second, void *context)
{
    const struct health *health = context;
    enum cause a = *(const enum cause *)first, b = *(const enum cause *)second;
    return COMPARE(health->by_cause[b], health->by_cause[a]) ?: COMPARE(a, b);
}

static void write_json_rows(struct json *json, const struct health *health,
                            const enum cause *causes, size_t count)
{
    json_number(json, "complete", health->complete);
    json_number(json, "stitched", health->stitched);
    json_begin_array(json, "rows");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "cause", cause_name(causes[i]));
        json_number(json, "samples", health->by_cause[causes[i]]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_text_rows(struct sheet *sheet, const struct health *health,
                            const enum cause *causes, size_t count)
{
    /* Text does not say whether a stack is complete. */
    if (health->complete) {
        write_format(&sheet->line, "%s of the stacks are complete, and %s stitched.",
                     format_share(health->complete, health->samples).text,
                     format_share(health->completed_by_stitching, health->samples).text);
        sheet_end_line(sheet);
    }
    if (count) {
        sheet_end_line(sheet);
        write_format(&sheet->line, "%7s  %11s  Cause", "Share", "Samples");
        sheet_end_line(sheet);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t samples = health->by_cause[causes[i]];
        uint64_t all =
            add_saturating(health->samples, causes[i] == CAUSE_LOST_SAMPLES ? samples : 0);
        write_format(&sheet->line, "%7s  %11s  %s: %s", format_share(samples, all).text,
                     format_count(samples).text, cause_name(causes[i]), cause_summary(causes[i]));
        sheet_end_line(sheet);
    }
}

void write_cause_table(struct sheet *sheet)
{
    const struct profile *profile = sheet->view->profile;
    struct health health = health_of(profile);
    enum cause causes[CAUSE_COUNT];
    size_t count = 0;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (health.by_cause[cause])
            causes[count++] = cause;
    qsort_r(causes, count, sizeof *causes, compare_causes, &health);
    sheet_begin(sheet, BY_CAUSE);
    sheet_begin_table(sheet, profile->events.count == 1 ? 0 : NO_ID);
    if (sheet->is_json)
        write_json_rows(&sheet->json, &health, causes, count);
    else
        write_text_rows(sheet, &health, causes, count);
    sheet_end_table(sheet);
    sheet_end(sheet);
}
