/* Nodes, stacks and locations are numbered in the order of their first use, so that most references
 * to them are "the next one". Costs are listed thread by thread, where one sample's time and weight
 * predict the next one's. */
#include "render/svg/store.h"

#include "base/parallel.h"
#include "formats/svg/stored.h"
#include "render/filter/frame_filter.h"
#include "render/order.h"
#include "render/runtime/hide.h"

enum {
    /* The nanoseconds of a time are noise that does not compress, and take over a byte a sample.
     * A profile with more samples than this keeps microseconds, which is what perf prints. */
    MAX_EXACTLY_TIMED_SAMPLES = 250 * 1000
};

struct stack_row {
    uint32_t flags;
    uint32_t earlier; /* Plus one. */
};

struct store {
    const struct graph *graph;
    const struct profile *profile;
    bool has_single_samples, has_coarse_times;
    struct column_writer columns;
    struct string_pool strings;
    struct name_cache names; /* It adds to `strings`. */
    bool *kernel_objects;
    ramp_set used_ramps;
    /* Each holds a row plus one, or 0 until there is one. */
    uint32_t *string_rows, *location_rows, *object_rows, *thread_rows, *event_rows;
    uint32_t *node_rows;    /* By the profile's stack. */
    uint32_t *entry_stacks; /* By entry, a row of the table `stack`. */
    /* The rows of that table with one node are a list, which starts at the node's last. */
    VECTOR(struct stack_row) stack_rows;
    uint32_t *last_stack_rows; /* By the profile's stack. */
    struct map root_rows;      /* By name and enum root_frame, a row of the table `location`. */
    uint32_t last_stack_node;
    VECTOR(stack_id) unstored; /* Scratch space. */
    string_id kind_words[FRAME_KIND_COUNT], method_words[METHOD_COUNT], cause_words[CAUSE_COUNT];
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

static void add(struct store *store, enum column column, uint64_t value)
{
    column_add(&store->columns, column, value);
}

static void add_text(struct store *store, enum column column, const char *text)
{
    add(store, column, string_pool_add_text(&store->strings, text));
}

/* The store's id for a string of the profile. */
static string_id store_string(struct store *store, string_id id)
{
    if (!store->string_rows[id]) {
        struct pooled_string string = string_pool_get(&store->profile->strings, id);
        store->string_rows[id] = string_pool_add(&store->strings, string.text, string.length) + 1;
    }
    return store->string_rows[id] - 1;
}

static void add_string(struct store *store, enum column column, string_id id)
{
    add(store, column, store_string(store, id));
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

/* Returns the object's row plus one, or 0 for NO_ID. */
static uint32_t store_object(struct store *store, uint32_t id)
{
    if (id == NO_ID)
        return 0;
    if (!store->object_rows[id]) {
        const struct profile_object *object = &store->profile->objects.items[id];
        add_string(store, COLUMN_OBJECT_PATH, object->path);
        char id_text[BUILD_ID_TEXT];
        add_text(store, COLUMN_OBJECT_BUILD_ID, build_id_format(&object->build_id, id_text));
        add(store, COLUMN_OBJECT_LOAD_BIAS, object->load_bias);
        /* The kernel's range would tell where it was loaded. */
        struct range code = store->kernel_objects[id] ? (struct range){0} : object->code;
        add(store, COLUMN_OBJECT_CODE_START, code.start);
        add(store, COLUMN_OBJECT_CODE_END, code.end);
        store->object_rows[id] = store->columns.rows[COLUMN_OBJECT_PATH];
    }
    return store->object_rows[id];
}

/* A graph gets passed around, and must not give away where the kernel was loaded. */
static bool address_is_secret(const struct store *store, const struct location *location)
{
    bool is_shown =
        store->graph->view.naming.addresses && location_is_unnamed(store->profile, location);
    bool may_be_kernel =
        location->kind == FRAME_KERNEL || location->kind == FRAME_GAP || location->address >> 63;
    return may_be_kernel && !is_shown;
}

/* What a row of the table `location` holds beyond the location. The strings are the store's. */
struct row_wording {
    string_id name, shown_name;
    const char *root; /* What kind of root frame it is, or NULL. */
    enum code_role role;
};

/* Returns the new row plus one. */
static uint32_t store_location(struct store *store, const struct location *location,
                               struct row_wording row)
{
    add(store, COLUMN_LOCATION_NAME, row.name);
    add(store, COLUMN_LOCATION_ROOT,
        row.root ? string_pool_add_text(&store->strings, row.root) : 0);
    add(store, COLUMN_LOCATION_KIND, store->kind_words[location->kind]);
    add(store, COLUMN_LOCATION_METHOD, store->method_words[location->method]);
    add(store, COLUMN_LOCATION_CAUSE, store->cause_words[location->cause]);
    add(store, COLUMN_LOCATION_INLINED, location->inlined);
    add(store, COLUMN_LOCATION_OBJECT, store_object(store, location->object));
    add(store, COLUMN_LOCATION_ADDRESS, address_is_secret(store, location) ? 0 : location->address);
    add(store, COLUMN_LOCATION_OFFSET, location->function_offset);
    add_string(store, COLUMN_LOCATION_FILE, location->file);
    add(store, COLUMN_LOCATION_LINE, location->line);

    unsigned paint =
        paint_frame(store->graph->options.colours, string_pool_get(&store->strings, row.shown_name),
                    location->kind, row.role, location->inlined);
    add(store, COLUMN_VIEWER_NAME, row.shown_name);
    if (store->graph->has_runtime)
        add(store, COLUMN_VIEWER_ROLE, row.role);
    add(store, COLUMN_VIEWER_PAINT, paint);
    add(store, COLUMN_VIEWER_IN_KERNEL, location_is_in_kernel(location, store->kernel_objects));
    store->used_ramps |= RAMP_BIT(paint / SHADES);
    return store->columns.rows[COLUMN_LOCATION_NAME];
}

/* Returns the location's row plus one, or 0 if it is stored now. */
static uint32_t refer_to_location(struct store *store, uint32_t id)
{
    uint32_t row = store->location_rows[id];
    if (!row) {
        const struct location *location = &store->profile->locations.items[id];
        store->location_rows[id] =
            store_location(store, location,
                           (struct row_wording){
                               .name = store_string(store, location->name),
                               .shown_name = cached_frame_name(&store->names, id),
                               .role = store->graph->roles[id],
                           });
    }
    return row;
}

/* Stores what is new of a stack, and returns its node. */
static uint32_t store_nodes(struct store *store, stack_id stack)
{
    const struct stack_tree *stacks = &store->profile->stacks;
    for (; stack && !store->node_rows[stack]; stack = stack_tree_node(stacks, stack).caller)
        VECTOR_PUSH(&store->unstored, stack);
    uint32_t node = store->node_rows[stack];
    while (store->unstored.count) {
        stack = store->unstored.items[--store->unstored.count];
        add(store, COLUMN_NODE_CALLER, store->columns.rows[COLUMN_NODE_CALLER] + 1 - node);
        add(store, COLUMN_NODE_LOCATION,
            refer_to_location(store, stack_tree_node(stacks, stack).frame));
        node = store->node_rows[stack] = store->columns.rows[COLUMN_NODE_CALLER];
    }
    return node;
}

/* Returns the row, plus one, of the entry's stack and flags, or 0 if they are stored now. */
static uint32_t refer_to_stack(struct store *store, uint32_t id)
{
    if (store->entry_stacks[id])
        return store->entry_stacks[id];
    const struct profile_entry *entry = &store->profile->entries.items[id];
    uint32_t node = store_nodes(store, entry->stack), flags = entry->flags & STORED_FLAGS;
    uint32_t *last = &store->last_stack_rows[entry->stack], known = *last;
    while (known && store->stack_rows.items[known - 1].flags != flags)
        known = store->stack_rows.items[known - 1].earlier;
    if (!known) {
        add(store, COLUMN_STACK_NODE, zigzag_encode((uint64_t)node - store->last_stack_node));
        add(store, COLUMN_STACK_FLAGS, flags);
        store->last_stack_node = node;
        VECTOR_PUSH(&store->stack_rows, (struct stack_row){.flags = flags, .earlier = *last});
        *last = store->stack_rows.count;
    }
    store->entry_stacks[id] = known ?: *last;
    return known;
}

static uint64_t encode_time(const struct store *store, uint64_t time, uint32_t thread)
{
    const struct profile *profile = store->profile;
    return stored_time_encode(time, &profile->inputs.items[profile->threads.items[thread].input],
                              store->has_coarse_times);
}

static uint32_t entry_of_record(const struct store *store, size_t record)
{
    return store->has_single_samples ? store->profile->samples.items[record].entry : record;
}

struct run_key {
    uint32_t input, event, thread;
    uint32_t id; /* In the order of first appearance. */
};

static int compare_runs(const void *a, const void *b)
{
    const struct run_key *left = a, *right = b;
    return COMPARE(left->input, right->input) ?: COMPARE(left->event, right->event) ?: COMPARE(left->thread, right->thread);
}

/* The samples, or else the entries: by input, then by event, then by thread. */
static uint32_t *order_records(const struct store *store, size_t count)
{
    const struct profile *profile = store->profile;
    CLEANUP(map_free) struct map runs = {0};
    AUTO_FREE uint32_t *run_of_entry = NEW_ARRAY(uint32_t, profile->entries.count);
    AUTO_VECTOR VECTOR(struct run_key) keys = {0};
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        union map_value *run = map_insert(&runs, (uint64_t)entry->event << 32 | entry->thread);
        if (!run->number) {
            VECTOR_PUSH(&keys, (struct run_key){
                                   .input = profile->threads.items[entry->thread].input,
                                   .event = entry->event,
                                   .thread = entry->thread,
                                   .id = keys.count,
                               });
            run->number = keys.count;
        }
        run_of_entry[id] = run->number - 1;
    }
    VECTOR_SORT(&keys, compare_runs);
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, keys.count);
    for (size_t place = 0; place < keys.count; place++)
        places[keys.items[place].id] = place;
    AUTO_FREE uint32_t *record_places = NEW_ARRAY(uint32_t, count);
    for (size_t record = 0; record < count; record++)
        record_places[record] = places[run_of_entry[entry_of_record(store, record)]];
    return order_by_key(record_places, count, keys.count);
}

/* Stores the records of one event on one thread from the start of `order`. Returns how many. */
static size_t store_run(struct store *store, const uint32_t *order, size_t left)
{
    const struct profile *profile = store->profile;
    const struct profile_entry *first = &profile->entries.items[entry_of_record(store, *order)];
    size_t count = 0;
    for (uint64_t last_weight = 0, last_time = 0; count < left; count++) {
        uint32_t id = entry_of_record(store, order[count]);
        const struct profile_entry *entry = &profile->entries.items[id];
        if (entry->thread != first->thread || entry->event != first->event)
            break;
        uint64_t weight = entry->weight, samples = entry->samples;
        if (store->has_single_samples) {
            const struct profile_sample *sample = &profile->samples.items[order[count]];
            uint64_t time = encode_time(store, sample->time, entry->thread);
            add(store, COLUMN_RECORD_TIME, zigzag_encode(time - last_time));
            add(store, COLUMN_RECORD_CPU, stored_id_encode(sample->cpu));
            last_time = time;
            weight = sample->weight;
            samples = samples > 0;
        }
        add(store, COLUMN_RECORD_STACK, refer_to_stack(store, id));
        add(store, COLUMN_RECORD_WEIGHT, zigzag_encode(weight - last_weight));
        add(store, COLUMN_RECORD_SAMPLES, samples);
        last_weight = weight;
    }
    add(store, COLUMN_RUN_THREAD, store->thread_rows[first->thread] - 1);
    add(store, COLUMN_RUN_EVENT, store->event_rows[first->event] - 1);
    add(store, COLUMN_RUN_RECORDS, count);
    return count;
}

static void store_records(struct store *store)
{
    const struct profile *profile = store->profile;
    size_t count = store->has_single_samples ? profile->samples.count : profile->entries.count;
    AUTO_FREE uint32_t *order = order_records(store, count);
    for (size_t done = 0; done < count;)
        done += store_run(store, order + done, count - done);
}

/* The row before, in a table whose rows come thread by thread. */
struct last_timed_row {
    uint32_t thread;
    uint64_t time;
};

static void add_timed_row(struct store *store, enum column threads, enum column times,
                          struct last_timed_row *last, struct last_timed_row row)
{
    row.time = encode_time(store, row.time, row.thread);
    add(store, threads, store->thread_rows[row.thread] - 1);
    add(store, times, zigzag_encode(row.time - (row.thread == last->thread ? last->time : 0)));
    *last = row;
}

/* The indices of a vector's items, in the order of their threads, for the caller to free. */
#define ORDER_BY_THREAD(profile, vector)                                     \
    ({                                                                       \
        AUTO_FREE uint32_t *threads_ = NEW_ARRAY(uint32_t, (vector)->count); \
        for (size_t i_ = 0; i_ < (vector)->count; i_++)                      \
            threads_[i_] = (vector)->items[i_].thread;                       \
        order_by_key(threads_, (vector)->count, (profile)->threads.count);   \
    })

static void store_switches(struct store *store)
{
    const struct profile *profile = store->profile;
    AUTO_FREE uint32_t *order = ORDER_BY_THREAD(profile, &profile->switches);
    struct last_timed_row last = {0};
    for (size_t i = 0; i < profile->switches.count; i++) {
        const struct profile_switch *change = &profile->switches.items[order[i]];
        add_timed_row(store, COLUMN_SWITCH_THREAD, COLUMN_SWITCH_TIME, &last,
                      (struct last_timed_row){.thread = change->thread, .time = change->time});
        add(store, COLUMN_SWITCH_KIND, change->kind);
    }
}

static void store_losses(struct store *store)
{
    const struct profile *profile = store->profile;
    AUTO_FREE uint32_t *order = ORDER_BY_THREAD(profile, &profile->losses);
    struct last_timed_row last = {0};
    for (size_t i = 0; i < profile->losses.count; i++) {
        const struct profile_loss *loss = &profile->losses.items[order[i]];
        add_timed_row(store, COLUMN_LOSS_THREAD, COLUMN_LOSS_TIME, &last,
                      (struct last_timed_row){.thread = loss->thread, .time = loss->time});
        add(store, COLUMN_LOSS_COUNT, loss->count);
        add(store, COLUMN_LOSS_CPU, stored_id_encode(loss->cpu));
    }
}

/* Adds to a column the row, plus one, of the entry's root frame, or 0 if it has none. */
static void refer_to_root(struct store *store, enum column column, struct profile_entry entry,
                          enum root_frame root)
{
    static const char *const words[ROOT_FRAME_COUNT] = {
        [ROOT_EVENT] = "event", [ROOT_INPUT] = "input", [ROOT_THREAD] = "thread"};
    string_id name = cached_root_name(&store->names, &entry, root);
    union map_value *row = map_insert(&store->root_rows, (uint64_t)name << 32 | root);
    if (name && !row->number)
        row->number =
            store_location(store, &(struct location){.object = NO_ID, .kind = FRAME_LABEL},
                           (struct row_wording){.shown_name = name, .root = words[root]});
    add(store, column, row->number);
}

/* The viewer puts the stacks under these. They follow the locations that nodes refer to. */
static void store_root_frames(struct store *store)
{
    const struct profile *profile = store->profile;
    for (uint32_t id = 0; id < profile->events.count; id++)
        if (store->event_rows[id])
            refer_to_root(store, COLUMN_VIEWER_EVENT_ROOT, (struct profile_entry){.event = id},
                          ROOT_EVENT);
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        if (!store->thread_rows[id])
            continue;
        struct profile_entry entry = {.thread = id};
        refer_to_root(store, COLUMN_VIEWER_INPUT_ROOT, entry, ROOT_INPUT);
        refer_to_root(store, COLUMN_VIEWER_THREAD_ROOT, entry, ROOT_THREAD);
    }
    VECTOR_EACH (entry, &profile->entries) {
        if (entry->stack || profile->threads.items[entry->thread].name)
            continue;
        struct row_wording row = {.shown_name = string_pool_add_text(&store->strings, NAME_UNKNOWN),
                                  .root = "empty stack"};
        add(store, COLUMN_VIEWER_EMPTY_STACK,
            store_location(store, &(struct location){.object = NO_ID, .kind = FRAME_UNKNOWN}, row));
        break;
    }
}

static string_id without_tier(struct store *store, string_id name)
{
    CLEANUP(writer_free) struct writer text = {0};
    write_without_tier(&text, string_pool_get(&store->strings, name).text);
    return string_pool_add(&store->strings, text.data, text.size);
}

/* The row, plus one, that --hide-runtime would show for a location, or 0 if that is its own. All
 * tiers of a script function share a row, which `merged` holds by shown name. */
static uint32_t store_without_runtime(struct store *store, uint32_t id, struct map *merged)
{
    enum code_role role = store->graph->roles[id];
    const struct location *location = &store->profile->locations.items[id];
    struct location shown = {.object = NO_ID, .kind = FRAME_JIT};
    struct row_wording row = {.role = ROLE_SCRIPT};
    if (role == ROLE_SCRIPT) {
        row.name = without_tier(store, store_string(store, location->name));
        row.shown_name = without_tier(store, cached_frame_name(&store->names, id));
        shown.object = location->object;
        shown.inlined = location->inlined;
        shown.cause = location->cause;
    } else if (role == ROLE_INTERPRETER || role == ROLE_EVALUATOR) {
        row.name = row.shown_name = string_pool_add_text(&store->strings, NAME_INTERPRETED);
    } else {
        return 0;
    }
    union map_value *known = map_insert(merged, (uint64_t)row.shown_name << 1 | shown.inlined);
    if (!known->number)
        known->number = store_location(store, &shown, row);
    return known->number;
}

/* For the viewer's Runtime switch. The column covers the locations that nodes refer to. */
static void store_runtime_frames(struct store *store)
{
    size_t count = store->columns.rows[COLUMN_LOCATION_NAME];
    AUTO_FREE uint32_t *shown = NEW_ARRAY(uint32_t, count);
    CLEANUP(map_free) struct map merged = {0};
    for (uint32_t id = 0; id < store->profile->locations.count; id++)
        if (store->location_rows[id])
            shown[store->location_rows[id] - 1] = store_without_runtime(store, id, &merged);
    for (size_t row = 0; row < count; row++)
        add(store, COLUMN_VIEWER_WITHOUT_RUNTIME, shown[row]);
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
