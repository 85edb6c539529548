/* This is serial work at the end of every run, so it does without the call tree and its hashing.
 * The stacks are copied into a tree of names in which siblings may be equal, and those are merged
 * as the walk comes to them.
 *
 * The order of whole lines is not that of the tree: "a 1" comes before "a.b 1", and "a;c 1" after
 * it. So each name gives two steps, its own line ("a 1") and the block of lines below it ("a;"),
 * and the steps of siblings are sorted by that text. Names hold no ';', so no line of another step
 * can fall inside a block. */
#include "render/folded.h"

#include "base/text.h"
#include "render/order.h"
#include "render/speller.h"

/* In place of a name: an entry's stack ends at the parent, and first_child is the entry. */
#define STACK_END NO_ID

/* Node 0 is the root, so 0 also ends a list. */
struct node {
    string_id name;
    uint32_t first_child, next_sibling;
};

struct step {
    uint64_t weight;    /* Of a line. */
    size_t prefix_size; /* Of the callers' text. */
    string_id name;
    uint32_t block; /* The first of the nodes below, or 0 for a line. */
};

/* The steps of one name among siblings, as their index plus one. */
struct steps_of_name {
    uint32_t line, block;
};

struct folder {
    const struct profile *profile;
    struct string_pool names;
    struct speller speller;
    VECTOR(struct node) nodes;
    VECTOR(struct step) steps; /* The next is last. */
    struct steps_of_name *steps_of_name;
    struct writer prefix;
    struct writer texts[2]; /* For comparing. */
};

static void folder_free(struct folder *folder)
{
    string_pool_free(&folder->names);
    speller_free(&folder->speller);
    VECTOR_FREE(&folder->nodes);
    VECTOR_FREE(&folder->steps);
    free(folder->steps_of_name);
    writer_free(&folder->prefix);
    writer_free(&folder->texts[0]);
    writer_free(&folder->texts[1]);
}

/* By entry, its root frames as a stack of names in `roots`. */
static stack_id *find_roots(struct folder *folder, struct stack_tree *roots)
{
    const struct profile *profile = folder->profile;
    stack_id *entry_roots = NEW_ARRAY(stack_id, profile->entries.count);
    CLEANUP(map_free) struct map known = {0};
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        size_t count = known.count;
        union map_value *labels = map_insert(&known, (uint64_t)entry->event << 32 | entry->thread);
        for (enum root_frame root = 0; root < ROOT_FRAME_COUNT && known.count > count; root++) {
            string_id name = spell_root(&folder->speller, entry, root);
            if (name)
                labels->number = stack_tree_push(roots, labels->number, name);
        }
        entry_roots[id] = labels->number;
    }
    return entry_roots;
}

static uint32_t add_node(struct folder *folder, string_id name, uint32_t first_child)
{
    VECTOR_PUSH(&folder->nodes, (struct node){name, first_child});
    return folder->nodes.count - 1;
}

static void adopt(struct node *nodes, uint32_t *first_child, uint32_t child)
{
    nodes[child].next_sibling = *first_child;
    *first_child = child;
}

/* Adds nodes from the entry's leaf outwards, until one is there. Those from `root` on are under
 * that root, so what stack_nodes says of them holds. */
static void add_entry(struct folder *folder, uint32_t entry, uint32_t root, uint32_t *stack_nodes)
{
    const struct profile *profile = folder->profile;
    stack_id stack = profile->entries.items[entry].stack;
    uint32_t node = add_node(folder, STACK_END, entry);
    if (!stack && !root)
        node = add_node(folder, string_pool_add_text(&folder->names, NAME_UNKNOWN), node);
    while (stack && stack_nodes[stack] <= root) {
        struct stack_node frame = stack_tree_node(&profile->stacks, stack);
        node = add_node(folder, spell_location(&folder->speller, frame.frame), node);
        stack_nodes[stack] = node;
        stack = frame.caller;
    }
    struct node *nodes = folder->nodes.items;
    adopt(nodes, &nodes[stack ? stack_nodes[stack] : root].first_child, node);
}

/* Returns the innermost. */
static uint32_t add_root_frames(struct folder *folder, const struct stack_tree *roots,
                                stack_id labels)
{
    uint32_t innermost = folder->nodes.count, node = 0;
    for (; labels; labels = stack_tree_node(roots, labels).caller)
        node = add_node(folder, stack_tree_node(roots, labels).frame, node);
    adopt(folder->nodes.items, &folder->nodes.items[0].first_child, node);
    return innermost;
}

static void copy_stacks(struct folder *folder)
{
    const struct profile *profile = folder->profile;
    CLEANUP(stack_tree_free) struct stack_tree roots = {0};
    AUTO_FREE stack_id *entry_roots = find_roots(folder, &roots);
    AUTO_FREE uint32_t *order =
        order_by_key(entry_roots, profile->entries.count, stack_tree_size(&roots));
    AUTO_FREE uint32_t *stack_nodes = NEW_ARRAY(uint32_t, stack_tree_size(&profile->stacks));
    /* Room for stacks that are under two roots: what is not used costs nothing, and growing does.
     */
    VECTOR_RESERVE(&folder->nodes, 2 * stack_tree_size(&profile->stacks) + profile->entries.count);
    uint32_t root = add_node(folder, 0, 0);
    stack_id labels = EMPTY_STACK;
    for (size_t i = 0; i < profile->entries.count; i++) {
        if (entry_roots[order[i]] != labels) {
            labels = entry_roots[order[i]];
            root = add_root_frames(folder, &roots, labels);
        }
        add_entry(folder, order[i], root, stack_nodes);
    }
}

static void write_name(struct writer *writer, const struct folder *folder, string_id id, char end)
{
    struct pooled_string name = string_pool_get(&folder->names, id);
    write_bytes(writer, name.text, name.length);
    write_char(writer, end);
}

static void write_step(struct writer *writer, const struct folder *folder, const struct step *step)
{
    write_name(writer, folder, step->name, step->block ? ';' : ' ');
    if (!step->block)
        write_weight(writer, step->weight, folder->profile->weight_decimals);
}

static int compare_steps_backwards(const void *a, const void *b, void *context)
{
    struct folder *folder = context;
    const struct step *steps[] = {b, a};
    if (steps[0]->name == steps[1]->name)
        return COMPARE(steps[0]->block, steps[1]->block);
    struct pooled_string first = string_pool_get(&folder->names, steps[0]->name);
    struct pooled_string second = string_pool_get(&folder->names, steps[1]->name);
    int order = memcmp(first.text, second.text, min_u64(first.length, second.length));
    if (order)
        return order;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        folder->texts[i].size = 0;
        write_step(&folder->texts[i], folder, steps[i]);
    }
    return strcmp(writer_text(&folder->texts[0]), writer_text(&folder->texts[1]));
}

static struct step *step_at(struct folder *folder, uint32_t *place, string_id name)
{
    if (!*place) {
        VECTOR_PUSH(&folder->steps, (struct step){0, folder->prefix.size, name});
        *place = folder->steps.count;
    }
    return &folder->steps.items[*place - 1];
}

/* Gives the node's children to the steps of its name. */
static void merge_node(struct folder *folder, const struct node *node)
{
    struct node *nodes = folder->nodes.items;
    struct steps_of_name *steps = &folder->steps_of_name[node->name];
    for (uint32_t child = node->first_child, next; child; child = next) {
        next = nodes[child].next_sibling;
        if (nodes[child].name == STACK_END) {
            struct step *line = step_at(folder, &steps->line, node->name);
            uint64_t weight = folder->profile->entries.items[nodes[child].first_child].weight;
            line->weight = add_saturating(line->weight, weight);
        } else {
            adopt(nodes, &step_at(folder, &steps->block, node->name)->block, child);
        }
    }
}

/* Most nodes are alone, and have one child. */
static bool only_leads_on(const struct node *nodes, uint32_t id)
{
    const struct node *child = &nodes[nodes[id].first_child];
    return !nodes[id].next_sibling && !child->next_sibling && child->name != STACK_END;
}

static void enter_block(struct folder *folder, uint32_t block)
{
    const struct node *nodes = folder->nodes.items;
    for (; block && only_leads_on(nodes, block); block = nodes[block].first_child)
        write_name(&folder->prefix, folder, nodes[block].name, ';');
    size_t first = folder->steps.count;
    for (; block; block = nodes[block].next_sibling)
        merge_node(folder, &nodes[block]);
    for (size_t i = first; i < folder->steps.count; i++)
        folder->steps_of_name[folder->steps.items[i].name] = (struct steps_of_name){0};
    if (folder->steps.count > first + 1)
        qsort_r(folder->steps.items + first, folder->steps.count - first, sizeof(struct step),
                compare_steps_backwards, folder);
}

void write_folded(struct writer *writer, const struct view *view)
{
    CLEANUP(folder_free) struct folder folder = {.profile = view->profile};
    folder.speller = speller_start(view, SPELLING_FOLDED, &folder.names);
    copy_stacks(&folder);
    folder.steps_of_name = NEW_ARRAY(struct steps_of_name, string_pool_size(&folder.names));
    enter_block(&folder, folder.nodes.items[0].first_child);
    while (folder.steps.count && !writer->failure) {
        struct step step = folder.steps.items[--folder.steps.count];
        folder.prefix.size = step.prefix_size;
        if (step.block) {
            write_step(&folder.prefix, &folder, &step);
            enter_block(&folder, step.block);
        } else {
            write_bytes(writer, folder.prefix.data, folder.prefix.size);
            write_step(writer, &folder, &step);
            write_char(writer, '\n');
        }
    }
}
