/* The order of whole lines is not that of the tree: "a 1" comes before "a.b 1", and "a;c 1" after
 * it. So each node gives two steps, its own line ("a 1") and the block of lines below it ("a;"),
 * and the steps of siblings are sorted by that text. Names hold no ';', so no line of another step
 * can fall inside a block.
 *
 * Threads take turns to walk the top of the tree, where each takes the next run of steps whose
 * blocks are small. It spells those out by itself, and writes them when the runs before are out. */
#include "render/folded.h"

#include "base/critical_path.h"
#include "base/parallel.h"
#include "base/text.h"
#include "render/name_tree.h"

enum {
    /* In the sizes of name_tree.h: about 200 KB of text, which stays in a core's cache. */
    RUN_SIZE = 2048,
    /* Where stacks are very deep, a thread waits for its turn before it holds more text. */
    MAX_HELD_BYTES = 4 << 20,
};

struct fold_step {
    size_t prefix_size; /* Of the callers' text. */
    uint32_t node;
    enum {
        STEP_LINE,
        STEP_BLOCK,
        STEP_CALLER, /* A large block's name alone. Its steps follow. */
    } kind;
};

typedef VECTOR(struct fold_step) step_list;

/* A depth-first walk. */
struct fold_walk {
    struct folder *folder;
    step_list steps; /* The next is last. */
    struct writer prefix;
    struct writer texts[2]; /* For comparing. */
};

struct folder {
    const struct profile *profile;
    struct string_pool names;
    struct name_tree tree;
    uint32_t *ends; /* By node: if stacks end there, the index of their weight plus one. */
    VECTOR(uint64_t) weights;
    struct writer *out; /* Belongs to the thread whose turn it is. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t turn_ended;
    struct fold_walk top;
    size_t runs_taken, runs_written;
    path_length top_path, out_path;
    bool has_failed;
};

static void walk_free(struct fold_walk *walk)
{
    VECTOR_FREE(&walk->steps);
    writer_free(&walk->prefix);
    writer_free(&walk->texts[0]);
    writer_free(&walk->texts[1]);
}

static void sum_weights(struct folder *folder, unsigned threads)
{
    const struct profile *profile = folder->profile;
    folder->ends = NEW_ARRAY_IN_PARALLEL(uint32_t, folder->tree.count, threads);
    for (size_t entry = 0; entry < profile->entries.count; entry++) {
        uint32_t *end = &folder->ends[folder->tree.entry_nodes[entry]];
        if (!*end) {
            VECTOR_PUSH(&folder->weights, 0);
            *end = folder->weights.count;
        }
        uint64_t *weight = &folder->weights.items[*end - 1];
        *weight = add_saturating(*weight, profile->entries.items[entry].weight);
    }
}

static struct pooled_string name_of(const struct folder *folder, uint32_t node)
{
    return string_pool_get(&folder->names, name_tree_frame(&folder->tree, node).name);
}

static void write_step(struct writer *writer, const struct folder *folder, uint32_t node,
                       bool is_line)
{
    struct pooled_string name = name_of(folder, node);
    write_bytes(writer, name.text, name.length);
    write_char(writer, is_line ? ' ' : ';');
    if (is_line)
        write_weight(writer, folder->weights.items[folder->ends[node] - 1],
                     folder->profile->weight_decimals);
}

static int compare_steps(struct fold_walk *walk, const struct fold_step *a,
                         const struct fold_step *b)
{
    if (a->node == b->node)
        return COMPARE(a->kind, b->kind);
    struct pooled_string first = name_of(walk->folder, a->node);
    struct pooled_string second = name_of(walk->folder, b->node);
    int order = memcmp(first.text, second.text, min_u64(first.length, second.length));
    if (order)
        return order;
    const struct fold_step *steps[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        walk->texts[i].size = 0;
        write_step(&walk->texts[i], walk->folder, steps[i]->node, steps[i]->kind == STEP_LINE);
    }
    return strcmp(writer_text(&walk->texts[0]), writer_text(&walk->texts[1]));
}

/* The steps come in the order of their names, so only those move whose name begins another's. */
static void add_step(struct fold_walk *walk, size_t first, struct fold_step step)
{
    VECTOR_PUSH(&walk->steps, step);
    struct fold_step *steps = walk->steps.items;
    size_t at = walk->steps.count - 1;
    for (; at > first && compare_steps(walk, &steps[at - 1], &step) > 0; at--)
        steps[at] = steps[at - 1];
    steps[at] = step;
}

/* Adds the steps of a node's callees. The node's own name is in the prefix already. */
static void add_steps(struct fold_walk *walk, uint32_t caller)
{
    const struct name_node *nodes = walk->folder->tree.nodes;
    size_t first = walk->steps.count;
    for (uint32_t node = nodes[caller].first_callee; node; node = nodes[node].next_sibling) {
        struct fold_step step = {.prefix_size = walk->prefix.size, .node = node, .kind = STEP_LINE};
        if (walk->folder->ends[node])
            add_step(walk, first, step);
        step.kind = STEP_BLOCK;
        if (nodes[node].first_callee)
            add_step(walk, first, step);
    }
    for (size_t end = walk->steps.count; first + 1 < end; first++, end--) {
        struct fold_step step = walk->steps.items[first];
        walk->steps.items[first] = walk->steps.items[end - 1];
        walk->steps.items[end - 1] = step;
    }
}

/* One thread's share of the work. */
struct fold_run {
    size_t number;
    step_list steps; /* The next is first. */
    struct fold_walk walk;
    struct writer text;
};

static bool take_run(struct folder *folder, struct fold_run *run)
{
    SCOPED_LOCK(&folder->lock);
    struct fold_walk *top = &folder->top;
    if (!top->steps.count || folder->has_failed)
        return false;
    critical_path_restart(folder->top_path);
    run->number = folder->runs_taken++;
    run->steps.count = run->walk.prefix.size = 0;
    write_bytes(&run->walk.prefix, top->prefix.data, VECTOR_LAST(&top->steps).prefix_size);
    for (size_t size = 0; size < RUN_SIZE && top->steps.count;) {
        struct fold_step step = top->steps.items[--top->steps.count];
        if (step.kind == STEP_BLOCK && folder->tree.nodes[step.node].size > RUN_SIZE) {
            step.kind = STEP_CALLER;
            top->prefix.size = step.prefix_size;
            write_step(&top->prefix, folder, step.node, false);
            add_steps(top, step.node);
        }
        size += step.kind == STEP_BLOCK ? folder->tree.nodes[step.node].size : 1;
        VECTOR_PUSH(&run->steps, step);
    }
    folder->top_path = critical_path_now();
    return true;
}

static void write_in_turn(struct folder *folder, struct fold_run *run, bool ends_run)
{
    pthread_mutex_lock(&folder->lock);
    while (folder->runs_written != run->number)
        pthread_cond_wait(&folder->turn_ended, &folder->lock);
    critical_path_join(folder->out_path);
    pthread_mutex_unlock(&folder->lock);
    write_block(folder->out, written_bytes(&run->text));
    run->text.size = 0;
    SCOPED_LOCK(&folder->lock);
    folder->out_path = critical_path_now();
    folder->has_failed = folder->out->failure;
    folder->runs_written += ends_run;
    pthread_cond_broadcast(&folder->turn_ended);
}

static void spell_out(struct folder *folder, struct fold_run *run, struct fold_step first)
{
    const struct name_node *nodes = folder->tree.nodes;
    struct fold_walk *walk = &run->walk;
    VECTOR_PUSH(&walk->steps, first);
    while (walk->steps.count) {
        struct fold_step step = walk->steps.items[--walk->steps.count];
        walk->prefix.size = step.prefix_size;
        if (step.kind == STEP_LINE) {
            write_bytes(&run->text, walk->prefix.data, walk->prefix.size);
            write_step(&run->text, folder, step.node, true);
            write_char(&run->text, '\n');
            if (run->text.size > MAX_HELD_BYTES)
                write_in_turn(folder, run, false);
            continue;
        }
        uint32_t node = step.node;
        write_step(&walk->prefix, folder, node, false);
        if (step.kind == STEP_CALLER)
            continue;
        /* Most nodes have no sibling and no line of their own, and so need no steps. */
        for (uint32_t callee;
             !nodes[callee = nodes[node].first_callee].next_sibling && !folder->ends[callee];
             node = callee)
            write_step(&walk->prefix, folder, callee, false);
        add_steps(walk, node);
    }
}

static void write_runs(void *context, size_t thread)
{
    (void)thread;
    struct folder *folder = context;
    struct fold_run run = {.walk.folder = folder};
    while (take_run(folder, &run)) {
        VECTOR_EACH (step, &run.steps)
            spell_out(folder, &run, *step);
        write_in_turn(folder, &run, true);
    }
    VECTOR_FREE(&run.steps);
    walk_free(&run.walk);
    writer_free(&run.text);
}

void write_folded(struct writer *writer, const struct view *view)
{
    struct folder folder = {.profile = view->profile,
                            .out = writer,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .turn_ended = PTHREAD_COND_INITIALIZER,
                            .top.folder = &folder};
    name_tree_build(&folder.tree, view, ESCAPE_FOLDED, NULL, &folder.names);
    sum_weights(&folder, view->threads);
    add_steps(&folder.top, 0);
    folder.top_path = critical_path_now();
    size_t threads = min_u64(max_u64(view->threads, 1), folder.tree.nodes[0].size / RUN_SIZE + 1);
    parallel_for(threads, threads, write_runs, &folder);
    walk_free(&folder.top);
    VECTOR_FREE(&folder.weights);
    free(folder.ends);
    name_tree_free(&folder.tree);
    string_pool_free(&folder.names);
}
