#include "render/name_tree.h"

#include "base/parallel.h"
#include "render/order.h"

enum {
    /* Subtrees up to this size are merged by any thread. One thread does the levels above them. */
    SMALL_SUBTREE = 4096,
    SUBTREES_PER_TASK = 128, /* Most are far smaller than that limit. */
};

/* Which root frames a stack of the profile lies under: their innermost node plus one, or these. */
#define UNDER_NONE 0
#define UNDER_SEVERAL UINT32_MAX

/* A subtree of the profile that lies under one root, or an entry, that must be hung on that root's
 * copy of a shared stack. */
struct graft {
    stack_id shared;
    uint32_t subtree, entry; /* The entry counts if there is no subtree. */
};

struct tree_builder {
    struct name_tree *tree;
    const struct profile *profile;
    struct map label_frames; /* From a label's kind and name to its frame plus one. */
    uint32_t *under;         /* By stack of the profile. */
    VECTOR(struct graft) grafts;
    VECTOR(uint32_t) graft_roots; /* For each graft; then the copy that it is hung on. */
};

static uint32_t add_label(struct tree_builder *builder, uint32_t caller, struct named_frame label)
{
    struct name_tree *tree = builder->tree;
    union map_value *frame =
        map_insert(&builder->label_frames, (uint64_t)label.root << 32 | label.name);
    if (!frame->number) {
        VECTOR_PUSH(&tree->labels, label);
        frame->number = builder->profile->locations.count + tree->labels.count;
    }
    return stack_tree_push(&tree->added, caller, frame->number - 1);
}

static void add_root_frames(struct tree_builder *builder)
{
    static const struct location label = {.object = NO_ID, .kind = FRAME_LABEL};
    struct name_tree *tree = builder->tree;
    CLEANUP(map_free) struct map known = {0};
    for (size_t id = 0; id < builder->profile->entries.count; id++) {
        const struct profile_entry *entry = &builder->profile->entries.items[id];
        size_t count = known.count;
        union map_value *node = map_insert(&known, (uint64_t)entry->event << 32 | entry->thread);
        for (enum root_frame root = 0; root < ROOT_FRAME_COUNT && known.count > count; root++) {
            string_id name = cached_root_name(&tree->cache, entry, root);
            if (name)
                node->number =
                    add_label(builder, node->number,
                              (struct named_frame){.name = name, .root = root, .location = &label});
        }
        tree->entry_roots[id] = node->number;
    }
}

static void mark_under(uint32_t *mark, uint32_t under)
{
    *mark = *mark == UNDER_NONE || *mark == under ? under : UNDER_SEVERAL;
}

static void add_graft(struct tree_builder *builder, struct graft graft, uint32_t root)
{
    VECTOR_PUSH(&builder->grafts, graft);
    VECTOR_PUSH(&builder->graft_roots, root);
}

/* Also names every frame that is used, so that the threads need only read the cache. */
static void find_grafts(struct tree_builder *builder)
{
    const struct profile *profile = builder->profile;
    struct name_tree *tree = builder->tree;
    uint32_t *under = builder->under;
    under[EMPTY_STACK] = UNDER_SEVERAL;
    for (size_t entry = 0; entry < profile->entries.count; entry++)
        mark_under(&under[profile->entries.items[entry].stack], tree->entry_roots[entry] + 1);
    for (stack_id stack = stack_tree_size(&profile->stacks) - 1; stack; stack--)
        if (under[stack] != UNDER_NONE)
            mark_under(&under[stack_tree_node(&profile->stacks, stack).caller], under[stack]);
    for (stack_id stack = 1; stack < stack_tree_size(&profile->stacks); stack++) {
        if (under[stack] == UNDER_NONE)
            continue;
        struct stack_node node = stack_tree_node(&profile->stacks, stack);
        cached_frame_name(&tree->cache, node.frame);
        if (under[node.caller] == UNDER_SEVERAL && under[stack] != UNDER_SEVERAL)
            add_graft(builder, (struct graft){.shared = node.caller, .subtree = stack},
                      under[stack] - 1);
    }
    for (size_t entry = 0; entry < profile->entries.count; entry++) {
        stack_id stack = profile->entries.items[entry].stack;
        if (under[stack] == UNDER_SEVERAL)
            add_graft(builder, (struct graft){.shared = stack, .entry = entry},
                      tree->entry_roots[entry]);
    }
}

static stack_id copy_frame(void *added, stack_id caller, uint32_t location)
{
    return stack_tree_push_new(added, caller, location);
}

static void copy_shared_stacks(struct tree_builder *builder)
{
    static const struct location unknown = {.object = NO_ID, .kind = FRAME_UNKNOWN};
    struct name_tree *tree = builder->tree;
    AUTO_FREE uint32_t *order = order_by_key(builder->graft_roots.items, builder->grafts.count,
                                             stack_tree_size(&tree->added));
    CLEANUP(stack_copier_free)
    struct stack_copier copier = stack_copier_create(&builder->profile->stacks);
    for (size_t i = 0; i < builder->grafts.count; i++) {
        const struct graft *graft = &builder->grafts.items[order[i]];
        uint32_t *node = &builder->graft_roots.items[order[i]];
        *node = stack_copy(&copier, *node, graft->shared, copy_frame, &tree->added);
        if (!*node && !graft->subtree)
            *node = add_label(
                builder, 0,
                (struct named_frame){.name = string_pool_add_text(tree->cache.names, NAME_UNKNOWN),
                                     .root = ROOT_FRAME_COUNT,
                                     .location = &unknown});
    }
}

static void link_to(struct name_node *nodes, uint32_t node, uint32_t caller)
{
    nodes[node].next_sibling = nodes[caller].first_callee;
    nodes[caller].first_callee = node;
    nodes[caller].size += ++nodes[node].size;
}

static void link_nodes(struct tree_builder *builder)
{
    const struct profile *profile = builder->profile;
    struct name_tree *tree = builder->tree;
    size_t added = stack_tree_size(&tree->added);
    tree->count = added + stack_tree_size(&profile->stacks);
    if (tree->count + profile->entries.count >= UINT32_MAX)
        mem_exhausted();
    struct name_node *nodes = tree->nodes = NEW_ARRAY(struct name_node, tree->count);
    for (size_t entry = 0; entry < profile->entries.count; entry++)
        tree->entry_nodes[entry] = added + profile->entries.items[entry].stack;
    for (size_t i = 0; i < builder->grafts.count; i++)
        if (!builder->grafts.items[i].subtree)
            tree->entry_nodes[builder->grafts.items[i].entry] = builder->graft_roots.items[i];
    for (size_t entry = 0; entry < profile->entries.count; entry++)
        nodes[tree->entry_nodes[entry]].size++;

    for (stack_id stack = stack_tree_size(&profile->stacks) - 1; stack; stack--) {
        stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
        if (builder->under[stack] != UNDER_NONE && builder->under[caller] != UNDER_SEVERAL)
            link_to(nodes, added + stack, added + caller);
    }
    for (size_t i = 0; i < builder->grafts.count; i++)
        if (builder->grafts.items[i].subtree)
            link_to(nodes, added + builder->grafts.items[i].subtree, builder->graft_roots.items[i]);
    for (uint32_t node = added - 1; node; node--)
        link_to(nodes, node, stack_tree_node(&tree->added, node).caller);
    nodes[0].size++;
}

struct sibling {
    const char *name; /* Pooled, so equal names are one pointer. */
    uint32_t node;
};

typedef VECTOR(struct sibling) sibling_list;
typedef VECTOR(uint32_t) node_list;

static int compare_siblings(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;
    return a->name == b->name ? COMPARE(a->node, b->node) : strcmp(a->name, b->name);
}

static void merge_into(struct name_node *nodes, uint32_t node, uint32_t kept)
{
    for (uint32_t callee = nodes[node].first_callee, next; callee; callee = next) {
        next = nodes[callee].next_sibling;
        nodes[callee].next_sibling = nodes[kept].first_callee;
        nodes[kept].first_callee = callee;
    }
    nodes[kept].size += nodes[node].size;
    nodes[node] = (struct name_node){.next_sibling = kept};
}

/* Of callees with one name, the lowest id is kept, so that callers still come before callees. */
static void merge_callees(struct name_tree *tree, uint32_t caller, sibling_list *scratch)
{
    struct name_node *nodes = tree->nodes;
    scratch->count = 0;
    for (uint32_t node = nodes[caller].first_callee; node; node = nodes[node].next_sibling)
        VECTOR_PUSH(
            scratch,
            (struct sibling){
                .name = string_pool_get(tree->cache.names, name_tree_frame(tree, node).name).text,
                .node = node});
    VECTOR_SORT(scratch, compare_siblings);
    uint32_t *link = &nodes[caller].first_callee;
    struct sibling kept = {0};
    VECTOR_EACH (sibling, scratch) {
        if (sibling->name == kept.name) {
            merge_into(nodes, sibling->node, kept.node);
            continue;
        }
        kept = *sibling;
        *link = kept.node;
        link = &nodes[kept.node].next_sibling;
    }
    *link = 0;
}

/* Merges all under the pending nodes. With `small`, small subtrees are only listed there. */
static void merge_subtrees(struct name_tree *tree, node_list *pending, node_list *small)
{
    const struct name_node *nodes = tree->nodes;
    AUTO_VECTOR sibling_list scratch = {0};
    while (pending->count) {
        uint32_t node = pending->items[--pending->count];
        while (nodes[node].first_callee && !nodes[nodes[node].first_callee].next_sibling)
            node = nodes[node].first_callee;
        if (!nodes[node].first_callee)
            continue;
        merge_callees(tree, node, &scratch);
        for (node = nodes[node].first_callee; node; node = nodes[node].next_sibling) {
            node_list *list = small && nodes[node].size <= SMALL_SUBTREE ? small : pending;
            if (nodes[node].first_callee)
                VECTOR_PUSH(list, node);
        }
    }
}

struct small_subtrees {
    struct name_tree *tree;
    node_list roots;
};

static void merge_small_subtrees(void *context, size_t task)
{
    const struct small_subtrees *small = context;
    size_t first = task * SUBTREES_PER_TASK;
    AUTO_VECTOR node_list pending = {0};
    VECTOR_APPEND(&pending, small->roots.items + first,
                  min_u64(SUBTREES_PER_TASK, small->roots.count - first));
    merge_subtrees(small->tree, &pending, NULL);
}

static void merge_tree(struct name_tree *tree, const struct view *view)
{
    AUTO_VECTOR node_list pending = {0};
    VECTOR_PUSH(&pending, 0);
    struct small_subtrees small = {.tree = tree};
    merge_subtrees(tree, &pending, &small.roots);
    parallel_for(view->threads, (small.roots.count + SUBTREES_PER_TASK - 1) / SUBTREES_PER_TASK,
                 merge_small_subtrees, &small);
    VECTOR_FREE(&small.roots);
    for (size_t entry = 0; entry < view->profile->entries.count; entry++) {
        uint32_t *ends[] = {&tree->entry_roots[entry], &tree->entry_nodes[entry]};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            if (!tree->nodes[*ends[i]].size)
                *ends[i] = tree->nodes[*ends[i]].next_sibling;
    }
}

void name_tree_build(struct name_tree *tree, const struct view *view, enum name_escaping escaping,
                     struct string_pool *names)
{
    const struct profile *profile = view->profile;
    *tree = (struct name_tree){
        .entry_roots = NEW_ARRAY(uint32_t, profile->entries.count),
        .entry_nodes = NEW_ARRAY(uint32_t, profile->entries.count),
        .cache = name_cache_create(view, escaping, names),
    };
    struct tree_builder builder = {
        .tree = tree,
        .profile = profile,
        .under = NEW_ARRAY(uint32_t, stack_tree_size(&profile->stacks)),
    };
    add_root_frames(&builder);
    find_grafts(&builder);
    copy_shared_stacks(&builder);
    link_nodes(&builder);
    map_free(&builder.label_frames);
    free(builder.under);
    VECTOR_FREE(&builder.grafts);
    VECTOR_FREE(&builder.graft_roots);
    merge_tree(tree, view);
}

void name_tree_free(struct name_tree *tree)
{
    free(tree->nodes);
    free(tree->entry_roots);
    free(tree->entry_nodes);
    name_cache_free(&tree->cache);
    stack_tree_free(&tree->added);
    VECTOR_FREE(&tree->labels);
}
