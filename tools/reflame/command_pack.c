#include "analyzer/objects/pack/pack.h"
#include "analyzer/options.h"
#include "base/parallel.h"
#include "tools/reflame/load.h"
#include "tools/reflame/output.h"

static char *default_archive_name(const char *operand)
{
    const char *name = is_standard_stream(operand) ? DEFAULT_INPUT : operand;
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    return mem_format("%.*s.tar.zst", (int)length, name);
}

/* The recording is read twice, so a pipe is first kept. */
static struct error *keep_whole(struct run *run, struct input *recording)
{
    struct bytes all;
    struct error *error = input_read_all(recording, &all);
    if (!error || error->kind != ERROR_CORRUPT || !all.size)
        return error;
    report(run->reporter, REPORT_WARNING, "%s; what came before is packed", error->message);
    error_destroy(error);
    return NULL;
}

static struct error *run_pack(struct run *run)
{
    const char *operand = run->operands.items[0];
    AUTO_FREE char *name = default_archive_name(operand);
    struct writer *output;
    TRY(output_open(run, (struct output_request){name, .binary = true, .is_private = true},
                    &output));
    CLEANUP(input_close_cleanup) struct input *recording = NULL;
    TRY(load_open_recording(run, operand, &recording));
    TRY(keep_whole(run, recording));

    /* The fullest analysis uses every file that any other would. */
    struct analyzer_options *reading = run_options(run, &reading_group);
    *reading = (struct analyzer_options){.event = "all", .weight = WEIGHT_SAMPLES, .lines = true};
    struct profile *profile;
    TRY(load_recording(run, recording, &profile));

    struct object_store *store;
    TRY(load_object_store(run, &store));
    struct pack_options options = {run->general->threads ?: parallel_cores(), run->reporter};
    TRY(pack_write(output, store, recording, &options));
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
        "its input, on a machine that has none of those files.\n"
        "Stack dumps can hold secrets, such as passwords, keys and environment variables. Only its "
        "owner may read a new archive.",
    .examples = EXAMPLES({"reflame pack", "Pack perf.data into perf.data.tar.zst."},
                         {"reflame pack -o - | ssh desk 'reflame -o flame.svg'",
                          "Draw the graph on another machine."}),
    .groups = GROUPS(&symbol_group),
    .run = run_pack,
};
