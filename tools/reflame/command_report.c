#include "render/report/gap_table.h"
#include "render/report/inputs.h"
#include "render/report/slices.h"
#include "render/report/table.h"
#include "tools/reflame/output.h"
#include "tools/reflame/report_causes.h"
#include "tools/reflame/view_options.h"

enum {
    ROWS_ON_A_TERMINAL = 30,
    GAPS_ON_A_TERMINAL = ROWS_ON_A_TERMINAL / 3, /* Each takes three lines. */
};

static const struct option_spec table_specs[] = {
    {"by", OPTION_CHOICE(struct table_options, subject, table_subject_names), .value = "WHAT",
     .help = "Make a row for each `function` (the default), `object`, `thread`, source `line`, "
             "slice of `time`, `gap` in which a thread did not run, `input`, or `cause` of unnamed "
             "frames and cut stacks."},
    {"interval", OPTION_NUMBER(struct table_options, interval), .value = "SECONDS", .minimum = 1e-6,
     .maximum = 1e9,
     .help = "The length of the slices of `--by time`. The default gives 20 to 50 of them."},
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

static const struct option_group table_group = {
    .title = "Cost table", .specs = table_specs, .size = sizeof(struct table_options)};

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

struct destination {
    struct writer *writer;
    unsigned columns;
    bool is_json;
};

static unsigned row_limit(const struct table_options *options, struct destination to,
                          unsigned on_a_terminal)
{
    return options->limit || !to.columns || to.is_json ? options->limit : on_a_terminal;
}

static struct sheet sheet_for(struct destination to, const struct view *view)
{
    return sheet_create(to.writer, view, to.columns, to.is_json);
}

static struct error *report_costs(struct run *run, struct table_options options,
                                  struct destination to)
{
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->lines |= options.subject == BY_LINE;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){0}, &view));

    options.limit = row_limit(&options, to, ROWS_ON_A_TERMINAL);
    CLEANUP(cost_tables_free) struct cost_tables tables;
    TRY(cost_tables_build(&tables, &view, &options));
    note_what_is_missing(run, &tables);
    if (to.is_json)
        write_tables_json(to.writer, &tables);
    else
        write_tables_text(to.writer, &tables, to.columns);
    return NULL;
}

static struct error *report_time(struct run *run, const struct table_options *options,
                                 struct destination to)
{
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.keep_samples = true}, &view));
    TRY(selection_require_times(view.profile, "--by time"));
    CLEANUP(sheet_free) struct sheet sheet = sheet_for(to, &view);
    return write_time_slices(&sheet, options);
}

static void note_about_gaps(const struct run *run, const struct gap_list *list,
                            const struct profile *profile, bool has_range)
{
    AUTO_FREE char *span = has_range ? selection_describe_span(profile) : NULL;
    if (!list->gaps.count)
        report(run->reporter, REPORT_NOTE, "no gaps were found%s%s", span ? "; " : "", span ?: "");
    else if (!profile->switches.count)
        report(run->reporter, REPORT_NOTE,
               "gaps are measured between samples; for exact times, and to tell waiting from "
               "preemption, use a recording made with `perf record --switch-events`");
}

static struct error *report_gaps(struct run *run, const struct table_options *options,
                                 struct destination to)
{
    struct view_options *viewing = run_options(run, &selection_group);
    TRY(view_options_check(viewing));
    if (viewing->selection.cpus)
        return error_create(ERROR_USAGE,
                            "a thread that does not run is on no processor, so --by gap "
                            "cannot take --only-cpu");
    /* The stacks next to a gap may be from outside the range of time. */
    struct selection times = {.time = TAKE(viewing->selection.time)};
    /* Any event shows that a thread ran, and one that samples switches shows where it stopped. */
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->event = reading->event ?: "all";
    CLEANUP(gap_list_free) struct gap_list list = {0};
    viewing->before_frame_filter.observe = gap_list_note_samples;
    viewing->before_frame_filter.context = &list;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.keep_samples = true}, &view));
    TRY(selection_require_times(view.profile, "--by gap"));

    gap_list_find(&list, &view, &times, row_limit(options, to, GAPS_ON_A_TERMINAL));
    note_about_gaps(run, &list, view.profile, times.time);
    CLEANUP(sheet_free) struct sheet sheet = sheet_for(to, &view);
    write_gap_table(&sheet, &list);
    return NULL;
}

static struct error *report_inputs(struct run *run, const struct table_options *options,
                                   struct destination to)
{
    struct view_options *viewing = run_options(run, &selection_group);
    if (viewing->merge_inputs)
        return error_create(ERROR_USAGE, "--merge-inputs forgets the inputs that --by input lists");
    CLEANUP(input_costs_free) struct input_costs totals = {0};
    viewing->before_frame_filter.observe = input_costs_add;
    viewing->before_frame_filter.context = &totals;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){0}, &view));

    const struct frame_filter *filter = &viewing->filter;
    bool drops_samples =
        filter->focus || filter->ignore || filter->only_user || filter->only_kernel;
    CLEANUP(sheet_free) struct sheet sheet = sheet_for(to, &view);
    write_input_tables(&sheet, &totals, drops_samples, row_limit(options, to, ROWS_ON_A_TERMINAL));
    return NULL;
}

static struct error *report_causes(struct run *run, struct destination to)
{
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.no_hint = true}, &view));
    CLEANUP(sheet_free) struct sheet sheet = sheet_for(to, &view);
    write_cause_table(&sheet);
    return NULL;
}

static struct error *run_report(struct run *run)
{
    const struct table_options *options = run_options(run, &table_group);
    TRY(table_options_check(options));
    struct destination to = {.is_json = run->general->json};
    TRY(output_open(run, (struct output_request){0}, &to.writer));
    to.columns = output_columns(run);
    struct view_options *viewing = run_options(run, &selection_group);
    viewing->roots = table_root_placement(options);
    viewing->merge_inputs |= options->subject != BY_INPUT;
    switch (options->subject) {
    case BY_TIME:
        return report_time(run, options, to);
    case BY_GAP:
        return report_gaps(run, options, to);
    case BY_INPUT:
        return report_inputs(run, options, to);
    case BY_CAUSE:
        return report_causes(run, to);
    default:
        return report_costs(run, *options, to);
    }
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
        {"reflame report --by time --interval 0.02 --time 1,2", "See what ran when."},
        {"reflame report --by gap", "Find when threads stalled, and where."},
        {"reflame report --by input --focus MPI_ rank*.data", "Find the odd one out."},
        {"reflame report --by thread --tid --json", "Give each thread's cost to a script."}),
    .groups = GROUPS(&table_group, &json_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_report,
};
