#include "render/report/sheet.h"

struct sheet sheet_create(struct writer *writer, const struct view *view, unsigned columns,
                          bool is_json)
{
    return (struct sheet){
        .writer = writer,
        .view = view,
        .columns = columns ?: SIZE_MAX,
        .is_json = is_json,
        .json = {.writer = writer, .indent = true},
    };
}

void sheet_free(struct sheet *sheet)
{
    writer_free(&sheet->line);
}

void sheet_end_line(struct sheet *sheet)
{
    write_clipped(sheet->writer, writer_text(&sheet->line), sheet->columns);
    write_char(sheet->writer, '\n');
    sheet->line.size = 0;
}

void sheet_note_left_out(struct sheet *sheet, size_t rows)
{
    if (!rows || sheet->is_json)
        return;
    write_format(&sheet->line, "and %s more (see --limit)", format_count(rows).text);
    sheet_end_line(sheet);
}

struct number_text sheet_cost_text(const struct sheet *sheet, uint32_t event, uint64_t weight)
{
    const struct profile *profile = sheet->view->profile;
    return format_weight(weight, profile->weight_decimals,
                         profile_event_is_time(profile, event) ? "ns" : "");
}

void sheet_json_text(struct sheet *sheet, const char *key, string_id text)
{
    json_string(&sheet->json, key, text ? profile_text(sheet->view->profile, text) : NULL);
}

void sheet_json_weight(struct sheet *sheet, const char *key, uint64_t weight)
{
    json_weight(&sheet->json, key, weight, sheet->view->profile->weight_decimals);
}

void sheet_begin(struct sheet *sheet, enum table_subject subject)
{
    if (!sheet->is_json)
        return;
    json_begin_object(&sheet->json, NULL);
    json_string(&sheet->json, "by", table_subject_names[subject]);
    json_begin_array(&sheet->json, "events");
}

static void write_text_heading(struct sheet *sheet, struct profile_event event,
                               const struct view_total *total)
{
    const struct profile *profile = sheet->view->profile;
    const char *unit = profile_text(profile, event.unit);
    if (sheet->tables)
        sheet_end_line(sheet);
    write_format(&sheet->line, "%s: %s", event.name ? profile_text(profile, event.name) : "Total",
                 format_weight(total->kept.weight, profile->weight_decimals, unit).text);
    if (total->kept.samples && strcmp(unit, "samples") != 0)
        write_format(&sheet->line, " in %s", format_weight(total->kept.samples, 0, "samples").text);
    sheet_end_line(sheet);
    if (view_total_is_partial(total)) {
        AUTO_FREE char *kept = view_describe_kept(sheet->view, total);
        write_format(&sheet->line, "The filters keep %s.", kept);
        sheet_end_line(sheet);
    }
}

static void write_json_heading(struct sheet *sheet, struct profile_event event,
                               const struct view_total *total)
{
    json_begin_object(&sheet->json, NULL);
    sheet_json_text(sheet, "name", event.name);
    sheet_json_text(sheet, "unit", event.unit);
    sheet_json_weight(sheet, "total", total->kept.weight);
    json_number(&sheet->json, "samples", total->kept.samples);
    sheet_json_weight(sheet, "unfiltered_total", total->unfiltered.weight);
    json_number(&sheet->json, "unfiltered_samples", total->unfiltered.samples);
}

void sheet_begin_table(struct sheet *sheet, uint32_t event)
{
    const struct view *view = sheet->view;
    struct profile_event named = {0};
    const struct view_total *total = &view->total;
    if (event != NO_ID) {
        named = view->profile->events.items[event];
        total = &view->event_totals[event];
    }
    if (sheet->is_json)
        write_json_heading(sheet, named, total);
    else
        write_text_heading(sheet, named, total);
    sheet->tables++;
}

void sheet_end_table(struct sheet *sheet)
{
    if (sheet->is_json)
        json_end_object(&sheet->json);
}

void sheet_end(struct sheet *sheet)
{
    if (!sheet->is_json)
        return;
    json_end_array(&sheet->json);
    json_end_object(&sheet->json);
}
