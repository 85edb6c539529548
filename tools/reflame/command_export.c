#include "render/export/export.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

static const char *const format_names[] = {"", "pprof", "speedscope", "callgrind", "partial", NULL};
static const struct export_format *const formats[] = {NULL, &pprof_format, &speedscope_format,
                                                      &callgrind_format, &partial_format};

struct export_options {
    unsigned format;
};

static const struct option_spec export_specs[] = {
    {"format", OPTION_CHOICE(struct export_options, format, format_names), .value = "FORMAT",
     .help = "Required: `pprof` (written to `profile.pb.gz`), `speedscope` "
             "(`profile.speedscope.json`), `callgrind` (`callgrind.out.reflame`), or "
             "`partial` (`profile.part`), which reflame itself reads and sums."},
    {0},
};

static const struct option_group export_group = {"Export", export_specs,
                                                 sizeof(struct export_options)};

static struct error *run_export(struct run *run)
{
    const struct export_options *options = run_options(run, &export_group);
    const struct export_format *format = formats[options->format];
    if (!format) {
        AUTO_FREE char *choices = option_choices_text(&export_specs[0]);
        return error_create(ERROR_USAGE, "export needs --format: %s", choices);
    }
    struct writer *output;
    TRY(output_open(run, (struct output_request){format->default_name, format->is_binary},
                    &output));

    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->lines |= format->needs_lines;
    struct view_options *viewing = run_options(run, &selection_group);
    viewing->roots = format->roots;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run,
                  (struct load_request){.keep_samples = format->needs_samples,
                                        .needs_samples = !format->may_be_empty},
                  &view));
    if (format->needs_whole_weights && view.profile->weight_decimals)
        report(run->reporter, REPORT_NOTE,
               "%s holds whole numbers only, so the weights are multiplied by 1%0*d",
               format_names[options->format], (int)view.profile->weight_decimals, 0);
    return format->write(output, &view);
}

const struct command export_command = {
    .name = "export",
    .operands = OPERANDS_INPUTS,
    .summary = "Write a file for pprof, speedscope or KCachegrind",
    .description = "Hands reflame's stacks and names to another viewer, which then needs none of "
                   "the binaries. pprof and callgrind files always hold source lines.",
    .examples = EXAMPLES(
        {"reflame export --format pprof", "Write profile.pb.gz, for `go tool pprof`."},
        {"reflame export --format speedscope --only-comm java", "Show some threads in time order."},
        {"reflame export --format callgrind --event all", "Give KCachegrind a column per event."}),
    .groups = GROUPS(&export_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_export,
};
