#include "render/script.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

static struct error *run_script(struct run *run)
{
    struct writer *output;
    TRY(output_open(run, (struct output_request){0}, &output));
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.keep_samples = true}, &view));
    if (!script_has_samples(&view))
        return error_create(
            ERROR_UNSUPPORTED,
            "%s: holds sums of samples, not single ones; give script a recording, "
            "or use `reflame fold`",
            profile_text(view.profile, profile_input_file(view.profile->inputs.items)));
    write_script(output, &view, run->general->verbose);
    return NULL;
}

const struct command script_command = {
    .name = "script",
    .operands = OPERANDS_ONE_INPUT,
    .summary = "Print every sample, as perf script does",
    .description =
        "Prints each sample with its stack, in time order, in the layout that Firefox Profiler, "
        "FlameScope and stackcollapse-perf.pl read. As in perf, an address in a file is an offset "
        "into it.\n"
        "`--pid` adds the process id, like `perf script -F +pid`. With `-v`, each frame's line "
        "ends with how the frame was found. A comment line marks each sample whose address is "
        "from before its stack was taken.",
    .examples =
        EXAMPLES({"reflame script --pid > profile.txt", "Make a file for Firefox Profiler."},
                 {"reflame script -v --time 2,2.01", "See how a few stacks were unwound."}),
    .groups = GROUPS(VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_script,
};
