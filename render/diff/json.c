/* The table of changes for programs. */
#include "base/json.h"

#include <math.h>

#include "render/diff/table.h"

enum {
    PERCENT_DECIMALS = 4
};

static void write_percent(struct json *json, const char *key, double fraction)
{
    json_real(json, key, 100 * fraction, PERCENT_DECIMALS);
}

/* The relative change of a mean run's cost, even where shares are compared. */
static double unscaled_change(const struct comparison *comparison, const struct change *sums)
{
    string_id before = comparison->event_before.unit, after = comparison->event_after.unit;
    if (before && after && before != after)
        return NAN;
    return (double)sums->after.weight * (double)comparison_runs(comparison, SIDE_BEFORE) /
               ((double)sums->before.weight * (double)comparison_runs(comparison, SIDE_AFTER)) -
           1;
}

static void write_change(struct json *json, const char *key, const struct function_changes *changes,
                         const struct cost_change *change)
{
    const struct comparison *comparison = changes->comparison;
    struct relative_change relative = relative_change_of(changes, change);
    json_begin_object(json, key);
    json_weight(json, "before", change->sums.before.weight, comparison->profile.weight_decimals);
    json_weight(json, "after", change->sums.after.weight, comparison->profile.weight_decimals);
    write_percent(json, "change_percent", comparison_change(comparison, &change->sums));
    json_bool(json, "beyond_noise", change_is_beyond_noise(changes, change));
    write_percent(json, "relative_percent", relative.value);
    write_percent(json, "relative_error_percent", relative.error);
    write_percent(json, "cost_relative_percent", unscaled_change(comparison, &change->sums));
    json_end_object(json);
}

static void write_test(struct json *json, const char *key, const struct gate_test *test)
{
    if (test->outcome == TEST_NOT_MADE)
        return;
    json_begin_object(json, key);
    json_bool(json, "regression", test->outcome == TEST_FAILED);
    write_percent(json, "resolution_percent", test->resolution);
    json_end_object(json);
}

static void write_gate(struct json *json, const struct change_table *table)
{
    const struct gate *gate = table->gate;
    size_t blind = 0;
    for (size_t test = 0; test < table->changes->end; test++)
        blind += gate_test_is_blind(gate, &gate->tests[test]);
    json_begin_object(json, "gate");
    write_percent(json, "fail_over_percent", gate->threshold);
    json_bool(json, "regression", gate->has_failed);
    json_number(json, "functions_tested", gate->tested);
    json_number(json, "tests_too_noisy", blind);
    write_test(json, "whole", &gate->tests[0]);
    json_begin_array(json, "causes");
    VECTOR_EACH (cause, &gate->causes)
        json_string(json, NULL, function_changes_name(table->changes, cause->function));
    json_end_array(json);
    json_end_object(json);
}

void write_changes_json(struct writer *writer, const struct change_table *table)
{
    const struct function_changes *changes = table->changes;
    struct json json = {.writer = writer, .indent = true};
    json_begin_object(&json, NULL);
    json_bool(&json, "normalized", changes->comparison->normalized);
    json_number(&json, "runs_before", comparison_runs(changes->comparison, SIDE_BEFORE));
    json_number(&json, "runs_after", comparison_runs(changes->comparison, SIDE_AFTER));
    write_change(&json, "total", changes, &changes->whole);
    if (table->gate)
        write_gate(&json, table);
    json_begin_array(&json, "functions");
    VECTOR_EACH (row, &table->rows) {
        const struct function_change *function = &changes->functions[row->function];
        json_begin_object(&json, NULL);
        json_string(&json, "name", function_changes_name(changes, row->function));
        write_change(&json, "total", changes, &function->total);
        write_change(&json, "self", changes, &function->self);
        if (table->gate)
            write_test(&json, "test", &table->gate->tests[row->function]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
