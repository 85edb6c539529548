/* The table of changes for a pull request's comment, in GitHub's and GitLab's Markdown. */
#include "render/diff/verdict.h"

enum {
    /* A C++ name can have thousands of characters, and GitHub refuses a comment of over 65,536. */
    MAX_NAME_COLUMNS = 160,
};

/* A code span, in which nothing is markup, a link or a mention. Its fence is longer than any run of
 * backquotes in the text. A table ends a cell at each `|` that is not escaped, even in a span, and
 * readers differ on `\\|`, so a backslash before one is written as safe text writes odd bytes. */
static void write_code_span(struct writer *writer, const char *text, bool in_table)
{
    CLEANUP(writer_free) struct writer clipped = {0};
    write_clipped(&clipped, text, MAX_NAME_COLUMNS);
    text = writer_text(&clipped);
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = max_u64(longest, strspn(at, "`"));
    const char *padding = longest ? " " : "";
    for (size_t i = 0; i <= longest; i++)
        write_char(writer, '`');
    write_text(writer, padding);
    for (const char *at = text; *at; at++) {
        if (in_table && at[0] == '\\' && at[1] == '|')
            write_text(writer, "\\x5c");
        else if (in_table && *at == '|')
            write_text(writer, "\\|");
        else
            write_char(writer, *at);
    }
    write_text(writer, padding);
    for (size_t i = 0; i <= longest; i++)
        write_char(writer, '`');
}

static void write_name_in_prose(struct writer *writer, const char *name)
{
    write_code_span(writer, name, false);
}

static const struct prose_style markdown_prose = {
    .write_name = write_name_in_prose, .emphasis = "**", .item = "- ", .paragraph = "\n"};

static void write_row(struct writer *writer, const struct change_table *table, string_id name)
{
    const struct function_changes *changes = table->changes;
    const struct comparison *comparison = changes->comparison;
    const struct cost_change *total = &changes->functions[name].total;
    write_text(writer, "| ");
    write_code_span(writer, function_changes_name(changes, name), true);
    for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
        struct cost cost = side == SIDE_AFTER ? total->sums.after : total->sums.before;
        struct cost whole = side == SIDE_AFTER ? comparison->whole.after : comparison->whole.before;
        write_text(writer, " | ");
        write_text(writer, comparison->normalized ? format_percent(cost.weight, whole.weight).text
                                                  : format_mean_cost(comparison, side, cost).text);
    }
    enum test_outcome outcome = table->gate ? table->gate->tests[name].outcome : TEST_NOT_MADE;
    bool is_noise = outcome == TEST_WITHIN_NOISE || !change_is_beyond_noise(changes, total);
    write_format(writer, " | %s | %+.2f | %+.2f | %s |\n",
                 format_relative_change(relative_change_of(changes, total)).text,
                 100 * comparison_change(comparison, &total->sums),
                 100 * comparison_change(comparison, &changes->functions[name].self.sums),
                 outcome == TEST_FAILED ? "**regression**"
                 : is_noise             ? "within noise"
                                        : "");
}

void write_changes_markdown(struct writer *writer, const struct change_table *table)
{
    if (table->gate) {
        write_verdict(writer, table, &markdown_prose);
        write_char(writer, '\n');
    }
    for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
        write_text(writer, side == SIDE_AFTER ? ". After: " : "Before: ");
        write_side_summary(writer, table->changes->comparison, side);
    }
    write_text(writer, ".\n\n");
    if (table->rows.count)
        write_text(writer,
                   "| Function | Before | After | Change | Total, points | Self, points | |\n"
                   "|---|--:|--:|--:|--:|--:|---|\n");
    else if (!table->changes->has_selection)
        write_text(writer, "No function's cost changed.\n");
    VECTOR_EACH (row, &table->rows)
        write_row(writer, table, row->function);
    if (table->left_out)
        write_format(writer, "\nAnd %s more.\n", format_count(table->left_out).text);
}
