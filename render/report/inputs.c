#include "render/report/inputs.h"

#include <math.h>

#include "base/statistics.h"

struct input_row {
    uint32_t input;
    struct cost total, kept;
    double percent; /* Of the total that is kept. NAN if there is no total. */
    double rank;    /* Rows are sorted by this, downwards. */
};

struct input_table {
    uint32_t event;
    bool shows_shares;
    VECTOR(struct input_row) rows;
    double median_total, median_percent;
};

static uint64_t key_of(uint32_t event, uint32_t input)
{
    return (uint64_t)event << 32 | input;
}

void input_costs_add(void *costs, const struct profile *profile)
{
    struct input_costs *sums = costs;
    VECTOR_EACH (entry, &profile->entries) {
        uint32_t input = profile->threads.items[entry->thread].input;
        union map_value *place = map_insert(&sums->places, key_of(entry->event, input));
        if (!place->number) {
            VECTOR_PUSH(&sums->costs, (struct cost){0});
            place->number = sums->costs.count;
        }
        cost_add(&sums->costs.items[place->number - 1], entry);
    }
}

void input_costs_free(struct input_costs *costs)
{
    map_free(&costs->places);
    VECTOR_FREE(&costs->costs);
}

static struct cost cost_of(const struct input_costs *costs, uint32_t event, uint32_t input)
{
    const union map_value *place = map_find(&costs->places, key_of(event, input));
    return place && costs->costs.count ? costs->costs.items[place->number - 1] : (struct cost){0};
}

static int compare_rows(const void *first, const void *second)
{
    const struct input_row *a = first, *b = second;
    return COMPARE(b->rank, a->rank)
               ?: COMPARE(b->kept.weight, a->kept.weight) ?: COMPARE(a->input, b->input);
}

static void fill_table(struct input_table *table, size_t inputs, const struct input_costs *totals,
                       const struct input_costs *kept)
{
    AUTO_VECTOR VECTOR(double) weights = {0}, percents = {0};
    for (uint32_t input = 0; input < inputs; input++) {
        struct input_row row = {
            .input = input,
            .total = cost_of(totals, table->event, input),
            .kept = cost_of(kept, table->event, input),
            .percent = NAN,
        };
        VECTOR_PUSH(&weights, (double)row.total.weight);
        if (row.total.weight) {
            row.percent = 100 * (double)row.kept.weight / (double)row.total.weight;
            VECTOR_PUSH(&percents, row.percent);
        }
        VECTOR_PUSH(&table->rows, row);
    }
    table->median_total = median(weights.items, weights.count);
    table->median_percent = median(percents.items, percents.count);
    /* The slow rank of an MPI job is the one with the smallest share in the barrier, so a share
     * below the median is as odd as one above it. Rounding lets equal distances tie. */
    VECTOR_EACH (row, &table->rows) {
        double distance = row->total.weight ? fabs(row->percent - table->median_percent) : -1;
        row->rank = table->shows_shares ? round(distance * 1e6) : (double)row->total.weight;
    }
    VECTOR_SORT(&table->rows, compare_rows);
}

static uint64_t median_weight(const struct input_table *table)
{
    return table->median_total < (double)UINT64_MAX ? (uint64_t)round(table->median_total)
                                                    : UINT64_MAX;
}

static void write_json_table(struct sheet *sheet, const struct input_table *table)
{
    struct json *json = &sheet->json;
    sheet_json_weight(sheet, "median_total", median_weight(table));
    if (table->shows_shares)
        json_real(json, "median_focus_percent", table->median_percent, PERCENT_DECIMALS);
    json_begin_array(json, "rows");
    VECTOR_EACH (row, &table->rows) {
        const struct profile_input *input = &sheet->view->profile->inputs.items[row->input];
        json_begin_object(json, NULL);
        sheet_json_text(sheet, "name", input->name);
        sheet_json_text(sheet, "file", profile_input_file(input));
        sheet_json_text(sheet, "host", input->host);
        sheet_json_weight(sheet, "total", row->total.weight);
        json_number(json, "total_samples", row->total.samples);
        json_real(json, "times_median", (double)row->total.weight / table->median_total,
                  PERCENT_DECIMALS);
        if (table->shows_shares) {
            sheet_json_weight(sheet, "focus", row->kept.weight);
            json_number(json, "focus_samples", row->kept.samples);
            json_real(json, "focus_percent", row->percent, PERCENT_DECIMALS);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_text_row(struct sheet *sheet, const struct input_table *table,
                           const struct input_row *row, int cost_width)
{
    const struct profile *profile = sheet->view->profile;
    const struct profile_input *input = &profile->inputs.items[row->input];
    struct writer *line = &sheet->line;
    write_format(line, "%*s  ", cost_width,
                 sheet_cost_text(sheet, table->event, row->total.weight).text);
    if (table->median_total > 0)
        write_format(line, "%8.2f  ", (double)row->total.weight / table->median_total);
    else
        write_format(line, "%8s  ", "-");
    if (table->shows_shares && row->total.weight)
        write_format(line, "%6.2f%%  %6.2f%%  %+7.2f  ", row->percent, table->median_percent,
                     row->percent - table->median_percent);
    else if (table->shows_shares)
        write_format(line, "%7s  %7s  %7s  ", "-", "-", "-");
    write_text(line, profile_text(profile, input->name));
    if (input->host)
        write_format(line, " on %s", profile_text(profile, input->host));
    if (input->graph)
        write_format(line, ", in %s", profile_text(profile, input->graph));
    sheet_end_line(sheet);
}

static void write_text_table(struct sheet *sheet, const struct input_table *table)
{
    static const char cost_title[] = "Total cost";
    size_t width = strlen(cost_title);
    VECTOR_EACH (row, &table->rows)
        width =
            max_u64(width, strlen(sheet_cost_text(sheet, table->event, row->total.weight).text));
    write_format(&sheet->line, "The median input has %s.",
                 sheet_cost_text(sheet, table->event, median_weight(table)).text);
    sheet_end_line(sheet);
    sheet_end_line(sheet);
    write_format(&sheet->line, "%*s  x median  %sInput", (int)width, cost_title,
                 table->shows_shares ? "  Share   Median   Points  " : "");
    sheet_end_line(sheet);
    VECTOR_EACH (row, &table->rows)
        write_text_row(sheet, table, row, (int)width);
}

void write_input_tables(struct sheet *sheet, const struct input_costs *totals, bool shows_shares,
                        size_t limit)
{
    const struct profile *profile = sheet->view->profile;
    CLEANUP(input_costs_free) struct input_costs kept = {0};
    input_costs_add(&kept, profile);
    sheet_begin(sheet, BY_INPUT);
    for (uint32_t event = 0; event < profile->events.count; event++) {
        if (!view_has_event(sheet->view, event))
            continue;
        struct input_table table = {.event = event, .shows_shares = shows_shares};
        fill_table(&table, profile->inputs.count, totals, &kept);
        table.rows.count = min_u64(table.rows.count, limit ?: SIZE_MAX);
        sheet_begin_table(sheet, event);
        if (sheet->is_json)
            write_json_table(sheet, &table);
        else
            write_text_table(sheet, &table);
        sheet_note_left_out(sheet, profile->inputs.count - table.rows.count);
        sheet_end_table(sheet);
        VECTOR_FREE(&table.rows);
    }
    sheet_end(sheet);
}
