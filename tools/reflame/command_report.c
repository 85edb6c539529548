#include "render/report/table.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

enum {
    ROWS_ON_A_TERMINAL = 30
};

static const struct option_spec table_specs[] = {
    {"by", OPTION_CHOICE(struct table_options, subject, table_subject_names), .value = "WHAT",
     .help = "Make a row for each `function` (the default), `object`, `thread` or source `line`."},
    {"sort", OPTION_CHOICE(struct table_options, order, table_order_names), .value = "COST",
     .help = "Order the rows by `total` cost (the default) or by `self` cost."},
    {"callers", OPTION_TEXT(struct table_options, callers), .value = "RE",
     .help = "Show only the matching functions, each with its direct callers."},
    {"callees", OPTION_TEXT(struct table_options, callees), .value = "RE",
     .help = "Show only the matching functions, each with what it calls directly."},
    {"limit", OPTION_UNSIGNED(struct table_options, limit), .value = "N", .minimum = 1,
     .help = "Show the first N rows of each list. The default is 30 for a table on a terminal, and "
             "all of them otherwise."},
    {0},
};

static const struct option_group table_group = {"Cost table", table_specs,
                                                sizeof(struct table_options)};

static bool has_rows(const struct cost_tables *tables)
{
    VECTOR_EACH (table, &tables->tables)
        if (table->list.rows.count)
            return true;
    return false;
}

static void note_what_is_missing(const struct run *run, const struct cost_tables *tables)
{
    if (!tables->view->profile->entries.count)
        return;
    bool has_files = false, has_objects = false;
    VECTOR_EACH (function, &tables->functions.functions) {
        has_files |= function->file != 0;
        has_objects |= function->object != 0;
    }
    const char *note = NULL;
    if (!has_rows(tables))
        note = "no name matches; without --callers and --callees, `reflame report` lists them all";
    else if (tables->options.subject == BY_LINE && !has_files)
        note = "no source lines are known; they need a recording, and a program built with -g";
    else if (tables->options.subject == BY_OBJECT && !has_objects)
        note = "the input names no objects; a recording or `perf script` text does";
    if (note)
        report(run->reporter, REPORT_NOTE, "%s", note);
}

static struct error *run_report(struct run *run)
{
    struct table_options *options = run_options(run, &table_group);
    TRY(table_options_check(options));
    struct writer *output;
    TRY(output_open(run, (struct output_request){0}, &output));
    unsigned columns = output_columns(run);
    if (!options->limit && columns && !run->general->json)
        options->limit = ROWS_ON_A_TERMINAL;

    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->lines |= options->subject == BY_LINE;
    struct view_options *viewing = run_options(run, &selection_group);
    viewing->roots = table_root_placement(options);
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){0}, &view));

    CLEANUP(cost_tables_free) struct cost_tables tables;
    TRY(cost_tables_build(&tables, &view, options));
    note_what_is_missing(run, &tables);
    if (run->general->json)
        write_tables_json(output, &tables);
    else
        write_tables_text(output, &tables, columns);
    return NULL;
}

const struct command report_command = {
    .name = "report",
    .operands = OPERANDS_INPUTS,
    .summary = "Print a table of total and self cost",
    .description = "A function's total cost is that of the samples with it anywhere on the stack, "
                   "each counted once. Its self cost is that of the samples with it innermost.",
    .examples = EXAMPLES(
        {"reflame report --sort self", "Find the functions in which the time is spent."},
        {"reflame report --callers '^malloc$'", "See who calls malloc."},
        {"reflame report --by line --focus '^parse$'", "Find the hot lines in and under parse."},
        {"reflame report --by thread --tid --json", "Give each thread's cost to a script."}),
    .groups = GROUPS(&table_group, &json_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_report,
};
