#include "render/svg/store_costs.h"

#include "render/order.h"
#include "render/svg/store_locations.h"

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
            store_refer_to_location(store, stack_tree_node(stacks, stack).frame));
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

void store_records(struct store *store)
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

void store_switches(struct store *store)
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

void store_losses(struct store *store)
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
