#include "render/annotate/rows.h"

enum {
    /* Shares of the function's total, as one part in so many. A row is red from HOT and yellow from
     * NOTABLE. Below WARM it is folded, so that a long recording's stray samples do not unfold
     * all. */
    HOT = 10,
    NOTABLE = 50,
    WARM = 500,
    /* A row is also shown for this share of the function's self cost, which its calls may dwarf. */
    WARM_BY_SELF = 100,
    /* The rows shown on each side of a warm one. The cause of a cost is often just before it. */
    CONTEXT_ROWS = 4,
    MIN_FOLDED_ROWS = 10, /* A shorter stretch is quicker to read than to miss. */
    TAB_WIDTH = 8,
    MAX_SOURCE_COLUMNS = 200, /* Generated and minified source has lines of any length. */
    COLUMN_WIDTH = 7,
};

struct number_text row_percent(const struct row_printer *printer, uint64_t weight)
{
    return format_percent(
        weight, printer->annotation->view->event_totals[printer->function->event].kept.weight);
}

static bool is_share(uint64_t weight, uint64_t whole, unsigned parts)
{
    return weight && weight >= whole / parts;
}

static uint64_t sampled_weight(const struct instruction_cost *cost)
{
    return add_saturating(cost->self.weight, cost->inlined.weight);
}

static bool is_at_least(const struct row_printer *printer, uint64_t weight, unsigned parts)
{
    return is_share(weight, printer->function->cost.total.weight, parts);
}

static void write_column(struct row_printer *printer, uint64_t weight)
{
    write_format(printer->writer, "%*s ", COLUMN_WIDTH,
                 weight ? row_percent(printer, weight).text : "");
}

void row_begin(struct row_printer *printer, const struct instruction_cost *cost)
{
    uint64_t total = cost ? cost->total.weight : 0;
    printer->is_coloured = printer->has_colour && is_at_least(printer, total, NOTABLE);
    if (printer->is_coloured)
        write_text(printer->writer, is_at_least(printer, total, HOT) ? "\033[1;31m" : "\033[33m");
    write_column(printer, total);
    write_column(printer, cost ? sampled_weight(cost) : 0);
    write_char(printer->writer, ' ');
}

void row_end(struct row_printer *printer)
{
    write_text(printer->writer, printer->is_coloured ? "\033[0m\n" : "\n");
}

void row_write_listed(struct row_printer *printer, string_id text)
{
    write_safe_text(printer->writer, code_listing_text(printer->annotation->listing, text));
}

void row_write_position(struct row_printer *printer, string_id file, uint32_t line)
{
    write_safe_text(printer->writer,
                    path_base_name(code_listing_text(printer->annotation->listing, file)));
    write_format(printer->writer, ":%u", line);
}

void row_write_source(struct row_printer *printer, const char *text, size_t length)
{
    for (size_t column = 0; length && column < MAX_SOURCE_COLUMNS;) {
        const char *tab = memchr(text, '\t', length);
        size_t taken = 1;
        if (tab == text) {
            write_spaces(printer->writer, TAB_WIDTH - column % TAB_WIDTH);
            column += TAB_WIDTH - column % TAB_WIDTH;
        } else if ((taken = text_fit(text, tab ? (size_t)(tab - text) : length,
                                     MAX_SOURCE_COLUMNS - column))) {
            write_safe_bytes(printer->writer, text, taken);
            column += text_width(text, taken);
        } else {
            break;
        }
        text += taken;
        length -= taken;
    }
    if (length)
        write_text(printer->writer, "...");
}

bool row_is_warm(const struct row_printer *printer, const struct instruction_cost *cost)
{
    return is_at_least(printer, cost->total.weight, WARM) ||
           is_share(sampled_weight(cost), sampled_weight(&printer->function->cost), WARM_BY_SELF);
}

void rows_choose_shown(const struct row_printer *printer, bool *marks, size_t count)
{
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && !marks[end];)
            end++;
        size_t first = start ? start + CONTEXT_ROWS : 0;
        size_t last = end < count ? end - min_u64(end, CONTEXT_ROWS) : count;
        bool folds = !printer->is_full && last >= first + MIN_FOLDED_ROWS;
        for (size_t i = start; i < end; i++)
            marks[i] = !folds || i < first || i >= last;
    }
}

void row_write_fold(struct row_printer *printer, const struct instruction_cost *cost, size_t count,
                    const char *noun)
{
    bool has_colour = printer->has_colour;
    printer->has_colour = false;
    row_begin(printer, cost);
    write_format(printer->writer, "... %s cold %s", format_count(count).text, noun);
    row_end(printer);
    printer->has_colour = has_colour;
}
