#include "analyzer/load/loader.h"

#include "analyzer/analyzer.h"
#include "analyzer/objects/pack/pack.h"
#include "base/parallel.h"
#include "formats/identify.h"
#include "formats/pprof/reader.h"
#include "formats/svg/reader.h"
#include "formats/text/text.h"

struct loader {
    struct loader_options options;
    const struct reporter *reporter;
    struct loader *parent; /* For a worker: the loader of the whole sum. */
    unsigned worker_count;
    struct analyzer_options worker_reading;
    pthread_mutex_t store_lock; /* Workers make their parent's store. */
    struct object_store *store;
    struct analyzer *analyzer;
    VECTOR(struct profile *) profiles;
    struct writer stored_naming;
    atomic_bool has_analyzed; /* It, or one of its workers. */
};

struct loader *loader_create(const struct loader_options *options)
{
    struct loader *loader = NEW(struct loader);
    loader->options = *options;
    pthread_mutex_init(&loader->store_lock, NULL);
    loader->reporter = options->reading->reporter;
    return loader;
}

struct loader *loader_create_worker(struct loader *parent, const struct reporter *reporter,
                                    unsigned worker_count)
{
    struct loader *loader = loader_create(&parent->options);
    loader->parent = parent;
    loader->worker_count = worker_count;
    loader->worker_reading = *parent->options.reading;
    loader->options.reading = &loader->worker_reading;
    loader->reporter = loader->worker_reading.reporter = reporter;
    return loader;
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
    pthread_mutex_destroy(&loader->store_lock);
    writer_free(&loader->stored_naming);
    free(loader);
}

struct error *loader_object_store(struct loader *loader, struct object_store **store)
{
    SCOPED_LOCK(&loader->store_lock);
    if (!loader->store && loader->parent) {
        struct object_store *shared;
        TRY(loader_object_store(loader->parent, &shared));
        loader->store = object_store_create_child(shared, loader->reporter, loader->worker_count);
    } else if (!loader->store) {
        TRY(object_store_create(&loader->options.files, &loader->store));
    }
    *store = loader->store;
    return NULL;
}

bool loader_has_analyzed(const struct loader *loader)
{
    return loader->has_analyzed;
}

const struct analyzer_options *loader_reading(const struct loader *loader)
{
    return loader->options.reading;
}

struct writer *loader_stored_naming(struct loader *loader)
{
    return &loader->stored_naming;
}

static struct error *add_advice(struct error *error, const char *advice)
{
    if (!error || !advice)
        return error;
    struct error *advised = error_create(error->kind, "%s; %s", error->message, advice);
    error_destroy(error);
    return advised;
}

/* Puts the recording that an archive holds in the archive's place. */
static struct error *enter_archive(struct loader *loader, struct input **input,
                                   struct identity *identity)
{
    struct object_store *store;
    TRY(loader_object_store(loader, &store));
    CLEANUP(input_close_cleanup) struct input *archive = TAKE(*input);
    struct archive_contents *files;
    TRY(pack_read(archive, input, &files));
    object_store_use_archive(store, files);
    *identity = identify_input(input_peek(*input));
    return NULL;
}

/* Every input of every command is opened here. */
static struct error *open_input(struct loader *loader, const char *name, struct input **input,
                                struct identity *identity)
{
    TRY(add_advice(input_open(name, input), loader->options.open_advice));
    *identity = identify_input(input_peek(*input));
    if (loader->store)
        object_store_use_archive(loader->store, NULL);
    return identity->kind == INPUT_TAR ? enter_archive(loader, input, identity) : NULL;
}

static struct error *refuse(const struct input *input, struct identity identity, const char *wanted)
{
    return add_advice(error_create(ERROR_UNSUPPORTED, "%s: this is %s, not %s", input_name(input),
                                   identity.description, wanted),
                      identity.advice);
}

static struct error *require_recording(const struct input *input, struct identity identity,
                                       const char *needed_by)
{
    if (identity.kind == INPUT_RECORDING)
        return NULL;
    AUTO_FREE char *wanted = mem_format("the perf.data recording that %s needs", needed_by);
    return refuse(input, identity, wanted);
}

struct error *loader_open_recording(struct loader *loader, const char *name, const char *needed_by,
                                    struct input **input)
{
    CLEANUP(input_close_cleanup) struct input *opened = NULL;
    struct identity identity;
    TRY(open_input(loader, name, &opened, &identity));
    TRY(require_recording(opened, identity, needed_by));
    *input = TAKE(opened);
    return NULL;
}

static struct error *analyze(struct loader *loader, struct input *input, struct profile *profile)
{
    if (!loader->analyzer) {
        struct object_store *store;
        TRY(loader_object_store(loader, &store));
        loader->analyzer = analyzer_create(store, loader->options.reading);
    }
    (loader->parent ?: loader)->has_analyzed = true;
    return analyzer_read(loader->analyzer, input, profile);
}

/* loader_analyze() does not prefetch, since which files are then looked for depends on timing. */
static struct error *read_recording(struct loader *loader, struct input *input,
                                    struct profile *profile)
{
    const struct analyzer_options *reading = loader->options.reading;
    struct object_store *store;
    TRY(loader_object_store(loader, &store));
    object_store_start_prefetching(
        store, (struct prefetch_options){.threads = reading->threads ?: parallel_cores(),
                                         .inlines = !reading->no_inline,
                                         .lines = reading->lines});
    struct error *error = analyze(loader, input, profile);
    object_store_stop_prefetching(store);
    return error;
}

struct profile *loader_add_profile(struct loader *loader, bool keep_samples)
{
    struct profile *profile = NEW(struct profile);
    profile->keep_samples = keep_samples;
    VECTOR_PUSH(&loader->profiles, profile);
    return profile;
}

struct error *loader_analyze(struct loader *loader, struct input *input, struct profile **profile)
{
    *profile = loader_add_profile(loader, false);
    return analyze(loader, input, *profile);
}

/* An SVG holds its stacks as a tree, in which no reader sees a whole stack. */
static struct error *check_depth(const struct input *input, const struct profile *profile,
                                 stack_id first)
{
    size_t size = stack_tree_size(&profile->stacks);
    if (size - first <= MAX_STACK_DEPTH)
        return NULL;
    AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, size);
    for (stack_id id = 1; id < size; id++) {
        depths[id] = depths[stack_tree_node(&profile->stacks, id).caller] + 1;
        if (depths[id] > MAX_STACK_DEPTH)
            return error_create(ERROR_UNSUPPORTED, "%s: " TOO_DEEP, input_name(input));
    }
    return NULL;
}

/* For the inputs whose frames have their names already. */
static struct error *read_named(struct loader *loader, struct input *input, enum input_kind kind,
                                const struct profile_request *request, struct profile *profile,
                                struct writer *naming)
{
    struct profile **baseline = request->input_count == 1 ? request->baseline : NULL;
    const struct analyzer_options *reading = loader->options.reading;
    struct text_options options = {
        .event = reading->event,
        .keep_other_events = reading->keep_other_events,
        .count_samples = reading->weight == WEIGHT_SAMPLES,
        .no_inline = reading->no_inline,
        .lines = reading->lines,
        .symbol_versions = reading->symbol_versions,
        .signatures = reading->signatures,
        .keep_java_prefix = request->keep_java_prefix,
        .first_column = baseline ? loader_add_profile(loader, profile->keep_samples) : NULL,
        .reporter = loader->reporter,
    };
    stack_id first = stack_tree_size(&profile->stacks);
    if (kind == INPUT_MARKUP)
        TRY(svg_read(input, &options, profile, naming));
    else if (kind == INPUT_PPROF)
        TRY(pprof_read(input, &options, profile));
    else
        TRY(text_read(input, &options, profile));
    TRY(check_depth(input, profile, first));
    if (baseline && options.first_column->inputs.count)
        *baseline = options.first_column;
    return NULL;
}

struct error *loader_read_input(struct loader *loader, const char *name,
                                const struct profile_request *request, struct profile *profile,
                                struct writer *naming)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    struct identity identity;
    TRY(open_input(loader, name, &input, &identity));
    if (request->recording_needed_by)
        TRY(require_recording(input, identity, request->recording_needed_by));
    enum weight_kind weight = loader->options.reading->weight;
    if (weight == WEIGHT_OFF_CPU || weight == WEIGHT_WALL)
        TRY(require_recording(input, identity, "this --weight"));
    switch (identity.kind) {
    case INPUT_RECORDING:
        return read_recording(loader, input, profile);
    case INPUT_TEXT:
    case INPUT_MARKUP:
    case INPUT_PPROF:
        return read_named(loader, input, identity.kind, request, profile, naming);
    default:
        return refuse(input, identity, "a perf.data recording or another input that reflame reads");
    }
}
