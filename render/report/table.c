#include "render/report/table.h"

#include "render/filter/pattern.h"
#include "render/tally.h"

/* A key for each stack's innermost frame, as render/tally.h takes them. */
struct keyed_stacks {
    uint32_t *keys;
    bool *outermost;
};

struct builder {
    struct cost_tables *tables;
    const struct profile *profile;
    struct pattern *callers, *callees;
    struct keyed_stacks functions, calls;
    struct map call_ids; /* The key of call n is that of entry n: caller << 32 | callee. */
};

static void builder_free(struct builder *builder)
{
    pattern_destroy_cleanup(&builder->callers);
    pattern_destroy_cleanup(&builder->callees);
    free(builder->functions.keys);
    free(builder->functions.outermost);
    free(builder->calls.keys);
    free(builder->calls.outermost);
    map_free(&builder->call_ids);
}

/* By stack, the location of its outermost frame. */
static uint32_t *find_first_frames(const struct stack_tree *stacks)
{
    uint32_t *first = NEW_ARRAY(uint32_t, stack_tree_size(stacks));
    for (stack_id stack = 1; stack < stack_tree_size(stacks); stack++) {
        struct stack_node node = stack_tree_node(stacks, stack);
        first[stack] = node.caller ? first[node.caller] : node.frame;
    }
    return first;
}

/* Folded input names no threads, but its first frame usually is one. */
static void write_thread_label(struct writer *name, const struct view *view,
                               const struct profile_entry *entry, const uint32_t *first_frames)
{
    const struct profile *profile = view->profile;
    write_root_name(name, &view->naming, profile, entry, ROOT_INPUT);
    if (name->size)
        write_char(name, ';');
    if (profile->threads.items[entry->thread].name)
        write_root_name(name, &view->naming, profile, entry, ROOT_THREAD);
    else if (entry->stack)
        write_frame_name(name, &view->naming, profile,
                         &profile->locations.items[first_frames[entry->stack]]);
    else
        write_text(name, NAME_UNKNOWN);
}

static struct tally *tally_threads(struct cost_tables *tables, uint32_t event)
{
    const struct profile *profile = tables->view->profile;
    AUTO_FREE uint32_t *first_frames = find_first_frames(&profile->stacks);
    struct tally *tallies = NEW_ARRAY(struct tally, profile->entries.count);
    CLEANUP(writer_free) struct writer name = {0};
    VECTOR_EACH (entry, &profile->entries) {
        if (entry->event != event)
            continue;
        name.size = 0;
        write_thread_label(&name, tables->view, entry, first_frames);
        struct function_id thread = {
            .name = string_pool_add(&tables->functions.names, name.data, name.size),
            .kind = FRAME_LABEL,
        };
        struct tally *tally = &tallies[function_list_add(&tables->functions, thread)];
        cost_add(&tally->total, entry);
        tally->self = tally->total;
        tally->is_used = true;
    }
    return tallies;
}

static bool name_matches(const struct builder *builder, struct pattern *pattern, uint32_t function)
{
    const struct function_list *list = &builder->tables->functions;
    return pattern_matches(pattern, &list->names, list->functions.items[function].bare_name);
}

static void key_functions(struct builder *builder)
{
    const struct stack_tree *stacks = &builder->profile->stacks;
    const struct table_options *options = &builder->tables->options;
    struct function_list *list = &builder->tables->functions;
    bool by_line = options->subject == BY_LINE || builder->tables->view->naming.lines;
    function_list_build(list, builder->tables->view,
                        options->subject == BY_OBJECT ? GROUP_BY_OBJECT
                        : by_line                     ? GROUP_BY_LINE
                                                      : GROUP_BY_FUNCTION);
    builder->functions.keys = function_list_by_stack(list, builder->profile);
    builder->functions.outermost =
        find_outermost(stacks, builder->functions.keys, list->functions.count);
}

static uint32_t key_of_call(struct builder *builder, uint32_t caller, uint32_t callee)
{
    if (caller == NO_ID || callee == NO_ID ||
        (caller == callee && builder->tables->options.subject == BY_OBJECT))
        return NO_ID;
    if (!name_matches(builder, builder->callers, callee) &&
        !name_matches(builder, builder->callees, caller))
        return NO_ID;
    union map_value *id = map_insert(&builder->call_ids, (uint64_t)caller << 32 | callee);
    if (!id->number)
        id->number = builder->call_ids.count;
    return id->number - 1;
}

static void key_calls(struct builder *builder)
{
    const struct stack_tree *stacks = &builder->profile->stacks;
    const uint32_t *functions = builder->functions.keys;
    builder->calls.keys = NEW_ARRAY(uint32_t, stack_tree_size(stacks));
    for (stack_id stack = 1; stack < stack_tree_size(stacks); stack++)
        builder->calls.keys[stack] = key_of_call(
            builder, functions[stack_tree_node(stacks, stack).caller], functions[stack]);
    builder->calls.outermost = find_outermost(stacks, builder->calls.keys, builder->call_ids.count);
}

static void key_stacks(struct builder *builder)
{
    key_functions(builder);
    if (table_options_show_calls(&builder->tables->options))
        key_calls(builder);
}

static struct cost_row row_of(uint32_t function, const struct tally *tally)
{
    return (struct cost_row){.function = function, .total = tally->total, .self = tally->self};
}

/* The list is still in the order of the functions' ids, which `places` maps to its rows. */
static void add_calls(struct builder *builder, struct event_table *table, const uint32_t *places)
{
    AUTO_FREE struct tally *tallies =
        tally_by_key(builder->profile, table->event, builder->calls.keys, builder->call_ids.count,
                     builder->calls.outermost);
    struct cost_row *rows = table->list.rows.items;
    for (size_t call = 0; call < builder->call_ids.count; call++) {
        uint64_t key = builder->call_ids.entries[call].key;
        uint32_t caller = key >> 32, callee = (uint32_t)key;
        if (!tallies[call].is_used)
            continue;
        if (name_matches(builder, builder->callers, callee))
            VECTOR_PUSH(&rows[places[callee]].callers.rows, row_of(caller, &tallies[call]));
        if (name_matches(builder, builder->callees, caller))
            VECTOR_PUSH(&rows[places[caller]].callees.rows, row_of(callee, &tallies[call]));
    }
}

static int compare_functions(const struct cost_tables *tables, uint32_t a, uint32_t b)
{
    const struct function_list *list = &tables->functions;
    const struct profile *profile = tables->view->profile;
    int order = strcmp(function_list_name(list, a), function_list_name(list, b));
    if (!order)
        order = strcmp(profile_text(profile, list->functions.items[a].object),
                       profile_text(profile, list->functions.items[b].object));
    return order ? order : COMPARE(a, b);
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct cost_tables *tables = context;
    const struct cost_row *a = first, *b = second;
    int by_total = COMPARE(b->total.weight, a->total.weight);
    int by_self = COMPARE(b->self.weight, a->self.weight);
    int order =
        tables->options.order == ORDER_BY_SELF ? 2 * by_self + by_total : 2 * by_total + by_self;
    return order ? order : compare_functions(tables, a->function, b->function);
}

static void row_free(struct cost_row *row)
{
    VECTOR_FREE(&row->callers.rows);
    VECTOR_FREE(&row->callees.rows);
}

static void sort_and_limit(struct cost_tables *tables, struct row_list *list)
{
    if (list->rows.count > 1)
        qsort_r(list->rows.items, list->rows.count, sizeof(struct cost_row), compare_rows, tables);
    for (; tables->options.limit && list->rows.count > tables->options.limit; list->left_out++)
        row_free(&list->rows.items[--list->rows.count]);
}

static void fill_table(struct builder *builder, struct event_table *table)
{
    struct cost_tables *tables = builder->tables;
    AUTO_FREE struct tally *tallies =
        tables->options.subject == BY_THREAD
            ? tally_threads(tables, table->event)
            : tally_by_key(builder->profile, table->event, builder->functions.keys,
                           tables->functions.functions.count, builder->functions.outermost);
    bool shows_calls = table_options_show_calls(&tables->options);
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, tables->functions.functions.count);
    for (uint32_t function = 0; function < tables->functions.functions.count; function++) {
        places[function] = table->list.rows.count;
        bool is_wanted = !shows_calls || name_matches(builder, builder->callers, function) ||
                         name_matches(builder, builder->callees, function);
        if (is_wanted && tallies[function].is_used)
            VECTOR_PUSH(&table->list.rows, row_of(function, &tallies[function]));
    }
    if (shows_calls && table->list.rows.count)
        add_calls(builder, table, places);
    sort_and_limit(tables, &table->list);
    VECTOR_EACH (row, &table->list.rows) {
        sort_and_limit(tables, &row->callers);
        sort_and_limit(tables, &row->callees);
    }
}

struct error *cost_tables_build(struct cost_tables *tables, const struct view *view,
                                const struct table_options *options)
{
    *tables = (struct cost_tables){.view = view, .options = *options};
    CLEANUP(builder_free) struct builder builder = {.tables = tables, .profile = view->profile};
    TRY(pattern_create("--callers", options->callers, &builder.callers));
    TRY(pattern_create("--callees", options->callees, &builder.callees));
    if (options->subject != BY_THREAD)
        key_stacks(&builder);
    for (uint32_t event = 0; event < view->profile->events.count; event++) {
        if (!view_has_event(view, event))
            continue;
        VECTOR_PUSH(&tables->tables, (struct event_table){.event = event});
        fill_table(&builder, &VECTOR_LAST(&tables->tables));
    }
    return NULL;
}

void cost_tables_free(struct cost_tables *tables)
{
    VECTOR_EACH (table, &tables->tables) {
        VECTOR_EACH (row, &table->list.rows)
            row_free(row);
        VECTOR_FREE(&table->list.rows);
    }
    VECTOR_FREE(&tables->tables);
    function_list_free(&tables->functions);
}
