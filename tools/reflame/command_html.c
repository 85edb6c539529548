#include "analyzer/doctor/diagnosis.h"
#include "render/html/html.h"
#include "tools/reflame/graph_options.h"
#include "tools/reflame/output.h"
#include "tools/reflame/rerun.h"
#include "tools/reflame/view_options.h"

static void page_extras_free(struct page_extras *extras)
{
    VECTOR_FREE(&extras->findings);
}

static struct error *add_findings(struct run *run, const struct view *view,
                                  const struct observations *observations,
                                  struct diagnosis *diagnosis, struct page_extras *extras)
{
    CLEANUP(writer_free) struct writer arguments = {0};
    write_doctor_arguments(&arguments, run, run->operands.items[0]);
    struct doctor_input input = {
        .profile = view->profile,
        .observations = observations,
        .arguments = writer_text(&arguments),
    };
    TRY(load_object_store(run, &input.objects));
    diagnose(diagnosis, &input);
    extras->has_diagnosis = true;
    VECTOR_EACH (finding, &diagnosis->findings)
        VECTOR_PUSH(&extras->findings, (struct page_finding){
                                           .cause = finding->cause,
                                           .object = finding->object,
                                           .samples = finding->samples,
                                           .whole = finding_whole(diagnosis, finding),
                                           .evidence = finding->evidence,
                                           .fix = finding->fix,
                                       });
    return NULL;
}

static struct error *run_html(struct run *run)
{
    struct writer *output;
    TRY(output_open(run, (struct output_request){.default_name = "profile.html"}, &output));

    /* A sum has one event, and doctor examines one recording. */
    bool has_one_input = run->operands.count == 1;
    CLEANUP(observations_free) struct observations observations = {0};
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->keep_other_events = has_one_input && !reading->event;
    reading->observer = has_one_input ? observations_observer(&observations) : NULL;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.keep_samples = true, .needs_samples = true}, &view));

    CLEANUP(diagnosis_free) struct diagnosis diagnosis = {0};
    CLEANUP(page_extras_free) struct page_extras extras = {0};
    if (observations.samples)
        TRY(add_findings(run, &view, &observations, &diagnosis, &extras));
    return write_page(output, &view, graph_options(run), &extras);
}

const struct command html_command = {
    .name = "html",
    .operands = OPERANDS_INPUTS,
    .summary = "Write one page with a timeline, flame graphs and tables",
    .description =
        "Writes `profile.html`, which opens from disk and needs no network. It has a lane for "
        "each thread, a heat map, the flame graph, a flame chart on a time axis, a table of "
        "functions and `doctor`'s findings. Drag over a range of time or choose threads, and all "
        "the rest follows. Record with `perf record --switch-events` to see when threads waited.\n"
        "The page holds every sample with its time, so it is also an input for the other commands.",
    .examples = EXAMPLES(
        {"reflame html", "Write the page of perf.data."},
        {"reflame report --time 2.4,2.5 profile.html", "Ask about a range that the page showed."}),
    .groups = GROUPS(&graph_group, &palette_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_html,
};
