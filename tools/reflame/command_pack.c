#include "analyzer/objects/pack/missing.h"
#include "analyzer/objects/pack/pack.h"
#include "analyzer/objects/pack/sources.h"
#include "analyzer/options.h"
#include "base/text.h"
#include "tools/reflame/load.h"
#include "tools/reflame/output.h"
#include "tools/reflame/rerun.h"
#include "tools/reflame/source_options.h"

struct pack_command_options {
    bool with_source;
};

static const struct option_spec specs[] = {
    {"with-source", OPTION_FLAG(struct pack_command_options, with_source),
     .help = "Also store the source files of the sampled functions, for `annotate` and `html`."},
    {0},
};

static const struct option_group pack_group = {
    .title = "Archive",
    .specs = specs,
    .size = sizeof(struct pack_command_options),
};

static char *default_archive_name(const char *operand)
{
    const char *name = is_standard_stream(operand) ? DEFAULT_INPUT : operand;
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    return mem_format("%.*s.tar.zst", (int)length, name);
}

/* The recording is read twice, so a pipe is first kept. The analysis reports any damage. */
static struct error *keep_whole(struct input *recording)
{
    struct bytes all;
    CLEANUP(error_destroy_cleanup) struct error *error = input_read_all(recording, &all);
    return error && error->kind == ERROR_CORRUPT && all.size ? NULL : TAKE(error);
}

static void add_sources(struct run *run, struct object_store *store, const struct profile *profile,
                        unsigned threads)
{
    struct source_counts counts = pack_find_sources(store, profile, threads);
    report(run->reporter, counts.found ? REPORT_NOTE : REPORT_WARNING,
           "the archive holds %zu source file%s", counts.found, plural(counts.found));
    if (counts.missing)
        report(run->reporter, REPORT_NOTE,
               "%zu more %s not found; -v lists the places tried, and --source-dir or --source-map "
               "adds others",
               counts.missing, counts.missing == 1 ? "was" : "were");
}

static void suggest_doctor(struct run *run, const char *operand)
{
    CLEANUP(writer_free) struct writer arguments = {0};
    write_doctor_arguments(&arguments, run, operand);
    report(run->reporter, REPORT_NOTE,
           "`reflame doctor%s` says where each was looked for, and how to get it",
           writer_text(&arguments));
}

static struct error *run_pack(struct run *run)
{
    bool with_source = ((struct pack_command_options *)run_options(run, &pack_group))->with_source;
    const struct source_options *sources = run_options(run, &source_group);
    if (!with_source && (sources->dirs.count || sources->maps.count))
        return error_create(ERROR_USAGE, "source files are only packed with --with-source");
    const char *operand = run->operands.items[0];
    AUTO_FREE char *name = default_archive_name(operand);
    struct writer *output;
    TRY(output_open(run, (struct output_request){name, .binary = true, .is_private = true},
                    &output));
    CLEANUP(input_close_cleanup) struct input *recording = NULL;
    TRY(load_open_recording(run, operand, &recording));
    TRY(keep_whole(recording));

    /* The fullest analysis uses every file that any other would. */
    struct analyzer_options *reading = run_options(run, &reading_group);
    *reading = (struct analyzer_options){.event = "all", .weight = WEIGHT_SAMPLES, .lines = true};
    struct profile *profile;
    TRY(load_recording(run, recording, &profile));

    struct object_store *store;
    TRY(load_object_store(run, &store));
    struct pack_options options = {run->general->threads, run->reporter};
    if (with_source)
        add_sources(run, store, profile, options.threads);
    TRY(pack_write(output, store, recording, &options));
    if (pack_report_missing(store, profile, run->reporter))
        suggest_doctor(run, operand);
    report(run->reporter, REPORT_NOTE,
           "stack dumps can hold secrets, such as passwords, keys and environment variables; "
           "take care who gets the archive");
    return NULL;
}

const struct command pack_command = {
    .name = "pack",
    .operands = OPERANDS_ONE_INPUT,
    .summary = "Bundle a recording with the files that it needs",
    .description =
        "Writes `INPUT.tar.zst`, with the recording and every binary, debug file, vDSO, list of "
        "kernel symbols and JIT map that its samples need. Every command takes that archive as "
        "its input, on a machine that has none of those files. It says which of them it could not "
        "find, "
        "and how many samples that affects.\n"
        "Stack dumps can hold secrets, such as passwords, keys and environment variables. Only its "
        "owner may read a new archive.",
    .examples = EXAMPLES({"reflame pack", "Pack perf.data into perf.data.tar.zst."},
                         {"reflame pack -o - | ssh desk 'reflame -o flame.svg'",
                          "Draw the graph on another machine."}),
    .groups = GROUPS(&pack_group, &symbol_group, &source_group),
    .run = run_pack,
};
