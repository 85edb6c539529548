#include "render/name_merge.h"

#include "base/sorted.h"
#include "base/tasks.h"

enum {
    TASKS = 64, /* With more, the top of the tree that one thread merges would be larger. */
    MIN_TASK_SIZE = 4096,
};

struct tree_merge {
    struct name_tree *tree;
    uint32_t least_size;
    unsigned threads;
    struct task_group tasks;
};

/* Siblings of one name, whose callees are still to be merged. */
struct namesakes {
    uint32_t kept;
    uint32_t others; /* The first of a list. */
};

struct merge_task {
    struct tree_merge *merge;
    VECTOR(struct namesakes) pending;
    VECTOR(uint64_t) callees; /* Each is a name and a rank. */
    VECTOR(struct sibling) siblings;
};

struct sibling {
    const char *name;
    struct namesakes nodes;
};

static void list_callees(struct merge_task *task, uint32_t caller)
{
    struct name_tree *tree = task->merge->tree;
    for (uint32_t node = tree->nodes[caller].first_callee; node;
         node = tree->nodes[node].next_sibling)
        VECTOR_PUSH(&task->callees,
                    (uint64_t)name_tree_frame(tree, node).name << 32 | name_tree_rank(tree, node));
}

/* Of callees with one name the lowest rank is kept, so that callers still come before callees. */
static void group_by_name(struct merge_task *task)
{
    struct name_tree *tree = task->merge->tree;
    sort_by_address(task->callees.items, task->callees.count, sizeof *task->callees.items);
    task->siblings.count = 0;
    VECTOR_EACH (key, &task->callees) {
        uint32_t node = name_tree_node_of_rank(tree, *key);
        if (key == task->callees.items || *key >> 32 != key[-1] >> 32) {
            VECTOR_PUSH(
                &task->siblings,
                (struct sibling){.name = string_pool_get(tree->cache.names, *key >> 32).text,
                                 .nodes.kept = node});
            continue;
        }
        struct namesakes *group = &VECTOR_LAST(&task->siblings).nodes;
        tree->nodes[group->kept].size += tree->nodes[node].size;
        tree->nodes[node].next_sibling = group->others;
        group->others = node;
    }
}

static int compare_siblings(const void *a, const void *b)
{
    return strcmp(((const struct sibling *)a)->name, ((const struct sibling *)b)->name);
}

/* Marks the others as merged, and lists the callees of all if they are wanted. */
static void dissolve(struct merge_task *task, struct namesakes group, bool wants_callees)
{
    struct name_node *nodes = task->merge->tree->nodes;
    task->callees.count = 0;
    if (wants_callees)
        list_callees(task, group.kept);
    nodes[group.kept].first_callee = 0;
    for (uint32_t node = group.others, next; node; node = next) {
        next = nodes[node].next_sibling;
        if (wants_callees)
            list_callees(task, node);
        nodes[node] = (struct name_node){.next_sibling = group.kept, .state = NODE_MERGED};
    }
}

static void merge_callees(struct merge_task *task, struct namesakes group)
{
    const struct tree_merge *merge = task->merge;
    struct name_node *nodes = merge->tree->nodes;
    /* Most nodes have one callee and no namesake. */
    for (uint32_t callee; !group.others && (callee = nodes[group.kept].first_callee) &&
                          !nodes[callee].next_sibling && nodes[callee].size >= merge->least_size;
         group.kept = callee)
        nodes[callee].state = NODE_KEPT;
    dissolve(task, group, true);
    group_by_name(task);
    VECTOR_SORT(&task->siblings, compare_siblings);
    uint32_t *link = &nodes[group.kept].first_callee;
    VECTOR_EACH (sibling, &task->siblings) {
        struct name_node *kept = &nodes[sibling->nodes.kept];
        *link = sibling->nodes.kept;
        link = &kept->next_sibling;
        kept->state = NODE_KEPT;
        if (kept->size < merge->least_size && sibling->nodes.kept < merge->tree->first_added) {
            dissolve(task, sibling->nodes, false);
        } else if (kept->first_callee || sibling->nodes.others) {
            VECTOR_PUSH(&task->pending, sibling->nodes);
        }
    }
    *link = 0;
}

static struct merge_task *task_create(struct tree_merge *merge)
{
    struct merge_task *task = NEW(struct merge_task);
    task->merge = merge;
    return task;
}

static void task_destroy(struct merge_task *task)
{
    VECTOR_FREE(&task->pending);
    VECTOR_FREE(&task->callees);
    VECTOR_FREE(&task->siblings);
    free(task);
}

static void merge_subtrees(void *context, size_t unused)
{
    (void)unused;
    struct merge_task *task = context;
    while (task->pending.count)
        merge_callees(task, task->pending.items[--task->pending.count]);
    task_destroy(task);
}

/* Goes down through the large subtrees, and leaves the small ones to other tasks, in bundles. */
static void merge_top(struct tree_merge *merge, uint32_t task_size)
{
    struct merge_task *top = task_create(merge), *bundle = task_create(merge);
    uint64_t bundle_size = 0;
    merge_callees(top, (struct namesakes){0});
    while (top->pending.count) {
        struct namesakes group = top->pending.items[--top->pending.count];
        uint32_t size = merge->tree->nodes[group.kept].size;
        if (size > task_size) {
            merge_callees(top, group);
            continue;
        }
        VECTOR_PUSH(&bundle->pending, group);
        if ((bundle_size += size) >= task_size) {
            task_start(&merge->tasks, merge->threads, merge_subtrees, bundle, 0);
            bundle = task_create(merge);
            bundle_size = 0;
        }
    }
    task_destroy(top);
    merge_subtrees(bundle, 0);
}

void name_tree_merge(struct name_tree *tree, uint32_t least_size, unsigned threads)
{
    struct tree_merge merge = {
        .tree = tree, .least_size = least_size, .threads = threads, .tasks = task_group_nested()};
    tree->nodes[0].state = NODE_KEPT;
    merge_top(&merge, max_u64(MIN_TASK_SIZE, tree->nodes[0].size / TASKS));
    task_group_wait(&merge.tasks);
}
