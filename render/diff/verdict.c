#include "render/diff/verdict.h"

#include <math.h>

enum {
    /* When everything slows down, every leaf function is a cause. The table has the rest. */
    MAX_LISTED = 5,
    MAX_CALLERS = 3,
};

const struct prose_style plain_prose = {
    .write_name = write_safe_text, .emphasis = "", .item = "  ", .paragraph = ""};

static const struct cost_change *change_of(const struct function_changes *changes, string_id test)
{
    return test ? &changes->functions[test].total : &changes->whole;
}

static void write_subject(struct writer *writer, const struct function_changes *changes,
                          string_id test, const struct prose_style *style)
{
    if (test)
        style->write_name(writer, function_changes_name(changes, test));
    else
        write_text(writer, "the whole");
}

/* "parse: +31.0% ±6.2, from 120 ms to 157 ms" */
static void write_change(struct writer *writer, const struct function_changes *changes,
                         string_id test, const struct prose_style *style)
{
    const struct cost_change *change = change_of(changes, test);
    write_text(writer, style->item);
    write_subject(writer, changes, test, style);
    write_format(writer, ": %s, from %s to %s",
                 format_relative_change(relative_change_of(changes, change)).text,
                 format_mean_cost(changes->comparison, SIDE_BEFORE, change->sums.before).text,
                 format_mean_cost(changes->comparison, SIDE_AFTER, change->sums.after).text);
}

/* The nearest few, down to the one that all the cost passes through, which says nothing. For a
 * function of the kernel, they are those of the program, since that is what its author changed. */
static void write_callers(struct writer *writer, const struct call_tree *tree, uint32_t node,
                          const struct prose_style *style)
{
    const struct call_node *nodes = tree->nodes.items;
    uint32_t entry = node;
    while (nodes[nodes[entry].parent].kind == FRAME_KERNEL)
        entry = nodes[entry].parent;
    if (nodes[node].kind == FRAME_KERNEL && nodes[nodes[entry].parent].kind != FRAME_LABEL)
        node = entry;
    for (size_t count = 0; count < MAX_CALLERS; count++) {
        node = nodes[node].parent;
        if (nodes[node].kind == FRAME_LABEL || nodes[node].total == nodes[CALL_TREE_ROOT].total)
            return;
        write_text(writer, count ? " <- " : ", under ");
        style->write_name(writer, call_tree_name(tree, node).text);
    }
}

static bool has_new_cause(const struct change_table *table)
{
    VECTOR_EACH (cause, &table->gate->causes)
        if (!table->changes->functions[cause->function].total.sums.before.weight)
            return true;
    return false;
}

static void write_failure(struct writer *writer, const struct change_table *table,
                          const struct prose_style *style)
{
    const struct gate *gate = table->gate;
    write_format(
        writer, "%sRegression%s: cost grew by more than %g%%, and by more than noise explains.\n%s",
        style->emphasis, style->emphasis, 100 * gate->threshold, style->paragraph);
    for (size_t i = 0; i < min_u64(gate->causes.count, MAX_LISTED); i++) {
        write_change(writer, table->changes, gate->causes.items[i].function, style);
        write_callers(writer, &table->changes->tree, gate->causes.items[i].node, style);
        write_char(writer, '\n');
    }
    if (gate->causes.count > MAX_LISTED)
        write_format(writer, "%sand %s more\n", style->item,
                     format_count(gate->causes.count - MAX_LISTED).text);
    write_change(writer, table->changes, 0, style);
    write_char(writer, '\n');
    if (has_new_cause(table) && gate->tests[0].outcome != TEST_FAILED)
        write_format(writer,
                     "%sA new function may only have been renamed or split off; --function "
                     "with its caller tests that.\n",
                     style->paragraph);
}

static void write_success(struct writer *writer, const struct change_table *table,
                          const struct prose_style *style)
{
    const struct gate *gate = table->gate;
    size_t doubtful = 0;
    for (size_t test = 0; test < table->changes->end; test++)
        doubtful += gate->tests[test].outcome == TEST_WITHIN_NOISE;
    write_format(writer, "%sNo regression%s of more than %g%% in the whole or in %s function%s.",
                 style->emphasis, style->emphasis, 100 * gate->threshold,
                 format_count(gate->tested).text, plural(gate->tested));
    if (doubtful)
        write_format(writer, " %s grew by more, but with so many tests noise can explain that.",
                     format_count(doubtful).text);
    write_char(writer, '\n');
}

void write_blind_spots(struct writer *writer, const struct change_table *table,
                       const struct prose_style *style)
{
    const struct gate *gate = table->gate;
    size_t blind = 0, for_few_samples = 0;
    string_id worst = 0;
    for (string_id id = 0; id < table->changes->end; id++) {
        const struct gate_test *test = &gate->tests[id];
        if (!gate_test_is_blind(gate, test))
            continue;
        for_few_samples += test->sampling_resolution > gate->threshold;
        if (!blind++ || test->resolution > gate->tests[worst].resolution)
            worst = id;
    }
    if (!blind)
        return;
    bool has_whole = gate_test_is_blind(gate, &gate->tests[0]);
    write_format(writer, "%s to see a growth of %g%% in %s",
                 !for_few_samples          ? "The runs vary too much"
                 : for_few_samples < blind ? "There are too few samples, or the runs vary too much,"
                                           : "There are too few samples",
                 100 * gate->threshold, has_whole ? "the whole" : "");
    if (blind > has_whole)
        write_format(writer, "%s%s of %s function%s", has_whole ? " and in " : "",
                     format_count(blind - has_whole).text, format_count(gate->tested).text,
                     plural(gate->tested));
    write_text(writer, ": ");
    if (has_whole && worst)
        write_format(writer, "the whole must grow by about %.0f%%, and ",
                     ceil(100 * gate->tests[0].resolution));
    write_subject(writer, table->changes, worst, style);
    write_format(writer, " must grow by about %.0f%%; %s",
                 ceil(100 * gate->tests[worst].resolution),
                 for_few_samples ? "record for longer, or give more runs" : "give more runs");
}

void write_verdict(struct writer *writer, const struct change_table *table,
                   const struct prose_style *style)
{
    if (table->gate->has_failed)
        write_failure(writer, table, style);
    else
        write_success(writer, table, style);
    CLEANUP(writer_free) struct writer blind_spots = {0};
    write_blind_spots(&blind_spots, table, style);
    if (blind_spots.size)
        write_format(writer, "%s%s.\n", style->paragraph, writer_text(&blind_spots));
    const struct comparison *comparison = table->changes->comparison;
    if (comparison->runs.count == SIDE_COUNT)
        write_format(writer,
                     "%sWith one run a side, %s; repeat --before and --after to measure how "
                     "runs vary.\n",
                     style->paragraph,
                     comparison_knows_noise(comparison)
                         ? "only sampling noise is allowed for"
                         : "and no counts of samples, noise is not known");
}
