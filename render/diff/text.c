/* The table of changes for a terminal. */
#include "render/diff/verdict.h"

enum {
    SHARE_COLUMNS = 29,    /* Before, after and change, of either the total or the self cost. */
    RELATIVE_COLUMNS = 15, /* "+100.0% ±10.0" and a space on each side. */
    MIN_NAME_COLUMNS = 20,
    /* A narrower terminal has no relative change of the self cost, so that names keep 24 columns.
     */
    MIN_COLUMNS_FOR_ALL = 2 * SHARE_COLUMNS + 2 * RELATIVE_COLUMNS + 24,
};

/* Without normalizing, both shares are of the total before, so that they differ by the change. */
static void write_shares(struct writer *writer, const struct function_changes *changes,
                         const struct cost_change *change)
{
    const struct comparison *comparison = changes->comparison;
    const struct change *whole = &comparison->whole;
    uint64_t whole_after = comparison->normalized
                               ? whole->after.weight
                               : comparison_scale_before(comparison, whole->before.weight);
    double difference = 100 * comparison_change(comparison, &change->sums);
    write_format(writer, difference != 0 ? "%8s %8s %+8.2f%c  " : "%8s %8s %8.2f%c  ",
                 format_percent(change->sums.before.weight, whole->before.weight).text,
                 format_percent(change->sums.after.weight, whole_after).text, difference,
                 difference != 0 && !change_is_beyond_noise(changes, change) ? '~' : ' ');
}

static void write_relative(struct writer *writer, const struct function_changes *changes,
                           const struct cost_change *change)
{
    struct number_text number = {"-"};
    if (change->sums.before.weight || change->sums.after.weight)
        number = format_relative_change(relative_change_of(changes, change));
    size_t width = text_width(number.text, strlen(number.text));
    write_spaces(writer, max_u64(RELATIVE_COLUMNS - 1, width) - width);
    write_format(writer, "%s ", number.text);
}

static void write_rows(struct writer *writer, const struct change_table *table, unsigned columns)
{
    const struct function_changes *changes = table->changes;
    bool has_self = !columns || columns >= MIN_COLUMNS_FOR_ALL;
    write_format(writer, "Shares are of %s. ~ is within noise%s\n\n",
                 changes->comparison->normalized ? "each side's total" : "the total before",
                 table->gate && table->gate->has_failed ? ", and ! fails the gate." : ".");
    write_format(writer, "%8s %20s%8s %20s%14s\n", "Total", "", "Self", "", "Relative");
    for (int i = 0; i < 2; i++)
        write_format(writer, "%8s %8s %8s   ", "before", "after", "points");
    write_format(writer, "%14s %*s%sFunction\n", "total", has_self ? RELATIVE_COLUMNS : 0,
                 has_self ? "self " : "", table->gate ? "  " : " ");
    size_t used = 2 * SHARE_COLUMNS + (1 + has_self) * RELATIVE_COLUMNS + 1 + !!table->gate;
    size_t room = max_u64(columns, used + MIN_NAME_COLUMNS) - used;
    VECTOR_EACH (row, &table->rows) {
        const struct function_change *function = &changes->functions[row->function];
        write_shares(writer, changes, &function->total);
        write_shares(writer, changes, &function->self);
        write_relative(writer, changes, &function->total);
        if (has_self)
            write_relative(writer, changes, &function->self);
        if (table->gate)
            write_char(writer,
                       table->gate->tests[row->function].outcome == TEST_FAILED ? '!' : ' ');
        write_char(writer, ' ');
        write_clipped(writer, function_changes_name(changes, row->function),
                      columns ? room : SIZE_MAX);
        write_char(writer, '\n');
    }
}

void write_changes_text(struct writer *writer, const struct change_table *table, unsigned columns)
{
    for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
        write_format(writer, "%-8s", side == SIDE_AFTER ? "After:" : "Before:");
        write_side_summary(writer, table->changes->comparison, side);
        write_char(writer, '\n');
    }
    if (table->rows.count)
        write_rows(writer, table, columns);
    else if (!table->changes->has_selection)
        write_text(writer, "No function's cost changed.\n");
    if (table->left_out)
        write_format(writer, "... and %s more\n", format_count(table->left_out).text);
    if (table->gate) {
        write_char(writer, '\n');
        write_verdict(writer, table, &plain_prose);
    }
}
