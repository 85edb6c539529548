#include <ctype.h>
#include <math.h>

#include "base/path.h"
#include "formats/event_name.h"
#include "render/diff/folded.h"
#include "render/diff/verdict.h"
#include "render/filter/pattern.h"
#include "tools/reflame/arguments.h"
#include "tools/reflame/graph_options.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

enum {
    DEFAULT_ROWS = 30,
    /* A count of samples and a sum of their periods differ by far more than this. */
    MAX_RATIO_WITHOUT_UNIT = 1000,
};

struct threshold {
    bool is_given;
    double percent;
};

struct diff_options {
    bool table, markdown, folded, no_normalize;
    unsigned limit;
    text_list functions, before, after;
    struct threshold fail_over;
};

static struct error *parse_threshold(void *field, const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
        return error_create(ERROR_USAGE, "'%s' is not a percentage, such as 10 or 2.5", text);
    *(struct threshold *)field = (struct threshold){.is_given = true, .percent = percent};
    return NULL;
}

static const struct option_spec diff_specs[] = {
    {"table", OPTION_FLAG(struct diff_options, table),
     .help = "List the functions that changed most, on standard output."},
    {"markdown", OPTION_FLAG(struct diff_options, markdown),
     .help = "Print that table in Markdown, for a comment on a pull request."},
    {"function", OPTION_TEXT_LIST(struct diff_options, functions), .value = "RE",
     .help = "List, and test, only the functions that match. It may be repeated."},
    {"limit", OPTION_UNSIGNED(struct diff_options, limit), .value = "N", .minimum = 1,
     .help = "List at most this many (default 30, or all with `--json`)."},
    {"fail-over", OPTION_CUSTOM(struct diff_options, fail_over, parse_threshold),
     .value = "PERCENT",
     .help = "Print the table, and exit with status 3 if the whole, or a function with 1% of it, "
             "grew in cost by more than this and by more than noise explains. Implies "
             "`--no-normalize`."},
    {"before", OPTION_TEXT_LIST(struct diff_options, before), .value = "FILE",
     .help = "A run of the old version, in place of BEFORE. Repeat it, and the noise is measured "
             "between the runs."},
    {"after", OPTION_TEXT_LIST(struct diff_options, after), .value = "FILE",
     .help = "A run of the new version, in place of AFTER. It may be repeated."},
    {"folded", OPTION_FLAG(struct diff_options, folded),
     .help = "Print folded stacks with two counts, as `difffolded.pl -n` does."},
    {"no-normalize", OPTION_FLAG(struct diff_options, no_normalize),
     .help = "Compare the costs as they are, for runs of the same work."},
    {0},
};

static const struct option_group diff_group = {
    .title = "Comparing", .specs = diff_specs, .size = sizeof(struct diff_options)};

/* Makes the run's operands the runs before and then those after, and gives the number before. */
static struct error *gather_inputs(struct run *run, const struct diff_options *options,
                                   size_t *before)
{
    *before = options->before.count ?: 1;
    size_t count = run->operands.count;
    if (!options->before.count && !options->after.count)
        return count == 2
                   ? NULL
                   : error_create(
                         ERROR_USAGE, "too %s operands; usage: reflame diff BEFORE AFTER%s",
                         count < 2 ? "few" : "many",
                         count < 2 ? "" : ", or --before FILE and --after FILE for each run");
    if (count)
        return error_create(ERROR_USAGE,
                            "%s is neither before nor after; each run needs its own --before or "
                            "--after, as --before={a,b,c}.data gives in bash",
                            run->operands.items[0]);
    if (!options->before.count || !options->after.count)
        return error_create(ERROR_USAGE, "%s is missing; give at least one run a side",
                            options->before.count ? "--after" : "--before");
    VECTOR_APPEND(&run->operands, (const void *)options->before.items, options->before.count);
    VECTOR_APPEND(&run->operands, (const void *)options->after.items, options->after.count);
    return arguments_check_streams(run);
}

/* The option that asks for a table, or NULL. */
static const char *table_option(const struct run *run, const struct diff_options *options)
{
    return run->general->json            ? "--json"
           : options->markdown           ? "--markdown"
           : options->table              ? "--table"
           : options->fail_over.is_given ? "--fail-over"
           : options->functions.count    ? "--function"
                                         : NULL;
}

static struct error *check_output(const struct run *run, const struct diff_options *options)
{
    const char *table = table_option(run, options);
    if ((table && options->folded) || (run->general->json && options->markdown))
        return error_create(ERROR_USAGE, "%s and %s are different outputs; give one of them",
                            options->folded ? "--folded" : "--markdown", table);
    if (!table && !options->folded && options->no_normalize &&
        options->before.count != options->after.count)
        return error_create(ERROR_USAGE, "a graph of costs needs as many runs before as after; "
                                         "--table takes any numbers");
    return NULL;
}

/* Folded stacks do not say what they count. Taking counts for nanoseconds would pass any change. */
static struct error *check_scale(const struct run *run, const struct comparison *comparison)
{
    double before = (double)comparison->whole.before.weight * comparison->scale;
    double after = (double)comparison->whole.after.weight;
    if (!comparison->event_before.unit == !comparison->event_after.unit ||
        fmax(before, after) <= MAX_RATIO_WITHOUT_UNIT * fmin(before, after))
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "%s has no unit, and its total is on another scale than the other side's; "
                        "if it counts samples, add --weight samples",
                        comparison->event_before.unit ? VECTOR_LAST(&run->operands)
                                                      : run->operands.items[0]);
}

static struct error *check_events(const struct run *run, const struct comparison *comparison)
{
    const struct profile *profile = &comparison->profile;
    struct profile_event before = comparison->event_before, after = comparison->event_after;
    if (!comparison->normalized && before.unit && after.unit && before.unit != after.unit)
        return error_create(ERROR_UNSUPPORTED,
                            "%s counts %s, but %s counts %s; compare their shares, without "
                            "--no-normalize or --fail-over",
                            run->operands.items[0], profile_text(profile, before.unit),
                            VECTOR_LAST(&run->operands), profile_text(profile, after.unit));
    const char *names[] = {profile_text(profile, before.name), profile_text(profile, after.name)};
    if (before.name && after.name && !event_names_share_stem(names[0], names[1]))
        report(run->reporter, REPORT_WARNING, "comparing different events: %s before, %s after",
               names[0], names[1]);
    return NULL;
}

typedef VECTOR(struct view) view_list;

static void view_list_free(view_list *views)
{
    VECTOR_EACH (view, views)
        view_free(view);
    VECTOR_FREE(views);
}

/* Samples that are missing look like a gain, which could hide a regression or make one up. */
static struct error *check_run_is_whole(const char *name, const struct view *view, double percent)
{
    VECTOR_EACH (input, &view->profile->inputs) {
        uint64_t all = add_saturating(input->lost_samples, view->total.unfiltered.samples);
        if (input->is_damaged)
            return error_create(ERROR_CORRUPT,
                                "%s is cut short or damaged, so --fail-over cannot judge its "
                                "costs; record it again",
                                name);
        if (100 * (double)input->lost_samples > fmax(percent, 1) * (double)all)
            return error_create(ERROR_UNSUPPORTED,
                                "%s lost %s of its samples, which is more than --fail-over is to "
                                "detect; record with a larger -m or a lower -F",
                                name, format_percent(input->lost_samples, all).text);
    }
    return NULL;
}

static struct error *compare_operands(struct run *run, size_t before, bool normalize,
                                      struct comparison *comparison)
{
    const struct diff_options *options = run_options(run, &diff_group);
    CLEANUP(view_list_free) view_list views = {0};
    VECTOR_EACH (operand, &run->operands) {
        VECTOR_PUSH(&views, (struct view){0});
        struct load_request request = {.operand = *operand, .needs_samples = true};
        TRY(load_view(run, request, &VECTOR_LAST(&views)));
        if (options->fail_over.is_given)
            TRY(check_run_is_whole(*operand, &VECTOR_LAST(&views), options->fail_over.percent));
    }
    struct compared_views sides[] = {
        [SIDE_BEFORE] = {.runs = views.items, .count = before},
        [SIDE_AFTER] = {.runs = views.items + before, .count = views.count - before},
    };
    TRY(comparison_init_runs(comparison, sides, normalize));
    return check_events(run, comparison);
}

/* A gate that tests nothing must not pass. */
static struct error *check_selection(const struct run *run, const struct change_table *table)
{
    if (!table->changes->has_selection || table->rows.count)
        return NULL;
    static const char message[] =
        "--function matches no function on either side; `reflame report` lists them";
    if (table->gate)
        return error_create(ERROR_NOT_FOUND, "%s", message);
    report(run->reporter, REPORT_NOTE, "%s", message);
    return NULL;
}

/* The table may go to a file or a program, and the log of a CI job should still say why. */
static void report_gate(struct run *run, const struct change_table *table)
{
    const struct gate *gate = table->gate;
    if (gate->has_failed) {
        run->status = STATUS_REGRESSION;
        AUTO_FREE char *cause = text_make_safe(
            gate->causes.count ? function_changes_name(table->changes, gate->causes.items->function)
                               : "the whole");
        report(run->reporter, REPORT_NOTE, "a regression of more than %g%%, %sin %s",
               100 * gate->threshold, gate->causes.count > 1 ? "mostly " : "", cause);
    } else if (gate_test_is_blind(gate, &gate->tests[0])) {
        CLEANUP(writer_free) struct writer sentence = {0};
        write_blind_spots(&sentence, table, &plain_prose);
        sentence.data[0] = (char)tolower(sentence.data[0]);
        report(run->reporter, REPORT_WARNING, "%s", writer_text(&sentence));
    }
}

static struct error *write_table(struct run *run, const struct comparison *comparison,
                                 const char *selection, struct writer *output)
{
    const struct diff_options *options = run_options(run, &diff_group);
    bool json = run->general->json, is_gate = options->fail_over.is_given;
    CLEANUP(function_changes_free) struct function_changes changes;
    TRY(function_changes_build(&changes, comparison, selection));
    CLEANUP(gate_free) struct gate gate = {0};
    if (is_gate) {
        TRY(check_scale(run, comparison));
        gate_decide(&gate, &changes, options->fail_over.percent / 100);
    }
    CLEANUP(change_table_free) struct change_table table;
    change_table_build(&table, &changes, is_gate ? &gate : NULL,
                       options->limit || json ? options->limit : DEFAULT_ROWS);
    TRY(check_selection(run, &table));
    if (json)
        write_changes_json(output, &table);
    else if (options->markdown)
        write_changes_markdown(output, &table);
    else
        write_changes_text(output, &table, output_columns(run));
    if (is_gate)
        report_gate(run, &table);
    return NULL;
}

static struct error *run_diff(struct run *run)
{
    const struct diff_options *options = run_options(run, &diff_group);
    size_t before;
    TRY(gather_inputs(run, options, &before));
    TRY(check_output(run, options));
    CLEANUP(writer_free) struct writer alternatives = {0};
    VECTOR_EACH (function, &options->functions) {
        CLEANUP(pattern_destroy_cleanup) struct pattern *checked = NULL;
        TRY(pattern_create("--function", *function, &checked));
        write_format(&alternatives, "%s%s", alternatives.size ? "|" : "", *function);
    }
    bool is_table = table_option(run, options);
    struct writer *output;
    struct output_request request = {.default_name =
                                         is_table || options->folded ? NULL : "diff.svg"};
    TRY(output_open(run, request, &output));
    CLEANUP(comparison_free) struct comparison comparison = {0};
    TRY(compare_operands(run, before, !options->no_normalize && !options->fail_over.is_given,
                         &comparison));
    if (is_table)
        return write_table(run, &comparison,
                           options->functions.count ? writer_text(&alternatives) : NULL, output);
    if (!options->folded)
        return write_comparison_graph(output, &comparison, graph_options(run));
    write_comparison_folded(output, &comparison);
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
        {"reflame diff --no-normalize a.data b.data", "Compare times, not shares."},
        {"reflame diff --fail-over 10 --before=old{1,2,3}.data --after=new{1,2,3}.data",
         "Fail if anything got over 10% slower."}),
    .groups =
        GROUPS(&diff_group, &json_group, &graph_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_diff,
};
