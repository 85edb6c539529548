#include <inttypes.h>

#include "analyzer/doctor/explain_frame.h"
#include "analyzer/doctor/explain_walk.h"
#include "analyzer/doctor/print.h"
#include "tools/reflame/output.h"
#include "tools/reflame/rerun.h"
#include "tools/reflame/view_options.h"

enum {
    MIN_PROSE_WIDTH = 40,
    MAX_PROSE_WIDTH = 100,
};

struct doctor_options {
    const char *explain;
    unsigned sample;
    double fail_under;
};

static const struct option_spec doctor_specs[] = {
    {"explain", OPTION_TEXT(struct doctor_options, explain), .value = "FRAME",
     .help = "Explain one frame. FRAME is a name as `fold` prints it, or an address: as the "
             "program saw it, as `script` prints it, or in its ELF file."},
    {"sample", OPTION_UNSIGNED(struct doctor_options, sample), .value = "N", .minimum = 1,
     .help = "Show the walk of sample N step by step. Samples count from 1, in the order of "
             "`script` without filters."},
    {"fail-under", OPTION_NUMBER(struct doctor_options, fail_under), .value = "PERCENT",
     .maximum = 100,
     .help = "Exit with status 1 if a smaller share of the samples has complete stacks."},
    {0},
};

static const struct option_group doctor_group = {"Diagnosis", doctor_specs,
                                                 sizeof(struct doctor_options)};

static void print_json(struct writer *out, const struct diagnosis *diagnosis,
                       const struct doctor_options *options,
                       const struct frame_explanations *explanations)
{
    struct json json = {.writer = out, .indent = true};
    json_begin_object(&json, NULL);
    json_diagnosis(&json, diagnosis);
    if (options->explain)
        json_explanations(&json, diagnosis, explanations);
    if (options->sample)
        json_walk(&json, diagnosis);
    json_end_object(&json);
}

static struct error *print(struct run *run, struct writer *out, const struct diagnosis *diagnosis)
{
    const struct doctor_options *options = run_options(run, &doctor_group);
    uint64_t samples = diagnosis->input.observations->samples;
    if (options->sample > samples)
        return error_create(ERROR_NOT_FOUND, "there is no sample %u; the recording has %" PRIu64,
                            options->sample, samples);
    CLEANUP(explanations_free) struct frame_explanations explanations = {0};
    if (options->explain)
        TRY(explanations_find(&explanations, diagnosis, options->explain));

    unsigned columns = max_u64(MIN_PROSE_WIDTH, min_u64(output_columns(run) - 1, MAX_PROSE_WIDTH));
    if (run->general->json)
        print_json(out, diagnosis, options, &explanations);
    else if (options->explain)
        write_explanations(out, diagnosis, &explanations, columns);
    else if (options->sample)
        write_walk(out, diagnosis);
    else
        write_diagnosis(out, diagnosis, run->general->verbose, columns);
    return NULL;
}

static void check_floor(struct run *run, const struct health *health, double percent)
{
    if (!percent ||
        (health->samples && 100 * (double)health->complete >= percent * (double)health->samples))
        return;
    report(run->reporter, REPORT_WARNING, "%s of the stacks are complete, which is under %g%%",
           format_share(health->complete, health->samples).text, percent);
    run->status = STATUS_NO_RESULT;
}

static struct error *run_doctor(struct run *run)
{
    const struct doctor_options *options = run_options(run, &doctor_group);
    if (options->explain && options->sample)
        return error_create(ERROR_USAGE, "give either --explain or --sample");
    struct writer *out;
    TRY(output_open(run, (struct output_request){0}, &out));

    CLEANUP(observations_free)
    struct observations observations = {
        .wanted_sample = options->sample,
        .wanted_address = options->explain ? parse_frame_address(options->explain) : 0,
    };
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->observer = observations_observer(&observations);
    CLEANUP(view_free) struct view view;
    TRY(load_view(run, (struct load_request){.recordings_only = true, .no_hint = true}, &view));

    CLEANUP(writer_free) struct writer arguments = {0};
    write_doctor_arguments(&arguments, run, run->operands.items[0]);
    struct doctor_input input = {.profile = view.profile,
                                 .observations = &observations,
                                 .arguments = writer_text(&arguments),
                                 .lists_every_place = run->general->verbose || run->general->json ||
                                                      options->explain};
    TRY(load_object_store(run, &input.objects));
    CLEANUP(diagnosis_free) struct diagnosis diagnosis;
    diagnose(&diagnosis, &input);
    TRY(print(run, out, &diagnosis));
    check_floor(run, &diagnosis.health, options->fail_under);
    return NULL;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = OPERANDS_ONE_INPUT,
    .summary = "Say why frames are unknown or stacks are cut, and how to fix it",
    .description = "Prints how many samples have complete stacks and how many frames have names, "
                   "and then each "
                   "cause of the rest, largest first, with its evidence and a fix to paste. "
                   "`-v` adds every place that was searched, and explains findings under 1% too.",
    .examples = EXAMPLES(
        {"reflame doctor", "Examine perf.data."},
        {"reflame doctor --explain '[libz.so.1+0x5a10]'", "Ask why that frame has no name."},
        {"reflame doctor --sample 12", "Follow the twelfth sample's walk."},
        {"reflame doctor --fail-under 95 --json", "Check a recording in a CI job."}),
    .groups = GROUPS(&doctor_group, &json_group, VIEW_GROUPS, &reading_group, &symbol_group),
    .run = run_doctor,
};
