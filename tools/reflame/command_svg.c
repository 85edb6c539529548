#include "tools/reflame/graph_options.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

/* As in flamegraph.pl, the two columns are compared as they are: whoever wrote them has scaled
 * them if that was wanted. */
static struct error *draw_two_columns(struct run *run, struct writer *output,
                                      struct profile *baseline, const struct view *after)
{
    if (graph_options(run)->flame_chart)
        return error_create(ERROR_USAGE, "--flamechart: the input compares two profiles, which "
                                         "have no time order in common");
    CLEANUP(view_free) struct view before;
    TRY(make_view(run, baseline, &before));
    CLEANUP(comparison_free) struct comparison comparison;
    TRY(comparison_init(&comparison, &before, after, false));
    return write_comparison_graph(output, &comparison, graph_options(run));
}

static struct error *run_svg(struct run *run)
{
    const struct svg_options *options = graph_options(run);
    struct writer *output;
    TRY(output_open(run, (struct output_request){.default_name = "flamegraph.svg"}, &output));
    struct profile *baseline;
    struct load_request request = {
        .keep_samples = options->flame_chart, .needs_samples = true, .baseline = &baseline};
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, request, &view));
    if (baseline)
        return draw_two_columns(run, output, baseline, &view);
    return write_flame_graph(output, &view, options);
}

const struct command svg_command = {
    .name = "svg",
    .operands = OPERANDS_INPUTS,
    .summary = "Draw a flame graph",
    .description =
        "Writes `flamegraph.svg`. It is a picture wherever it is shown, and opened in a browser "
        "it has zoom, search, tooltips and more views; press `?` there for its keys. The file "
        "holds the whole profile, so it is also an input for the other commands.\n"
        "Folded stacks with two columns of counts are drawn as a comparison.",
    .examples = EXAMPLES(
        {"reflame", "Draw perf.data."},
        {"perf script | reflame > out.svg", "Draw what perf unwound."},
        {"reflame --reverse --inverted --title 'Hot leaves'", "Put the hottest leaves on top."}),
    .groups = GROUPS(&graph_group, &palette_group, &flame_chart_group, VIEW_GROUPS, &reading_group,
                     &symbol_group),
    .run = run_svg,
};
