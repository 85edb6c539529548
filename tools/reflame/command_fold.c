#include "render/folded.h"
#include "tools/reflame/output.h"
#include "tools/reflame/view_options.h"

static struct error *run_fold(struct run *run)
{
    struct writer *output;
    TRY(output_open(run, (struct output_request){0}, &output));
    struct view_options *viewing = run_options(run, &selection_group);
    viewing->merge_inputs = true;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){0}, &view));
    write_folded(output, &view);
    return NULL;
}

const struct command fold_command = {
    .name = "fold",
    .operands = OPERANDS_INPUTS,
    .summary = "Print folded stacks",
    .description = "Prints a line for each distinct stack: its frames from the root, separated by "
                   "`;`, then a space and its weight. The lines are sorted bytewise. This replaces "
                   "`perf script | stackcollapse-perf.pl`.",
    .examples = EXAMPLES(
        {"reflame fold > out.folded", "Fold perf.data."},
        {"reflame fold --weight samples --tid --all", "Count samples by thread, with tags."},
        {"reflame fold --focus '^malloc$' --time 2,5", "Keep what was in malloc from 2 s to 5 s."}),
    .groups = GROUPS(VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_fold,
};
