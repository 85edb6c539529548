#include "formats/event_name.h"
#include "render/comparison_text.h"
#include "tools/reflame/graph_options.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

enum {
    DEFAULT_ROWS = 30
};

struct diff_options {
    bool table, folded, no_normalize;
    unsigned limit;
};

static const struct option_spec diff_specs[] = {
    {"table", OPTION_FLAG(struct diff_options, table),
     .help = "List the functions that changed most, on standard output."},
    {"limit", OPTION_UNSIGNED(struct diff_options, limit), .value = "N", .minimum = 1,
     .help = "List at most this many (default 30, or all with `--json`)."},
    {"folded", OPTION_FLAG(struct diff_options, folded),
     .help = "Print folded stacks with two counts, as `difffolded.pl -n` does."},
    {"no-normalize", OPTION_FLAG(struct diff_options, no_normalize),
     .help = "Compare the costs as they are, for two runs of the same work."},
    {0},
};

static const struct option_group diff_group = {"Comparing", diff_specs,
                                               sizeof(struct diff_options)};

static struct error *check_events(const struct run *run, const struct comparison *comparison)
{
    const struct profile *profile = &comparison->profile;
    struct profile_event before = comparison->event_before, after = comparison->event_after;
    if (!comparison->normalized && before.unit && after.unit && before.unit != after.unit)
        return error_create(ERROR_UNSUPPORTED,
                            "%s counts %s, but %s counts %s; compare their shares, without "
                            "--no-normalize",
                            run->operands.items[0], profile_text(profile, before.unit),
                            run->operands.items[1], profile_text(profile, after.unit));
    const char *names[] = {profile_text(profile, before.name), profile_text(profile, after.name)};
    if (before.name && after.name && !event_names_share_stem(names[0], names[1]))
        report(run->reporter, REPORT_WARNING, "comparing different events: %s before, %s after",
               names[0], names[1]);
    return NULL;
}

static struct error *compare_operands(struct run *run, bool normalize,
                                      struct comparison *comparison)
{
    CLEANUP(view_free) struct view before = {0}, after = {0};
    struct load_request request = {.operand = run->operands.items[0], .needs_samples = true};
    TRY(load_view(run, request, &before));
    request.operand = run->operands.items[1];
    TRY(load_view(run, request, &after));
    TRY(comparison_init(comparison, &before, &after, normalize));
    return check_events(run, comparison);
}

static struct error *run_diff(struct run *run)
{
    const struct diff_options *options = run_options(run, &diff_group);
    bool json = run->general->json, table = options->table || json;
    if (table && options->folded)
        return error_create(ERROR_USAGE, "--folded and %s are different outputs; give one of them",
                            json ? "--json" : "--table");
    struct writer *output;
    struct output_request request = {.default_name = table || options->folded ? NULL : "diff.svg"};
    TRY(output_open(run, request, &output));
    CLEANUP(comparison_free) struct comparison comparison = {0};
    TRY(compare_operands(run, !options->no_normalize, &comparison));
    if (options->folded) {
        write_comparison_folded(output, &comparison);
    } else if (table) {
        size_t limit = options->limit || json ? options->limit : DEFAULT_ROWS;
        write_change_table(output, &comparison,
                           (struct change_table_options){limit, output_columns(run), json});
    } else {
        return write_comparison_graph(output, &comparison, graph_options(run));
    }
    return NULL;
}

const struct command diff_command = {
    .name = "diff",
    .operands = OPERANDS_TWO_INPUTS,
    .summary = "Compare two profiles",
    .description =
        "Writes `diff.svg`, in which a frame is red if its total cost grew, blue if it shrank, and "
        "grey if sampling noise could explain the change. Frames that vanished stay in sight. "
        "BEFORE is scaled to the total of AFTER, so that shares are compared. The inputs may be of "
        "different kinds.",
    .examples = EXAMPLES(
        {"reflame diff perf.data.old perf.data", "Draw what changed since the last recording."},
        {"reflame diff --table old.svg perf.data", "List the changes since a graph was drawn."},
        {"reflame diff --no-normalize a.data b.data", "Compare times, not shares."}),
    .groups =
        GROUPS(&diff_group, &json_group, &graph_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_diff,
};
