#include "tools/reflame/console.h"
#include "tools/reflame/info_output.h"
#include "tools/reflame/load.h"
#include "tools/reflame/output.h"

static struct error *run_info(struct run *run)
{
    struct writer *output;
    TRY(output_open(run, (struct output_request){0}, &output));
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    TRY(load_open_recording(run, run->operands.items[0], &input));
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
    TRY(perf_reader_open(input, run->reporter, &reader));
    CLEANUP(contents_free) struct contents contents = {0};
    contents_read(&contents, reader, run->reporter);
    console_clear_progress(run->console);

    struct info info = {
        .input = input, .contents = &contents, .all_processes = run->general->verbose};
    (run->general->json ? write_info_json : write_info_text)(output, &info);
    return NULL;
}

const struct command info_command = {
    .name = "info",
    .operands = OPERANDS_ONE_INPUT,
    .summary = "Tell what a recording holds",
    .description = "Prints the machine, the command, the duration and the losses, each event with "
                   "its call-graph mode, the processes with the most samples (with `-v`, all), and "
                   "the mapped objects with their build ids. It opens no file but the recording.",
    .examples = EXAMPLES({"reflame info", "Describe perf.data."},
                         {"reflame info --json server.data | jq -r '.objects[].build_id'",
                          "List the build ids that are needed."}),
    .groups = GROUPS(&json_group, &symbol_group),
    .run = run_info,
};
