#include "render/svg/store_locations.h"

#include "render/filter/frame_filter.h"
#include "render/runtime/hide.h"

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

uint32_t store_refer_to_location(struct store *store, uint32_t id)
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

void store_root_frames(struct store *store)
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

void store_runtime_frames(struct store *store)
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
