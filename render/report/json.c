#include "render/report/sheet.h"
#include "render/report/table.h"

struct printer {
    struct sheet sheet;
    const struct cost_tables *tables;
    uint64_t whole;
};

static void print_percent(struct printer *printer, const char *key, struct cost cost)
{
    double percent = printer->whole ? 100 * (double)cost.weight / (double)printer->whole : 0;
    json_real(&printer->sheet.json, key, percent, PERCENT_DECIMALS);
}

static void print_fields(struct printer *printer, const struct cost_row *row)
{
    struct json *json = &printer->sheet.json;
    const struct function_list *list = &printer->tables->functions;
    const struct function_id *function = &list->functions.items[row->function];
    json_string(json, "name", function_list_name(list, row->function));
    json_string(json, "kind", frame_kind_name(function->kind));
    sheet_json_text(&printer->sheet, "object", function->object);
    if (function->file) {
        sheet_json_text(&printer->sheet, "file", function->file);
        json_number(json, "line", function->line);
    }
    sheet_json_weight(&printer->sheet, "total", row->total.weight);
    sheet_json_weight(&printer->sheet, "self", row->self.weight);
    print_percent(printer, "total_percent", row->total);
    print_percent(printer, "self_percent", row->self);
    json_number(json, "total_samples", row->total.samples);
    json_number(json, "self_samples", row->self.samples);
}

static void print_calls(struct printer *printer, const char *key, const struct row_list *list)
{
    json_begin_array(&printer->sheet.json, key);
    VECTOR_EACH (row, &list->rows) {
        json_begin_object(&printer->sheet.json, NULL);
        print_fields(printer, row);
        json_end_object(&printer->sheet.json);
    }
    json_end_array(&printer->sheet.json);
}

static void print_table(struct printer *printer, const struct event_table *table)
{
    struct json *json = &printer->sheet.json;
    printer->whole = printer->tables->view->event_totals[table->event].kept.weight;
    sheet_begin_table(&printer->sheet, table->event);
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
    sheet_end_table(&printer->sheet);
}

void write_tables_json(struct writer *writer, const struct cost_tables *tables)
{
    struct printer printer = {.sheet = sheet_create(writer, tables->view, 0, true),
                              .tables = tables};
    sheet_begin(&printer.sheet, tables->options.subject);
    VECTOR_EACH (table, &tables->tables)
        print_table(&printer, table);
    sheet_end(&printer.sheet);
    sheet_free(&printer.sheet);
}
