/* The stored tree is the profile's own, under the root frames. It is finer than the call tree: one
 * function called from two lines of another gives two nodes, which are drawn as one. Those are
 * stored side by side, in the call tree's preorder, so that the viewer merges them in one pass. */
#include "render/svg/store.h"

#include "formats/svg/stored.h"
#include "render/order.h"

struct store {
    const struct graph *graph;
    const struct profile *profile;
    struct column_writer columns;
    struct string_pool strings;
    struct stack_tree nodes; /* Its frames are the profile's locations, or NO_ID for root frames. */
    VECTOR(uint32_t) drawn;  /* By stored node, the node of the call tree. */
    ramp_set used_ramps;
    /* Each holds a row or node plus one, or 0 until there is one. */
    uint32_t *string_rows, *name_rows; /* By the profile's string, and by the call tree's. */
    uint32_t *location_rows, *object_rows, *thread_rows, *event_rows, *entry_rows;
    uint32_t *root_nodes; /* By node of the call tree. */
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

static void add_pooled(struct store *store, enum column column, const struct string_pool *pool,
                       uint32_t *rows, string_id id)
{
    if (!rows[id]) {
        struct pooled_string string = string_pool_get(pool, id);
        rows[id] = string_pool_add(&store->strings, string.text, string.length) + 1;
    }
    add(store, column, rows[id] - 1);
}

static void add_string(struct store *store, enum column column, string_id id)
{
    add_pooled(store, column, &store->profile->strings, store->string_rows, id);
}

static void store_header(struct store *store)
{
    CLEANUP(writer_free) struct writer words = {0};
    for (size_t i = 0; i < COUNT_OF(naming_words); i++)
        if (*((const bool *)&store->graph->view.naming + naming_words[i].offset))
            write_format(&words, "%s%s", words.size ? " " : "", naming_words[i].word);
    add(store, COLUMN_PROFILE_DECIMALS, store->profile->weight_decimals);
    add_text(store, COLUMN_PROFILE_NAMING, writer_text(&words));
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
    }
}

/* Threads and events keep the profile's order, because a flame chart is drawn in that order. */
static void store_threads_and_events(struct store *store)
{
    const struct profile *profile = store->profile;
    VECTOR_EACH (entry, &profile->entries)
        store->thread_rows[entry->thread] = store->event_rows[entry->event] = 1;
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

static void store_location(struct store *store, const struct location *location, uint32_t drawn,
                           const char *root)
{
    const struct graph *graph = store->graph;
    add_string(store, COLUMN_LOCATION_NAME, location->name);
    add(store, COLUMN_LOCATION_ROOT, root ? string_pool_add_text(&store->strings, root) : 0);
    add(store, COLUMN_LOCATION_KIND, store->kind_words[location->kind]);
    add(store, COLUMN_LOCATION_METHOD, store->method_words[location->method]);
    add(store, COLUMN_LOCATION_CAUSE, store->cause_words[location->cause]);
    add(store, COLUMN_LOCATION_INLINED, location->inlined);
    add(store, COLUMN_LOCATION_OBJECT, store_object(store, location->object));
    add(store, COLUMN_LOCATION_ADDRESS, address_is_secret(store, location) ? 0 : location->address);
    add(store, COLUMN_LOCATION_OFFSET, location->function_offset);
    add_string(store, COLUMN_LOCATION_FILE, location->file);
    add(store, COLUMN_LOCATION_LINE, location->line);

    string_id name = graph->tree.nodes.items[drawn].name;
    unsigned paint = paint_frame(graph->options.colours, string_pool_get(&graph->tree.names, name),
                                 location->kind, location->inlined);
    add_pooled(store, COLUMN_VIEWER_NAME, &graph->tree.names, store->name_rows, name);
    add(store, COLUMN_VIEWER_PAINT, paint);
    store->used_ramps |= RAMP_BIT(paint / SHADES);
}

/* Locations are stored as they are first used, so 0 can stand for "the next". */
static uint32_t refer_to_location(struct store *store, stack_id node)
{
    static const char *const root_words[ROOT_FRAME_COUNT + 1] = {
        [ROOT_EVENT] = "event",
        [ROOT_INPUT] = "input",
        [ROOT_THREAD] = "thread",
        [ROOT_FRAME_COUNT] = "empty stack",
    };
    uint32_t frame = stack_tree_node(&store->nodes, node).frame,
             drawn_id = store->drawn.items[node];
    if (frame == NO_ID) {
        const struct call_node *drawn = &store->graph->tree.nodes.items[drawn_id];
        store_location(store, &(struct location){.object = NO_ID, .kind = drawn->kind}, drawn_id,
                       root_words[drawn->root]);
        return 0;
    }
    uint32_t row = store->location_rows[frame];
    if (!row) {
        store_location(store, &store->profile->locations.items[frame], drawn_id, NULL);
        store->location_rows[frame] = store->columns.rows[COLUMN_LOCATION_NAME];
    }
    return row;
}

/* The stored node of a root frame. The recursion is as deep as there are kinds of root frame. */
static stack_id add_root_node(struct store *store, uint32_t drawn)
{
    if (drawn != CALL_TREE_ROOT && !store->root_nodes[drawn]) {
        stack_id caller = add_root_node(store, store->graph->tree.nodes.items[drawn].parent);
        store->root_nodes[drawn] = stack_tree_push_new(&store->nodes, caller, NO_ID);
        VECTOR_PUSH(&store->drawn, drawn);
    }
    return store->root_nodes[drawn];
}

static stack_id copy_frame(void *nodes, stack_id caller, uint32_t location)
{
    return stack_tree_push_new(nodes, caller, location);
}

/* Returns the node at which the entry ends. The entries under one root must come together. */
static stack_id add_nodes(struct store *store, struct stack_copier *copier, uint32_t entry)
{
    const struct call_tree *tree = &store->graph->tree;
    stack_id stack = store->profile->entries.items[entry].stack;
    uint32_t drawn = tree->entry_nodes[entry];
    stack_id root = add_root_node(store, stack ? tree->entry_roots[entry] : drawn);
    stack_id first_new = stack_tree_size(&store->nodes);
    stack_id end = stack_copy(copier, root, stack, copy_frame, &store->nodes);
    VECTOR_EXTEND_TO(&store->drawn, end);
    for (stack_id node = end; node >= first_new; node--) {
        store->drawn.items[node] = drawn;
        drawn = tree->nodes.items[drawn].parent;
    }
    return end;
}

/* Returns the number under which each node was stored. */
static uint32_t *store_nodes(struct store *store)
{
    size_t count = stack_tree_size(&store->nodes);
    uint32_t *numbers = NEW_ARRAY(uint32_t, count);
    for (size_t id = 0; id < count; id++)
        numbers[id] = store->graph->preorder[store->drawn.items[id]];
    AUTO_FREE uint32_t *order = order_by_key(numbers, count, store->graph->tree.nodes.count);
    for (size_t number = 1; number < count; number++) {
        stack_id node = order[number];
        numbers[node] = number;
        add(store, COLUMN_NODE_CALLER,
            number - numbers[stack_tree_node(&store->nodes, node).caller]);
        add(store, COLUMN_NODE_LOCATION, refer_to_location(store, node));
    }
    return numbers;
}

static void store_entries(struct store *store)
{
    const uint32_t *order = store->graph->entry_order;
    size_t count = store->profile->entries.count;
    AUTO_FREE uint32_t *ends = NEW_ARRAY(uint32_t, count);
    stack_tree_reserve(&store->nodes, stack_tree_size(&store->profile->stacks));
    VECTOR_RESERVE(&store->drawn, stack_tree_size(&store->profile->stacks));
    VECTOR_PUSH(&store->drawn, CALL_TREE_ROOT);
    CLEANUP(stack_copier_free)
    struct stack_copier copier = stack_copier_create(&store->profile->stacks);
    for (size_t row = 0; row < count; row++)
        ends[row] = add_nodes(store, &copier, order[row]);
    AUTO_FREE uint32_t *numbers = store_nodes(store);
    uint64_t last = 0;
    for (size_t row = 0; row < count; row++) {
        const struct profile_entry *entry = &store->profile->entries.items[order[row]];
        add(store, COLUMN_ENTRY_NODE, zigzag_encode(numbers[ends[row]] - last));
        add(store, COLUMN_ENTRY_THREAD, store->thread_rows[entry->thread] - 1);
        add(store, COLUMN_ENTRY_EVENT, store->event_rows[entry->event] - 1);
        add(store, COLUMN_ENTRY_FLAGS, entry->flags & STORED_FLAGS);
        add(store, COLUMN_ENTRY_WEIGHT, entry->weight);
        add(store, COLUMN_ENTRY_SAMPLES, entry->samples);
        store->entry_rows[order[row]] = row + 1;
        last = numbers[ends[row]];
    }
}

static void store_samples(struct store *store)
{
    uint64_t last = 0;
    VECTOR_EACH (sample, &store->profile->samples) {
        add(store, COLUMN_SAMPLE_ENTRY, store->entry_rows[sample->entry] - 1);
        add(store, COLUMN_SAMPLE_TIME, zigzag_encode(sample->time - last));
        add(store, COLUMN_SAMPLE_WEIGHT, sample->weight);
        add(store, COLUMN_SAMPLE_CPU, stored_id_encode(sample->cpu));
        last = sample->time;
    }
}

ramp_set store_profile(struct writer *writer, const struct graph *graph)
{
    const struct profile *profile = graph->view.profile;
    struct store store = {.graph = graph, .profile = profile};
    const struct {
        uint32_t **table;
        size_t size;
    } tables[] = {
        {&store.string_rows, string_pool_size(&profile->strings)},
        {&store.name_rows, string_pool_size(&graph->tree.names)},
        {&store.location_rows, profile->locations.count},
        {&store.object_rows, profile->objects.count},
        {&store.thread_rows, profile->threads.count},
        {&store.event_rows, profile->events.count},
        {&store.entry_rows, profile->entries.count},
        {&store.root_nodes, graph->tree.nodes.count},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i].table = NEW_ARRAY(uint32_t, tables[i].size);
    store_header(&store);
    store_inputs(&store);
    store_threads_and_events(&store);
    store_entries(&store);
    if (graph->options.flame_chart)
        store_samples(&store);
    for (string_id id = 1; id < string_pool_size(&store.strings); id++) {
        struct pooled_string string = string_pool_get(&store.strings, id);
        column_add_string(&store.columns, string.text, string.length);
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(*tables[i].table);
    stack_tree_free(&store.nodes);
    VECTOR_FREE(&store.drawn);
    string_pool_free(&store.strings);
    column_writer_finish(&store.columns, graph->options.threads, writer);
    column_writer_free(&store.columns);
    return store.used_ramps;
}
