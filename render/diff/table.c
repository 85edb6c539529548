#include "render/diff/table.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum urgency {
    WITHIN_NOISE,
    BEYOND_NOISE,
    FAILED,
    CAUSE,
};

static int compare_rows(const void *first, const void *second, void *changes)
{
    const struct change_row *a = first, *b = second;
    return COMPARE(b->urgency, a->urgency)
               ?: COMPARE(b->size, a->size)
                      ?: strcmp(function_changes_name(changes, a->function),
                                function_changes_name(changes, b->function));
}

void change_table_build(struct change_table *table, const struct function_changes *changes,
                        const struct gate *gate, size_t limit)
{
    *table = (struct change_table){.changes = changes, .gate = gate};
    const struct comparison *comparison = changes->comparison;
    AUTO_FREE bool *is_cause = NEW_ARRAY(bool, changes->end);
    for (size_t i = 0; gate && i < gate->causes.count; i++)
        is_cause[gate->causes.items[i].function] = true;
    for (string_id name = 1; name < changes->end; name++) {
        const struct function_change *function = &changes->functions[name];
        struct change_row row = {
            .function = name,
            .size = fmax(fabs(comparison_change(comparison, &function->total.sums)),
                         fabs(comparison_change(comparison, &function->self.sums))),
        };
        if (changes->has_selection ? !function->is_selected : row.size == 0)
            continue;
        if (is_cause[name])
            row.urgency = CAUSE;
        else if (gate && gate->tests[name].outcome == TEST_FAILED)
            row.urgency = FAILED;
        else if (change_is_beyond_noise(changes, &function->total) ||
                 change_is_beyond_noise(changes, &function->self))
            row.urgency = BEYOND_NOISE;
        VECTOR_PUSH(&table->rows, row);
    }
    if (table->rows.count > 1)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_rows,
                (void *)changes);
    table->left_out = table->rows.count - min_u64(table->rows.count, limit ?: SIZE_MAX);
    table->rows.count -= table->left_out;
}

void change_table_free(struct change_table *table)
{
    VECTOR_FREE(&table->rows);
}

/* A tenth of a percent matters only in a small change. */
static int decimals_for(double percent)
{
    return fabs(percent) < 99.95;
}

struct number_text format_relative_change(struct relative_change change)
{
    struct number_text number;
    double percent = 100 * change.value, error = 100 * change.error;
    if (isinf(change.value) || change.value == -1)
        snprintf(number.text, sizeof number.text, "%s", change.value > 0 ? "new" : "gone");
    else if (isnan(error))
        snprintf(number.text, sizeof number.text, "%+.*f%%", decimals_for(percent), percent);
    else
        snprintf(number.text, sizeof number.text, "%+.*f%% ±%.*f", decimals_for(percent), percent,
                 decimals_for(error), error);
    return number;
}

static uint64_t mean_of(uint64_t sum, size_t runs)
{
    return sum / runs + (sum % runs >= (runs + 1) / 2);
}

/* A unit is an event's name from the input. Only a plain word is shown, which is no markup. */
static const char *plain_unit(const struct profile *profile, struct profile_event event)
{
    const char *unit = profile_text(profile, event.unit);
    for (const char *at = unit; *at; at++)
        if (!isalnum((unsigned char)*at) && !(at > unit && strchr("-_.", *at)))
            return "events";
    return unit;
}

struct number_text format_mean_cost(const struct comparison *comparison, enum compared_side side,
                                    struct cost sum)
{
    const struct profile *profile = &comparison->profile;
    struct profile_event event =
        side == SIDE_AFTER ? comparison->event_after : comparison->event_before;
    return format_weight(mean_of(sum.weight, comparison_runs(comparison, side)),
                         profile->weight_decimals, plain_unit(profile, event));
}

void write_side_summary(struct writer *writer, const struct comparison *comparison,
                        enum compared_side side)
{
    struct profile_event event =
        side == SIDE_AFTER ? comparison->event_after : comparison->event_before;
    struct cost cost = side == SIDE_AFTER ? comparison->whole.after : comparison->whole.before;
    size_t runs = comparison_runs(comparison, side);
    write_text(writer, format_mean_cost(comparison, side, cost).text);
    if (cost.samples && strcmp(profile_text(&comparison->profile, event.unit), "samples") != 0)
        write_format(writer, ", %s", format_weight(mean_of(cost.samples, runs), 0, "samples").text);
    if (runs > 1)
        write_format(writer, " (the mean of %zu runs)", runs);
    if (comparison->kept[side])
        write_format(writer, "; the filters keep %s", comparison->kept[side]);
}
