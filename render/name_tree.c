#include "render/name_tree.h"

#include <math.h>

#include "base/parallel.h"
#include "render/name_merge.h"
#include "render/order.h"

enum {
    /* What all shares add up to in a node's size. The rest is for the nodes and entries. */
    WHOLE_SIZE = 1 << (NODE_SIZE_BITS - 1),
    ENTRIES_PER_TASK = 4096,
};

/* Which root frames a stack of the profile lies under: their innermost node plus one, or these.
 * Until a node is linked to its caller, this stands in the place of its next sibling. */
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
    const struct pruning *pruning;
    uint32_t *entry_roots; /* By entry: its innermost root frame among the added nodes, or 0. */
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
    struct name_tree *tree = builder->tree;
    CLEANUP(map_free) struct map known = {0};
    for (size_t id = 0; id < builder->profile->entries.count; id++) {
        const struct profile_entry *entry = &builder->profile->entries.items[id];
        if (id && entry->event == entry[-1].event && entry->thread == entry[-1].thread) {
            builder->entry_roots[id] = builder->entry_roots[id - 1];
            continue;
        }
        size_t count = known.count;
        union map_value *node = map_insert(&known, (uint64_t)entry->event << 32 | entry->thread);
        for (enum root_frame root = 0; root < ROOT_FRAME_COUNT && known.count > count; root++) {
            string_id name = cached_root_name(&tree->cache, entry, root);
            if (name)
                node->number =
                    add_label(builder, node->number,
                              (struct named_frame){.name = name, .root = root, .location = NO_ID});
        }
        builder->entry_roots[id] = node->number;
    }
}

static void add_graft(struct tree_builder *builder, struct graft graft, uint32_t root)
{
    VECTOR_PUSH(&builder->grafts, graft);
    VECTOR_PUSH(&builder->graft_roots, root);
}

static uint32_t size_of_entry(const struct tree_builder *builder, size_t entry)
{
    return 1 + (builder->pruning ? (uint32_t)(builder->pruning->shares[entry] * WHOLE_SIZE) : 0);
}

static inline void link_to(struct name_node *nodes, uint32_t node, uint32_t caller)
{
    nodes[node].next_sibling = nodes[caller].first_callee;
    nodes[caller].first_callee = node;
    nodes[caller].size += nodes[node].size;
}

static void add_entries(struct tree_builder *builder)
{
    const struct profile *profile = builder->profile;
    struct name_tree *tree = builder->tree;
    for (size_t entry = 0; entry < profile->entries.count; entry++) {
        struct name_node *node =
            &tree->nodes[tree->entry_nodes[entry] = profile->entries.items[entry].stack];
        uint32_t under = builder->entry_roots[entry] + 1;
        node->next_sibling =
            node->next_sibling == UNDER_NONE || node->next_sibling == under ? under : UNDER_SEVERAL;
        node->size += size_of_entry(builder, entry);
    }
    tree->nodes[EMPTY_STACK].next_sibling = UNDER_SEVERAL;
}

/* The callees that a stack has so far all lie under one root, and are grafted onto that. */
static void share_stack(struct tree_builder *builder, stack_id stack)
{
    struct name_node *nodes = builder->tree->nodes;
    for (uint32_t node = nodes[stack].first_callee; node; node = nodes[node].next_sibling)
        add_graft(builder, (struct graft){.shared = stack, .subtree = node},
                  nodes[stack].next_sibling - 1);
    nodes[stack] = (struct name_node){.next_sibling = UNDER_SEVERAL};
}

/* Links each stack to its caller, unless that lies under several roots. */
static void link_stacks(struct tree_builder *builder)
{
    const struct profile *profile = builder->profile;
    struct name_node *nodes = builder->tree->nodes;
    for (stack_id stack = stack_tree_size(&profile->stacks) - 1; stack; stack--) {
        uint32_t under = nodes[stack].next_sibling;
        if (under == UNDER_NONE)
            continue;
        stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
        nodes[stack].size++;
        if (nodes[caller].next_sibling == UNDER_NONE)
            nodes[caller].next_sibling = under;
        if (LIKELY(nodes[caller].next_sibling == under && under != UNDER_SEVERAL)) {
            link_to(nodes, stack, caller);
            continue;
        }
        share_stack(builder, caller);
        if (under != UNDER_SEVERAL)
            add_graft(builder, (struct graft){.shared = caller, .subtree = stack}, under - 1);
    }
    for (size_t entry = 0; entry < profile->entries.count; entry++) {
        stack_id stack = profile->entries.items[entry].stack;
        if (nodes[stack].next_sibling == UNDER_SEVERAL)
            add_graft(builder, (struct graft){.shared = stack, .entry = entry},
                      builder->entry_roots[entry]);
    }
}

/* Afterwards, threads need only read the cache. */
static void name_frames(struct tree_builder *builder)
{
    for (size_t location = 0; location < builder->profile->locations.count; location++)
        cached_frame_name(&builder->tree->cache, location);
}

static void link_or_name(void *builder, size_t names)
{
    if (names) {
        name_frames(builder);
    } else {
        add_entries(builder);
        link_stacks(builder);
    }
}

static stack_id copy_frame(void *added, stack_id caller, uint32_t location)
{
    return stack_tree_push_new(added, caller, location);
}

static void copy_shared_stacks(struct tree_builder *builder)
{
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
                                     .location = NO_ID});
    }
}

static void check_size(const struct name_tree *tree, const struct profile *profile)
{
    if (tree->count + profile->entries.count >= WHOLE_SIZE)
        mem_exhausted();
}

static uint32_t added_node(const struct name_tree *tree, stack_id added)
{
    return added ? name_tree_node_of_rank(tree, added) : 0;
}

static void link_added_nodes(struct tree_builder *builder)
{
    struct name_tree *tree = builder->tree;
    size_t added = tree->added.nodes.count;
    tree->count += added;
    check_size(tree, builder->profile);
    struct name_node *nodes = tree->nodes = mem_resize(tree->nodes, tree->count, sizeof *nodes);
    memset(nodes + tree->first_added, 0, added * sizeof *nodes);
    nodes[0] = (struct name_node){.size = 1};
    for (size_t i = 0; i < builder->grafts.count; i++) {
        const struct graft *graft = &builder->grafts.items[i];
        uint32_t copy = added_node(tree, builder->graft_roots.items[i]);
        if (graft->subtree) {
            link_to(nodes, graft->subtree, copy);
        } else {
            tree->entry_nodes[graft->entry] = copy;
            nodes[copy].size += size_of_entry(builder, graft->entry);
        }
    }
    for (stack_id id = added; id; id--) {
        nodes[added_node(tree, id)].size++;
        link_to(nodes, added_node(tree, id),
                added_node(tree, stack_tree_node(&tree->added, id).caller));
    }
}

/* The node of the tree that stands for one: itself, its namesake, or a caller that was pruned. */
static uint32_t node_in_tree(const struct name_tree *tree, uint32_t node)
{
    return tree->nodes[node].state == NODE_KEPT ? node : tree->nodes[node].next_sibling;
}

static void point_to_pruned_callers(struct name_tree *tree, const struct stack_tree *stacks)
{
    for (stack_id id = 1; id < tree->first_added; id++)
        if (tree->nodes[id].state == NODE_UNUSED)
            tree->nodes[id].next_sibling = node_in_tree(tree, stack_tree_node(stacks, id).caller);
}

static void place_entries(void *context, size_t first, size_t end)
{
    struct name_tree *tree = context;
    for (size_t entry = first; entry < end; entry++)
        tree->entry_nodes[entry] = node_in_tree(tree, tree->entry_nodes[entry]);
}

void name_tree_build(struct name_tree *tree, const struct view *view, enum name_escaping escaping,
                     const struct pruning *pruning, struct string_pool *names)
{
    const struct profile *profile = view->profile;
    size_t stacks = stack_tree_size(&profile->stacks);
    *tree = (struct name_tree){
        .nodes = NEW_ARRAY_IN_PARALLEL(struct name_node, stacks, view->threads),
        .count = stacks,
        .first_added = stacks,
        .entry_nodes = NEW_ARRAY(uint32_t, profile->entries.count),
        .cache = name_cache_create(view, escaping, names),
    };
    check_size(tree, profile);
    struct tree_builder builder = {.tree = tree,
                                   .profile = profile,
                                   .pruning = pruning,
                                   .entry_roots = NEW_ARRAY(uint32_t, profile->entries.count)};
    add_root_frames(&builder);
    parallel_for(profile->entries.count > ENTRIES_PER_TASK ? view->threads : 1, 2, link_or_name,
                 &builder);
    copy_shared_stacks(&builder);
    link_added_nodes(&builder);
    free(builder.entry_roots);
    map_free(&builder.label_frames);
    VECTOR_FREE(&builder.grafts);
    VECTOR_FREE(&builder.graft_roots);
    name_tree_merge(tree, pruning ? (uint32_t)(fmin(pruning->least_share, 1) * WHOLE_SIZE) : 0,
                    view->threads);
    if (pruning)
        point_to_pruned_callers(tree, &profile->stacks);
    parallel_for_ranges(view->threads, profile->entries.count, ENTRIES_PER_TASK, place_entries,
                        tree);
}

void name_tree_free(struct name_tree *tree)
{
    free(tree->nodes);
    free(tree->entry_nodes);
    name_cache_free(&tree->cache);
    stack_tree_free(&tree->added);
    VECTOR_FREE(&tree->labels);
}
