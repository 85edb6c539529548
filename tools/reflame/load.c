#include "tools/reflame/load.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/annotate/lister.h"
#include "analyzer/doctor/hint.h"
#include "analyzer/load/inputs.h"
#include "tools/reflame/console.h"
#include "tools/reflame/rerun.h"
#include "tools/reflame/source_options.h"

/* The run's loader, with the strings that it borrows. */
struct run_inputs {
    struct loader *loader;
    char *build_id_cache;
    char *hint;
};

void run_inputs_destroy(struct run_inputs *inputs)
{
    if (!inputs)
        return;
    loader_destroy(inputs->loader);
    free(inputs->build_id_cache);
    free(inputs->hint);
    free(inputs);
}

/* NULL if it is unset or empty. */
static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *find_build_id_cache(void)
{
    const char *named = environment("PERF_BUILDID_DIR"), *home = environment("HOME");
    if (named)
        return mem_strdup(named);
    return home ? mem_format("%s/.debug", home) : NULL;
}

static bool file_is_on_standard_input(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* The user named no input, and may not expect the one that was chosen. Gives what to add to the
 * error if that cannot be opened. */
static const char *explain_default_input(const struct run *run)
{
    const char *name = run->operands.items[0];
    if (is_standard_stream(name))
        return "it is read when it is a pipe and no file is named";
    bool is_missing = access(name, F_OK) != 0 && errno == ENOENT;
    if (file_is_on_standard_input()) {
        const char *advice = "to read standard input when it is a file, name it as -";
        if (!is_missing)
            report(run->reporter, REPORT_NOTE, "reading %s; %s", name, advice);
        return advice;
    }
    return is_missing ? "name an input, or make one with `perf record --call-graph dwarf PROGRAM`"
                      : NULL;
}

static struct loader *loader_of(struct run *run)
{
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->threads = run->general->threads;
    reading->reporter = run->reporter;
    if (run->inputs)
        return run->inputs->loader;

    run->inputs = NEW(struct run_inputs);
    run->inputs->build_id_cache = find_build_id_cache();
    const struct symbol_options *symbols = run_options(run, &symbol_group);
    const struct source_options *sources = run_options(run, &source_group);
    struct loader_options options = {
        .files.sysroot = symbols->sysroot,
        .files.symbol_dirs = symbols->symbol_dirs.items,
        .files.symbol_dir_count = symbols->symbol_dirs.count,
        .files.kallsyms = symbols->kallsyms,
        .files.vmlinux = symbols->vmlinux,
        .files.source_dirs = sources->dirs.items,
        .files.source_dir_count = sources->dirs.count,
        .files.source_maps = sources->maps.items,
        .files.source_map_count = sources->maps.count,
        .files.build_id_cache = run->inputs->build_id_cache,
        .files.debuginfod_urls = environment("DEBUGINFOD_URLS"),
        .files.reporter = run->reporter,
        .reading = reading,
        .open_advice = run->input_is_default ? explain_default_input(run) : NULL,
    };
    return run->inputs->loader = loader_create(&options);
}

struct error *load_object_store(struct run *run, struct object_store **store)
{
    return loader_object_store(loader_of(run), store);
}

struct error *load_code_listing(struct run *run, const struct profile *profile,
                                const bool *is_wanted, bool no_source, struct code_listing *listing)
{
    *listing = (struct code_listing){0};
    struct object_store *store;
    TRY(load_object_store(run, &store));
    struct listing_request request = {
        .profile = profile,
        .is_wanted = is_wanted,
        .no_source = no_source,
        .disassemblers = getenv("REFLAME_DISASSEMBLERS"),
    };
    list_code(store, run_options(run, &reading_group), &request, listing);
    return NULL;
}

bool load_has_analyzed(struct run *run)
{
    return loader_has_analyzed(loader_of(run));
}

const char *load_stored_naming(struct run *run)
{
    return writer_text(loader_stored_naming(loader_of(run)));
}

struct error *load_open_recording(struct run *run, const char *operand, struct input **input)
{
    return loader_open_recording(loader_of(run), operand, run->command->name, input);
}

struct error *load_recording(struct run *run, struct input *input, struct profile **profile)
{
    return loader_analyze(loader_of(run), input, profile);
}

/* `operand` is NULL for a sum of inputs. */
static void prepare_hint(struct run *run, const char *operand, const struct profile *profile)
{
    if (!loader_has_analyzed(run->inputs->loader) || run->inputs->hint || run->general->quiet)
        return;
    CLEANUP(writer_free) struct writer arguments = {0};
    write_doctor_arguments(&arguments, run, operand);
    run->inputs->hint = closing_hint(profile, writer_text(&arguments));
}

void load_report_hint(const struct run *run)
{
    if (run->inputs && run->inputs->hint)
        report(run->reporter, REPORT_NOTE, "%s", run->inputs->hint);
}

struct error *load_profile(struct run *run, struct load_request request, struct profile **profile)
{
    const text_list *operands = request.operands ? request.operands : &run->operands;
    struct profile_request wanted = {
        .inputs = request.operand ? &request.operand : operands->items,
        .input_count = request.operand ? 1 : operands->count,
        .keep_samples = request.keep_samples,
        .keep_java_prefix = request.keep_java_prefix,
        .recording_needed_by = request.recordings_only ? run->command->name : NULL,
        .needs_samples = request.needs_samples,
        .baseline = request.baseline,
    };
    TRY(read_inputs(loader_of(run), &wanted, profile));
    if (!request.no_hint)
        prepare_hint(run, wanted.input_count == 1 ? wanted.inputs[0] : NULL, *profile);
    console_clear_progress(run->console);
    return NULL;
}
