#include "render/report/sheet.h"
#include "render/report/table.h"

enum {
    GAP = 2,
    PERCENT_WIDTH = sizeof "100.00%" - 1,
    MAX_OBJECT_WIDTH = 24,
    /* On a narrow terminal the cost columns, and then the object column, are left out so that names
     * keep this width. Most C names fit the first, and are still recognized at the second. */
    NAME_WIDTH_BEFORE_COSTS = 40,
    NAME_WIDTH_BEFORE_OBJECTS = 24,
};

static const char caller_mark[] = "  <- ", callee_mark[] = "  -> ";
static const char total_title[] = "Total cost", object_title[] = "Object";

struct printer {
    struct sheet sheet;
    const struct cost_tables *tables;
    uint64_t whole;
    uint32_t event;
    size_t cost_width, object_width, name_width; /* The first two are 0 if left out. */
};

static void printer_free(struct printer *printer)
{
    sheet_free(&printer->sheet);
}

static struct number_text cost_text(const struct printer *printer, struct cost cost)
{
    return sheet_cost_text(&printer->sheet, printer->event, cost.weight);
}

static const char *object_text(const struct printer *printer, const struct cost_row *row)
{
    const struct cost_tables *tables = printer->tables;
    string_id path = tables->functions.functions.items[row->function].object;
    return path_base_name(profile_text(tables->view->profile, path));
}

/* An object's own row has room for its whole path. */
static const char *name_text(const struct printer *printer, const struct cost_row *row)
{
    const struct cost_tables *tables = printer->tables;
    string_id path = tables->functions.functions.items[row->function].object;
    if (tables->options.subject == BY_OBJECT && path)
        return profile_text(tables->view->profile, path);
    return function_list_name(&tables->functions, row->function);
}

static void widen(size_t *width, size_t indent, const char *text)
{
    *width = max_u64(*width, indent + text_width(text, strlen(text)));
}

static void measure(struct printer *printer, const struct row_list *list, size_t indent)
{
    VECTOR_EACH (row, &list->rows) {
        widen(&printer->cost_width, 0, cost_text(printer, row->total).text);
        widen(&printer->cost_width, 0, cost_text(printer, row->self).text);
        widen(&printer->object_width, 0, object_text(printer, row));
        widen(&printer->name_width, indent, name_text(printer, row));
        measure(printer, &row->callers, strlen(caller_mark));
        measure(printer, &row->callees, strlen(callee_mark));
    }
}

static bool leaves_room(const struct printer *printer, size_t least_name_width)
{
    size_t used = 2 * (PERCENT_WIDTH + GAP) +
                  (printer->cost_width ? 2 * (printer->cost_width + GAP) : 0) +
                  (printer->object_width ? printer->object_width + GAP : 0);
    return used + min_u64(printer->name_width, least_name_width) <= printer->sheet.columns;
}

static void choose_columns(struct printer *printer, const struct row_list *list)
{
    printer->cost_width = strlen(total_title);
    printer->object_width = printer->name_width = 0;
    measure(printer, list, 0);
    if (printer->tables->options.subject == BY_OBJECT)
        printer->object_width = 0;
    if (printer->object_width)
        printer->object_width =
            max_u64(min_u64(printer->object_width, MAX_OBJECT_WIDTH), strlen(object_title));
    if (!leaves_room(printer, NAME_WIDTH_BEFORE_COSTS))
        printer->cost_width = 0;
    if (!leaves_room(printer, NAME_WIDTH_BEFORE_OBJECTS))
        printer->object_width = 0;
}

struct cells {
    const char *total_share, *self_share, *total, *self, *object, *mark, *name;
};

static void print_cells(struct printer *printer, const struct cells *cells)
{
    struct writer *line = &printer->sheet.line;
    int width = (int)printer->cost_width;
    write_format(line, "%*s  %*s  ", PERCENT_WIDTH, cells->total_share, PERCENT_WIDTH,
                 cells->self_share);
    if (width)
        write_format(line, "%*s  %*s  ", width, cells->total, width, cells->self);
    if (printer->object_width) {
        size_t used = write_clipped(line, cells->object, printer->object_width);
        write_spaces(line, printer->object_width - used + GAP);
    }
    write_text(line, cells->mark);
    write_text(line, cells->name);
    sheet_end_line(&printer->sheet);
}

static void print_list(struct printer *printer, const struct row_list *list, const char *mark)
{
    bool in_blocks = !*mark && table_options_show_calls(&printer->tables->options);
    VECTOR_EACH (row, &list->rows) {
        if (in_blocks && row != list->rows.items)
            sheet_end_line(&printer->sheet);
        struct number_text numbers[] = {
            format_percent(row->total.weight, printer->whole),
            format_percent(row->self.weight, printer->whole),
            cost_text(printer, row->total),
            cost_text(printer, row->self),
        };
        print_cells(printer, &(struct cells){.total_share = numbers[0].text,
                                             .self_share = numbers[1].text,
                                             .total = numbers[2].text,
                                             .self = numbers[3].text,
                                             .object = object_text(printer, row),
                                             .mark = mark,
                                             .name = name_text(printer, row)});
        print_list(printer, &row->callers, caller_mark);
        print_list(printer, &row->callees, callee_mark);
    }
    if (!list->left_out)
        return;
    AUTO_FREE char *more =
        mem_format("and %s more (see --limit)", format_count(list->left_out).text);
    print_cells(printer, &(struct cells){.total_share = "",
                                         .self_share = "",
                                         .total = "",
                                         .self = "",
                                         .object = "",
                                         .mark = mark,
                                         .name = more});
}

static void print_table(struct printer *printer, const struct event_table *table)
{
    static const char *const titles[] = {
        [BY_FUNCTION] = "Function",
        [BY_OBJECT] = "Object",
        [BY_THREAD] = "Thread",
        [BY_LINE] = "Line",
    };
    const struct view *view = printer->tables->view;
    printer->whole = view->event_totals[table->event].kept.weight;
    printer->event = table->event;
    sheet_begin_table(&printer->sheet, table->event);
    if (!table->list.rows.count)
        return;
    sheet_end_line(&printer->sheet);
    choose_columns(printer, &table->list);
    print_cells(printer, &(struct cells){.total_share = "Total",
                                         .self_share = "Self",
                                         .total = total_title,
                                         .self = "Self cost",
                                         .object = object_title,
                                         .mark = "",
                                         .name = titles[printer->tables->options.subject]});
    print_list(printer, &table->list, "");
}

void write_tables_text(struct writer *writer, const struct cost_tables *tables, unsigned columns)
{
    CLEANUP(printer_free)
    struct printer printer = {.sheet = sheet_create(writer, tables->view, columns, false),
                              .tables = tables};
    VECTOR_EACH (table, &tables->tables)
        print_table(&printer, table);
}
