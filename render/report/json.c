#include "base/json.h"
#include "render/report/table.h"

enum {
    PERCENT_DECIMALS = 4
};

struct printer {
    struct json json;
    const struct cost_tables *tables;
    const struct profile *profile;
    uint64_t whole;
};

static void print_text_or_null(struct printer *printer, const char *key, string_id text)
{
    json_string(&printer->json, key, text ? profile_text(printer->profile, text) : NULL);
}

static void print_weight(struct printer *printer, const char *key, struct cost cost)
{
    json_weight(&printer->json, key, cost.weight, printer->profile->weight_decimals);
}

static void print_percent(struct printer *printer, const char *key, struct cost cost)
{
    double percent = printer->whole ? 100 * (double)cost.weight / (double)printer->whole : 0;
    json_real(&printer->json, key, percent, PERCENT_DECIMALS);
}

static void print_fields(struct printer *printer, const struct cost_row *row)
{
    struct json *json = &printer->json;
    const struct function_list *list = &printer->tables->functions;
    const struct function_id *function = &list->functions.items[row->function];
    json_string(json, "name", function_list_name(list, row->function));
    json_string(json, "kind", frame_kind_name(function->kind));
    print_text_or_null(printer, "object", function->object);
    if (function->file) {
        print_text_or_null(printer, "file", function->file);
        json_number(json, "line", function->line);
    }
    print_weight(printer, "total", row->total);
    print_weight(printer, "self", row->self);
    print_percent(printer, "total_percent", row->total);
    print_percent(printer, "self_percent", row->self);
    json_number(json, "total_samples", row->total.samples);
    json_number(json, "self_samples", row->self.samples);
}

static void print_calls(struct printer *printer, const char *key, const struct row_list *list)
{
    json_begin_array(&printer->json, key);
    VECTOR_EACH (row, &list->rows) {
        json_begin_object(&printer->json, NULL);
        print_fields(printer, row);
        json_end_object(&printer->json);
    }
    json_end_array(&printer->json);
}

static void print_table(struct printer *printer, const struct event_table *table)
{
    struct json *json = &printer->json;
    const struct view_total *total = &printer->tables->view->event_totals[table->event];
    const struct profile_event *event = &printer->profile->events.items[table->event];
    printer->whole = total->kept.weight;
    json_begin_object(json, NULL);
    print_text_or_null(printer, "name", event->name);
    print_text_or_null(printer, "unit", event->unit);
    print_weight(printer, "total", total->kept);
    json_number(json, "samples", total->kept.samples);
    print_weight(printer, "unfiltered_total", total->unfiltered);
    json_number(json, "unfiltered_samples", total->unfiltered.samples);
    json_begin_array(json, "rows");
    VECTOR_EACH (row, &table->list.rows) {
        json_begin_object(json, NULL);
        print_fields(printer, row);
        if (printer->tables->options.callers)
            print_calls(printer, "callers", &row->callers);
        if (printer->tables->options.callees)
            print_calls(printer, "callees", &row->callees);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void write_tables_json(struct writer *writer, const struct cost_tables *tables)
{
    struct printer printer = {.json = {.writer = writer, .indent = true},
                              .tables = tables,
                              .profile = tables->view->profile};
    json_begin_object(&printer.json, NULL);
    json_string(&printer.json, "by", table_subject_names[tables->options.subject]);
    json_begin_array(&printer.json, "events");
    VECTOR_EACH (table, &tables->tables)
        print_table(&printer, table);
    json_end_array(&printer.json);
    json_end_object(&printer.json);
}
