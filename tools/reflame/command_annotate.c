#include "base/text.h"
#include "render/annotate/output.h"
#include "render/filter/pattern.h"
#include "tools/reflame/output.h"
#include "tools/reflame/source_options.h"
#include "tools/reflame/view_options.h"

enum {
    MAX_SOURCE_NOTES = 3, /* Missing files mostly share their cause. */
};

static const struct option_spec annotate_specs[] = {
    {"function", OPTION_TEXT(struct annotate_options, function), .value = "RE",
     .help = "Show the sampled functions that match this POSIX extended expression. The default is "
             "the one with the most self cost."},
    {"source", OPTION_FLAG(struct annotate_options, source_only),
     .help = "Show only source lines, in the order of their file."},
    {"asm", OPTION_FLAG(struct annotate_options, asm_only), .help = "Show only instructions."},
    {"full", OPTION_FLAG(struct annotate_options, full),
     .help = "Show long stretches with next to no cost, which are otherwise folded."},
    {0},
};

static const struct option_group annotate_group = {
    .title = "Annotating", .specs = annotate_specs, .size = sizeof(struct annotate_options)};

static struct error *check_options(const struct annotate_options *options)
{
    if (options->source_only && options->asm_only)
        return error_create(
            ERROR_USAGE,
            "--source with --asm leaves nothing; give one of them, or neither for both");
    CLEANUP(pattern_destroy_cleanup) struct pattern *pattern = NULL;
    return pattern_create("--function", options->function, &pattern);
}

/* Names the missing source files that have a cost, and the objects that have no lines at all. */
static void note_missing_source(const struct run *run, const struct annotation *annotation)
{
    const struct code_listing *listing = annotation->listing;
    struct map noted = {0};
    bool has_lines = false, has_code = false;
    VECTOR_EACH (function, &annotation->functions)
        VECTOR_EACH (row, &function->instructions) {
            string_id path = annotated_origin(annotation, row)->file;
            const struct source_file *file = code_listing_source(listing, row->object, path);
            has_lines |= path != 0;
            has_code |= annotated_code(annotation, row)->size != 0;
            if (!file || !file->problem || !row->cost.total.samples || map_find(&noted, path))
                continue;
            map_insert(&noted, path);
            if (noted.count <= MAX_SOURCE_NOTES)
                report(run->reporter, REPORT_NOTE, "%s: %s", code_listing_text(listing, path),
                       file->problem);
        }
    if (noted.count > MAX_SOURCE_NOTES)
        report(run->reporter, REPORT_NOTE, "source is also missing for %zu more file%s",
               noted.count - MAX_SOURCE_NOTES, plural(noted.count - MAX_SOURCE_NOTES));
    if (has_code && !has_lines)
        report(run->reporter, REPORT_NOTE,
               "no source lines are known; they need a program built with -g, or its debug file");
    map_free(&noted);
}

/* The hottest function may be a few inlined instructions, whose cost has its cause around them. */
static void note_host(const struct run *run, const struct annotation *annotation)
{
    const struct annotated_function *function = annotation->functions.items;
    const struct annotated_instruction *hottest = function->instructions.items;
    VECTOR_EACH (row, &function->instructions)
        if (row->cost.self.weight > hottest->cost.self.weight)
            hottest = row;
    const struct listed_frame *frames = annotation->listing->frames.items;
    if (!hottest || frames[hottest->own_frame].caller == NO_ID)
        return;
    const struct listed_frame *host = &frames[hottest->own_frame];
    while (host->caller != NO_ID)
        host = &frames[host->caller];
    report(run->reporter, REPORT_NOTE,
           "the hottest function is inlined; to see the code around it, name %s with --function",
           code_listing_text(annotation->listing, host->name));
}

static void note_what_is_missing(const struct run *run, const struct annotate_options *options,
                                 const struct annotation *annotation)
{
    const struct code_listing *listing = annotation->listing;
    if (!options->function)
        note_host(run, annotation);
    if (!options->asm_only)
        note_missing_source(run, annotation);
    if (listing->undecoded && !options->source_only)
        report(run->reporter, REPORT_NOTE, "%s instruction%s shown as bytes; %s",
               format_count(listing->undecoded).text, listing->undecoded == 1 ? " is" : "s are",
               listing->lacks_disassembler ? "install Capstone or LLVM (Debian: libcapstone4, or "
                                             "for RISC-V libllvm14) to decode them"
                                           : "they are data, or need a newer LLVM");
    if (run->general->json && !annotation_is_precise(annotation))
        report(run->reporter, REPORT_NOTE,
               "the event is not precise, so a cost may sit one instruction late");
}

static struct error *run_annotate(struct run *run)
{
    const struct annotate_options *options = run_options(run, &annotate_group);
    TRY(check_options(options));
    struct writer *writer;
    TRY(output_open(run, (struct output_request){0}, &writer));
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->keep_objects = true;
    CLEANUP(view_free) struct view view;
    TRY(load_view(
        run, (struct load_request){.recordings_only = true, .needs_samples = true, .no_hint = true},
        &view));

    CLEANUP(annotation_free) struct annotation annotation;
    TRY(annotation_choose(&annotation, &view, options->function));
    if (!annotation.functions.count)
        return error_create(ERROR_NOT_FOUND, "%s; `reflame report` lists the sampled functions",
                            options->function ? "no sampled function matches --function"
                                              : "no sample lies in a known object");
    CLEANUP(code_listing_free) struct code_listing listing;
    TRY(load_code_listing(run, view.profile, annotation.is_wanted, options->asm_only, &listing));
    annotation_add_costs(&annotation, &listing);
    note_what_is_missing(run, options, &annotation);
    if (run->general->json)
        write_annotation_json(writer, &annotation, options);
    else
        write_annotation_text(writer, &annotation, options, output_has_colour(run));
    return NULL;
}

const struct command annotate_command = {
    .name = "annotate",
    .operands = OPERANDS_INPUTS,
    .summary = "Show a function's source and instructions, with their cost",
    .description = "Each line and instruction has its self cost, and a total that includes what is "
                   "spent beneath a call. Costs are shares of all samples, as in `report`. The "
                   "inputs must be recordings or archives.",
    .examples = EXAMPLES(
        {"reflame annotate", "See where the hottest function spends its time."},
        {"reflame annotate --function '^parse$' --source", "Show parse's source lines alone."},
        {"reflame annotate --source-map /build=/home/me/src", "Find source that has moved."},
        {"reflame annotate --only-kernel --vmlinux vmlinux", "Show the hottest kernel function."}),
    .groups = GROUPS(&annotate_group, &source_group, &json_group, &selection_group, &filter_group,
                     &reading_group, &symbol_group),
    .run = run_annotate,
};
