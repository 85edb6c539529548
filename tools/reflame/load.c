#include "tools/reflame/load.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/doctor/health.h"
#include "analyzer/objects/pack/pack.h"
#include "formats/identify.h"
#include "formats/input.h"
#include "formats/svg/reader.h"
#include "formats/text/text.h"
#include "tools/reflame/console.h"
#include "tools/reflame/rerun.h"
#include "tools/reflame/sum.h"
#include "tools/reflame/view_options.h"

struct loader {
    char *build_id_cache;
    char *hint;
    struct object_store *store;
    struct analyzer *analyzer;
    VECTOR(struct profile *) profiles;
    struct writer stored_naming;
};

static struct loader *loader_of(struct run *run)
{
    if (!run->loader)
        run->loader = NEW(struct loader);
    return run->loader;
}

void loader_destroy(struct loader *loader)
{
    if (!loader)
        return;
    VECTOR_EACH (profile, &loader->profiles) {
        profile_free(*profile);
        free(*profile);
    }
    VECTOR_FREE(&loader->profiles);
    analyzer_destroy_cleanup(&loader->analyzer);
    object_store_destroy(loader->store);
    writer_free(&loader->stored_naming);
    free(loader->build_id_cache);
    free(loader->hint);
    free(loader);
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

struct error *load_object_store(struct run *run, struct object_store **store)
{
    struct loader *loader = loader_of(run);
    if (!loader->store) {
        const struct symbol_options *symbols = run_options(run, &symbol_group);
        free(loader->build_id_cache);
        loader->build_id_cache = find_build_id_cache();
        struct object_store_options options = {
            .sysroot = symbols->sysroot,
            .symbol_dirs = symbols->symbol_dirs.items,
            .symbol_dir_count = symbols->symbol_dirs.count,
            .kallsyms = symbols->kallsyms,
            .vmlinux = symbols->vmlinux,
            .build_id_cache = loader->build_id_cache,
            .debuginfod_urls = environment("DEBUGINFOD_URLS"),
            .reporter = run->reporter,
        };
        TRY(object_store_create(&options, &loader->store));
    }
    *store = loader->store;
    return NULL;
}

void load_report_hint(const struct run *run)
{
    if (run->loader && run->loader->hint)
        report(run->reporter, REPORT_NOTE, "%s", run->loader->hint);
}

const char *load_stored_naming(struct run *run)
{
    return writer_text(&loader_of(run)->stored_naming);
}

static bool file_is_on_standard_input(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* The user named no input, and may not expect the one that was chosen. */
static struct error *open_default_input(struct run *run, const char *operand, struct input **input)
{
    struct error *error = input_open(operand, input);
    const char *advice = NULL;
    if (is_standard_stream(operand))
        advice = "it is read when it is a pipe and no file is named";
    else if (file_is_on_standard_input())
        advice = "to read standard input when it is a file, name it as -";
    else if (error && error->kind == ERROR_NOT_FOUND)
        advice = "name an input, or make one with `perf record --call-graph dwarf PROGRAM`";

    if (error && advice) {
        struct error *advised = error_create(error->kind, "%s; %s", error->message, advice);
        error_destroy(error);
        return advised;
    }
    if (advice && !is_standard_stream(operand))
        report(run->reporter, REPORT_NOTE, "reading %s; %s", operand, advice);
    return error;
}

/* Puts the recording that an archive holds in the archive's place. */
static struct error *enter_archive(struct run *run, struct input **input, struct identity *identity)
{
    struct object_store *store;
    TRY(load_object_store(run, &store));
    CLEANUP(input_close_cleanup) struct input *archive = TAKE(*input);
    struct archive_contents *files;
    TRY(pack_read(archive, input, &files));
    object_store_use_archive(store, files);
    *identity = identify_input(input_peek(*input));
    return NULL;
}

/* Every input of every command is opened here. */
static struct error *open_operand(struct run *run, const char *operand, struct input **input,
                                  struct identity *identity)
{
    TRY(run->input_is_default ? open_default_input(run, operand, input)
                              : input_open(operand, input));
    *identity = identify_input(input_peek(*input));
    if (loader_of(run)->store)
        object_store_use_archive(run->loader->store, NULL);
    return identity->kind == INPUT_TAR ? enter_archive(run, input, identity) : NULL;
}

static struct error *refuse(const struct input *input, struct identity identity, const char *wanted)
{
    return error_create(ERROR_UNSUPPORTED, "%s: this is %s, not %s%s%s", input_name(input),
                        identity.description, wanted, identity.advice ? "; " : "",
                        identity.advice ? identity.advice : "");
}

static struct error *require_recording(const struct input *input, struct identity identity,
                                       const char *user)
{
    if (identity.kind == INPUT_RECORDING)
        return NULL;
    AUTO_FREE char *wanted = mem_format("the perf.data recording that %s needs", user);
    return refuse(input, identity, wanted);
}

struct error *load_open_recording(struct run *run, const char *operand, struct input **input)
{
    CLEANUP(input_close_cleanup) struct input *opened = NULL;
    struct identity identity;
    TRY(open_operand(run, operand, &opened, &identity));
    TRY(require_recording(opened, identity, run->command->name));
    *input = TAKE(opened);
    return NULL;
}

static struct error *read_recording(struct run *run, struct input *input, struct profile *profile)
{
    struct loader *loader = loader_of(run);
    if (!loader->analyzer) {
        struct object_store *store;
        TRY(load_object_store(run, &store));
        struct analyzer_options *options = run_options(run, &reading_group);
        options->threads = run->general->threads;
        options->reporter = run->reporter;
        loader->analyzer = analyzer_create(store, options);
    }
    return analyzer_read(loader->analyzer, input, profile);
}

static struct profile *add_profile(struct run *run, bool keep_samples)
{
    struct profile *profile = NEW(struct profile);
    profile->keep_samples = keep_samples;
    VECTOR_PUSH(&loader_of(run)->profiles, profile);
    return profile;
}

struct error *load_recording(struct run *run, struct input *input, struct profile **profile)
{
    *profile = add_profile(run, false);
    return read_recording(run, input, *profile);
}

static struct error *read_text(struct run *run, struct input *input, enum input_kind kind,
                               struct profile **baseline, struct profile *profile)
{
    const struct analyzer_options *reading = run_options(run, &reading_group);
    const struct view_options *view = run_options(run, &naming_group);
    struct text_options options = {
        .event = reading->event,
        .count_samples = reading->weight == WEIGHT_SAMPLES,
        .no_inline = reading->no_inline,
        .lines = reading->lines,
        .symbol_versions = reading->symbol_versions,
        .keep_java_prefix = view->naming.pid || view->naming.tid,
        .first_column = baseline ? add_profile(run, profile->keep_samples) : NULL,
        .reporter = run->reporter,
    };
    if (kind == INPUT_MARKUP)
        TRY(svg_read(input, &options, profile, &loader_of(run)->stored_naming));
    else
        TRY(text_read(input, &options, profile));
    if (baseline && options.first_column->inputs.count)
        *baseline = options.first_column;
    return NULL;
}

static struct error *read_operand(struct run *run, const char *operand, struct load_request request,
                                  struct profile *profile)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    struct identity identity;
    TRY(open_operand(run, operand, &input, &identity));
    if (request.recordings_only)
        TRY(require_recording(input, identity, run->command->name));
    const struct analyzer_options *reading = run_options(run, &reading_group);
    if (reading->weight == WEIGHT_OFF_CPU || reading->weight == WEIGHT_WALL)
        TRY(require_recording(input, identity, "this --weight"));
    switch (identity.kind) {
    case INPUT_RECORDING:
        return read_recording(run, input, profile);
    case INPUT_TEXT:
    case INPUT_MARKUP:
        return read_text(run, input, identity.kind, request.baseline, profile);
    default:
        return refuse(input, identity, "a perf.data recording or another input that reflame reads");
    }
}

static struct error *check_samples(const struct run *run, const char *name, bool needs_samples,
                                   const struct profile *profile)
{
    if (profile->entries.count)
        return NULL;
    if (is_standard_stream(name))
        name = "standard input";
    struct error *error = error_create(
        ERROR_NOT_FOUND, "%s: no samples; record for longer, or more often with `perf record -F`",
        name);
    if (needs_samples)
        return error;
    report(run->reporter, REPORT_NOTE, "%s", error->message);
    error_destroy(error);
    return NULL;
}

/* What a recording with no samples folds to. */
static bool is_empty_file(const char *operand)
{
    struct stat status;
    return !is_standard_stream(operand) && stat(operand, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == 0;
}

static struct error *read_all_operands(struct run *run, struct load_request request,
                                       struct profile *profile)
{
    /* A mistyped name should not cost the wait for all the inputs before it. */
    VECTOR_EACH (operand, &run->operands) {
        if (!is_standard_stream(*operand) && access(*operand, F_OK) != 0)
            return error_from_errno(errno, "%s", *operand);
    }
    const struct analyzer_options *reading = run_options(run, &reading_group);
    bool one_event = !reading->event || strcmp(reading->event, "all") != 0;
    struct sum sum = {profile, one_event && reading->weight == WEIGHT_PERIOD};
    request.baseline = NULL;
    VECTOR_EACH (operand, &run->operands) {
        if (is_empty_file(*operand)) {
            report(run->reporter, REPORT_WARNING, "%s: it is empty, and adds nothing", *operand);
            continue;
        }
        sum_begin_input(&sum);
        TRY(read_operand(run, *operand, request, profile));
        TRY(sum_end_input(&sum));
    }
    if (one_event)
        sum_merge_events(profile);
    if (sum.has_named && sum.has_unnamed)
        report(run->reporter, REPORT_NOTE,
               "counts without a unit are added to periods; if they count samples, use "
               "--weight samples");
    return NULL;
}

struct error *load_profile(struct run *run, struct load_request request, struct profile **profile)
{
    *profile = add_profile(run, request.keep_samples);
    if (request.baseline)
        *request.baseline = NULL;
    bool is_sum = !request.operand && run->operands.count > 1;
    const char *operand = request.operand ? request.operand : run->operands.items[0];
    TRY(is_sum ? read_all_operands(run, request, *profile)
               : read_operand(run, operand, request, *profile));
    struct loader *loader = run->loader;
    if (loader->analyzer && !loader->hint && !request.no_hint && !run->general->quiet) {
        struct health health = health_of(*profile);
        CLEANUP(writer_free) struct writer arguments = {0};
        write_doctor_arguments(&arguments, run, is_sum ? NULL : operand);
        loader->hint = health_hint(&health, writer_text(&arguments));
    }
    console_clear_progress(run->console);
    return check_samples(run, is_sum ? "the inputs" : operand, request.needs_samples, *profile);
}
