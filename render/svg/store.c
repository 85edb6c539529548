#include "render/svg/store.h"

#include "base/parallel.h"
#include "render/filter/frame_filter.h"
#include "render/svg/store_costs.h"
#include "render/svg/store_locations.h"

enum {
    /* The nanoseconds of a time are noise that does not compress, and take over a byte a sample.
     * A profile with more samples than this keeps microseconds, which is what perf prints. */
    MAX_EXACTLY_TIMED_SAMPLES = 250 * 1000
};

static const struct {
    const char *word;
    size_t offset;
} naming_words[] = {
    {"events", offsetof(struct naming, label_events)},
    {"inputs", offsetof(struct naming, label_inputs)},
    {"pid", offsetof(struct naming, pid)},
    {"tid", offsetof(struct naming, tid)},
    {"kernel", offsetof(struct naming, tag_kernel)},
    {"jit", offsetof(struct naming, tag_jit)},
    {"inlined", offsetof(struct naming, tag_inline)},
    {"addrs", offsetof(struct naming, addresses)},
    {"lines", offsetof(struct naming, lines)},
};

void naming_add_stored(struct naming *naming, const char *words)
{
    for (size_t length; *(words += strspn(words, " ")); words += length) {
        length = strcspn(words, " ");
        for (size_t i = 0; i < COUNT_OF(naming_words); i++)
            if (strlen(naming_words[i].word) == length &&
                memcmp(naming_words[i].word, words, length) == 0)
                *((bool *)naming + naming_words[i].offset) = true;
    }
}

static void store_header(struct store *store)
{
    CLEANUP(writer_free) struct writer words = {0};
    for (size_t i = 0; i < COUNT_OF(naming_words); i++)
        if (*((const bool *)&store->graph->view.naming + naming_words[i].offset))
            write_format(&words, "%s%s", words.size ? " " : "", naming_words[i].word);
    add(store, COLUMN_PROFILE_DECIMALS, store->profile->weight_decimals);
    add_text(store, COLUMN_PROFILE_NAMING, writer_text(&words));
    add(store, COLUMN_PROFILE_SINGLE_SAMPLES, store->has_single_samples);
    add(store, COLUMN_PROFILE_COARSE_TIMES, store->has_coarse_times);
    add_string(store, COLUMN_PROFILE_DEFAULT_EVENT, store->profile->default_event);
    for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
        store->kind_words[kind] = string_pool_add_text(&store->strings, frame_kind_name(kind));
    for (enum frame_method way = 0; way < METHOD_COUNT; way++)
        store->method_words[way] = string_pool_add_text(&store->strings, frame_method_name(way));
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        store->cause_words[cause] = string_pool_add_text(&store->strings, cause_name(cause));
}

static void store_inputs(struct store *store)
{
    const struct comparison *comparison = store->graph->comparison;
    for (size_t id = 0; id < store->profile->inputs.count; id++) {
        const struct profile_input *input = &store->profile->inputs.items[id];
        add_string(store, COLUMN_INPUT_NAME, input->name);
        add_string(store, COLUMN_INPUT_HOST, input->host);
        add_string(store, COLUMN_INPUT_ARCH, input->arch);
        add_string(store, COLUMN_INPUT_KERNEL, input->kernel);
        add_string(store, COLUMN_INPUT_COMMAND, input->command);
        add_string(store, COLUMN_INPUT_CALL_GRAPH, input->call_graph);
        add(store, COLUMN_INPUT_FIRST_TIME, input->first_time);
        add(store, COLUMN_INPUT_LAST_TIME, input->last_time);
        add(store, COLUMN_INPUT_LOST_SAMPLES, input->lost_samples);
        add(store, COLUMN_INPUT_BASELINE, comparison && id < comparison->before_inputs);
        add(store, COLUMN_INPUT_DAMAGED, input->is_damaged);
        add(store, COLUMN_INPUT_EXHAUSTIVE, input->is_exhaustive);
    }
}

/* Threads and events keep the profile's order, because a flame chart is drawn in that order. */
static void store_threads_and_events(struct store *store)
{
    const struct profile *profile = store->profile;
    VECTOR_EACH (entry, &profile->entries)
        store->thread_rows[entry->thread] = store->event_rows[entry->event] = 1;
    if (store->has_single_samples) {
        VECTOR_EACH (change, &profile->switches)
            store->thread_rows[change->thread] = 1;
        VECTOR_EACH (loss, &profile->losses)
            store->thread_rows[loss->thread] = 1;
    }
    for (size_t id = 0; id < profile->threads.count; id++) {
        if (!store->thread_rows[id])
            continue;
        const struct profile_thread *thread = &profile->threads.items[id];
        add(store, COLUMN_THREAD_INPUT, thread->input);
        add(store, COLUMN_THREAD_PID, stored_id_encode(thread->pid));
        add(store, COLUMN_THREAD_TID, stored_id_encode(thread->tid));
        add_string(store, COLUMN_THREAD_NAME, thread->name);
        store->thread_rows[id] = store->columns.rows[COLUMN_THREAD_INPUT];
    }
    for (size_t id = 0; id < profile->events.count; id++) {
        if (!store->event_rows[id])
            continue;
        add_string(store, COLUMN_EVENT_NAME, profile->events.items[id].name);
        add_string(store, COLUMN_EVENT_UNIT, profile->events.items[id].unit);
        store->event_rows[id] = store->columns.rows[COLUMN_EVENT_NAME];
    }
}

ramp_set store_profile_with_rows(struct writer *writer, const struct graph *graph,
                                 uint32_t **location_rows)
{
    const struct profile *profile = graph->view.profile;
    struct store store = {
        .graph = graph,
        .profile = profile,
        .has_single_samples = graph->stores_samples,
        .has_coarse_times =
            graph->stores_samples && profile->samples.count > MAX_EXACTLY_TIMED_SAMPLES,
        .kernel_objects = find_kernel_objects(profile),
    };
    store.names = name_cache_create(&graph->view, ESCAPE_SAFE, &store.strings);
    const struct {
        uint32_t **table;
        size_t size;
    } tables[] = {
        {&store.string_rows, string_pool_size(&profile->strings)},
        {&store.location_rows, profile->locations.count},
        {&store.object_rows, profile->objects.count},
        {&store.thread_rows, profile->threads.count},
        {&store.event_rows, profile->events.count},
        {&store.entry_stacks, profile->entries.count},
        {&store.node_rows, stack_tree_size(&profile->stacks)},
        {&store.last_stack_rows, stack_tree_size(&profile->stacks)},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i].table = NEW_ARRAY_IN_PARALLEL(uint32_t, tables[i].size, graph->view.threads);
    store_header(&store);
    store_inputs(&store);
    store_threads_and_events(&store);
    store_records(&store);
    if (graph->has_runtime)
        store_runtime_frames(&store);
    store_root_frames(&store);
    if (store.has_single_samples) {
        store_switches(&store);
        store_losses(&store);
    }
    column_add_strings(&store.columns, &store.strings);
    *location_rows = TAKE(store.location_rows);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(*tables[i].table);
    free(store.kernel_objects);
    VECTOR_FREE(&store.stack_rows);
    map_free(&store.root_rows);
    VECTOR_FREE(&store.unstored);
    name_cache_free(&store.names);
    string_pool_free(&store.strings);
    column_writer_finish(&store.columns, writer);
    column_writer_free(&store.columns);
    return store.used_ramps;
}

ramp_set store_profile(struct writer *writer, const struct graph *graph)
{
    AUTO_FREE uint32_t *location_rows = NULL;
    return store_profile_with_rows(writer, graph, &location_rows);
}
