#include "analyzer/doctor/diagnosis.h"
#include "base/tasks.h"
#include "base/text.h"
#include "render/html/html.h"
#include "tools/reflame/graph_options.h"
#include "tools/reflame/output.h"
#include "tools/reflame/rerun.h"
#include "tools/reflame/source_options.h"
#include "tools/reflame/view_options.h"

struct html_options {
    bool no_source;
};

static const struct option_spec html_specs[] = {
    {"no-source", OPTION_FLAG(struct html_options, no_source),
     .help = "Leave source lines and instructions out of the page."},
    {0},
};

static const struct option_group html_group = {
    .title = "The page", .specs = html_specs, .size = sizeof(struct html_options)};

static struct error *add_findings(struct run *run, const struct view *view,
                                  const struct observations *observations,
                                  struct diagnosis *diagnosis, struct page *page)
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
    page->has_diagnosis = true;
    VECTOR_EACH (finding, &diagnosis->findings)
        VECTOR_PUSH(&page->findings, (struct page_finding){
                                         .cause = finding->cause,
                                         .object = finding->object,
                                         .samples = finding->samples,
                                         .whole = finding_whole(diagnosis, finding),
                                         .evidence = finding->evidence,
                                         .fix = finding->fix,
                                     });
    return NULL;
}

/* A page gets passed around, so the user is told what of their code is in it. */
static void tell_of_code(const struct run *run, const struct page_code *code)
{
    if (code->lines)
        report(run->reporter, REPORT_NOTE,
               "the page embeds source: %s line%s of %s file%s, and %s instructions; --no-source "
               "leaves them out",
               format_count(code->lines).text, plural(code->lines), format_count(code->files).text,
               plural(code->files), format_count(code->instructions).text);
    else if (code->instructions)
        report(run->reporter, REPORT_NOTE,
               "the page embeds %s instructions, for which no source was found; --no-source "
               "leaves them out",
               format_count(code->instructions).text);
}

static void store_profile_task(void *page, size_t index __attribute__((unused)))
{
    page_store_profile(page);
}

static void choose_code_task(void *context, size_t index __attribute__((unused)))
{
    struct page *page = context;
    page_code_choose(&page->code, &page->graph.view);
}

/* The diagnosis and the listing both use the object store, so they take turns on this thread, while
 * other threads do what needs only the profile. */
static struct error *fill_page(struct run *run, const struct observations *observations,
                               struct diagnosis *diagnosis, struct page *page)
{
    const struct view *view = &page->graph.view;
    const struct html_options *options = run_options(run, &html_group);
    bool wants_code = !options->no_source && load_has_analyzed(run);
    struct task_group storing = task_group_nested(), choosing = task_group_nested();
    if (wants_code)
        task_start(&choosing, page->graph.view.threads, choose_code_task, page, 0);
    task_start(&storing, page->graph.view.threads, store_profile_task, page, 0);
    struct error *error =
        observations->samples ? add_findings(run, view, observations, diagnosis, page) : NULL;
    task_group_wait(&choosing);
    CLEANUP(code_listing_free) struct code_listing listing = {0};
    if (wants_code && !error)
        error = load_code_listing(run, view->profile, page->code.is_wanted, false, &listing);
    task_group_wait(&storing);
    if (wants_code && !error)
        page_code_pack(&page->code, view->profile, &listing, page->location_rows);
    return error;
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
    reading->keep_objects = true;
    reading->observer = has_one_input ? observations_observer(&observations) : NULL;
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.keep_samples = true, .needs_samples = true}, &view));

    CLEANUP(diagnosis_free) struct diagnosis diagnosis = {0};
    CLEANUP(page_free) struct page page;
    TRY(page_init(&page, &view, graph_options(run)));
    TRY(fill_page(run, &observations, &diagnosis, &page));
    write_page(output, &page);
    tell_of_code(run, &page.code);
    return NULL;
}

const struct command html_command = {
    .name = "html",
    .operands = OPERANDS_INPUTS,
    .summary = "Write one page with a timeline, flame graphs and tables",
    .description =
        "Writes `profile.html`, which opens from disk and needs no network. It has a lane for "
        "each thread, a heat map, the flame graph, a flame chart on a time axis, a table of "
        "functions, the source and instructions of the hottest, and `doctor`'s findings. Drag over "
        "a range of time or choose threads, and all the rest follows. Record with `perf record "
        "--switch-events` to see when threads waited.\n"
        "The page holds every sample with its time, so it is also an input for the other commands.",
    .examples = EXAMPLES(
        {"reflame html", "Write the page of perf.data."},
        {"reflame report --time 2.4,2.5 profile.html", "Ask about a range that the page showed."}),
    .groups = GROUPS(&html_group, &source_group, &graph_group, &palette_group, VIEW_GROUPS,
                     &reading_group, &symbol_group),
    .run = run_html,
};
