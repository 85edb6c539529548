/* Folding is serial work at the end of a run, so it avoids the call tree, which hashes each node.
 * The stacks are copied into a tree of names in which siblings may be equal, and equal siblings are
 * merged when the depth-first walk reaches them.
 *
 * The order of whole lines is not that of the tree: "a 1" comes before "a.b 1", and "a;c 1" after
 * it. So each name gives two steps, its own line ("a 1") and the block of lines below it ("a;"),
 * and the steps of siblings are sorted by that text. Names hold no ';', so no line of another step
 * can fall inside a block. */
#include "render/folded.h"

#include "base/text.h"
#include "render/name_cache.h"
#include "render/order.h"

struct step {
    uint64_t weight;    /* Of a line. */
    size_t prefix_size; /* Of the callers' text. */
    string_id name;
    stack_id block; /* The first of the nodes below, or EMPTY_STACK for a line. */
};

/* The steps of one name among siblings, as their index plus one. */
struct steps_of_name {
    uint32_t line, block;
};

struct folder {
    const struct profile *profile;
    struct string_pool names;
    struct name_cache cache;
    struct stack_tree tree; /* Its frames are names. */
    /* By node of that tree. */
    struct stack_links *links;
    uint32_t *ends; /* If stacks end at the node, the index of their weight plus one; else 0. */
    VECTOR(uint64_t) weights;
    VECTOR(struct step) steps; /* The next is last. */
    struct steps_of_name *steps_of_name;
    struct writer prefix;
    struct writer texts[2]; /* For comparing. */
};

static void folder_free(struct folder *folder)
{
    string_pool_free(&folder->names);
    name_cache_free(&folder->cache);
    stack_tree_free(&folder->tree);
    free(folder->links);
    free(folder->ends);
    VECTOR_FREE(&folder->weights);
    VECTOR_FREE(&folder->steps);
    free(folder->steps_of_name);
    writer_free(&folder->prefix);
    writer_free(&folder->texts[0]);
    writer_free(&folder->texts[1]);
}

/* By entry, its root frames as a stack in the folder's tree. */
static stack_id *add_root_frames(struct folder *folder)
{
    const struct profile *profile = folder->profile;
    stack_id *entry_roots = NEW_ARRAY(stack_id, profile->entries.count);
    CLEANUP(map_free) struct map known = {0};
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        size_t count = known.count;
        union map_value *labels = map_insert(&known, (uint64_t)entry->event << 32 | entry->thread);
        for (enum root_frame root = 0; root < ROOT_FRAME_COUNT && known.count > count; root++) {
            string_id name = cached_root_name(&folder->cache, entry, root);
            if (name)
                labels->number = stack_tree_push(&folder->tree, labels->number, name);
        }
        entry_roots[id] = labels->number;
    }
    return entry_roots;
}

static stack_id copy_frame(void *context, stack_id caller, uint32_t location)
{
    struct folder *folder = context;
    return stack_tree_push_new(&folder->tree, caller, cached_frame_name(&folder->cache, location));
}

/* By entry, the node at which it ends. */
static stack_id *copy_stacks(struct folder *folder)
{
    const struct profile *profile = folder->profile;
    AUTO_FREE stack_id *roots = add_root_frames(folder);
    AUTO_FREE uint32_t *order =
        order_by_key(roots, profile->entries.count, stack_tree_size(&folder->tree));
    /* Twice the size leaves room for stacks that are under two roots. Untouched pages are free. */
    stack_tree_reserve(&folder->tree, 2 * stack_tree_size(&profile->stacks));
    CLEANUP(stack_copier_free) struct stack_copier copier = stack_copier_create(&profile->stacks);
    stack_id *ends = NEW_ARRAY(stack_id, profile->entries.count);
    for (size_t i = 0; i < profile->entries.count; i++) {
        uint32_t entry = order[i];
        ends[entry] = stack_copy(&copier, roots[entry], profile->entries.items[entry].stack,
                                 copy_frame, folder);
        if (!ends[entry])
            ends[entry] = stack_tree_push_new(&folder->tree, EMPTY_STACK,
                                              string_pool_add_text(&folder->names, NAME_UNKNOWN));
    }
    return ends;
}

static void build_tree(struct folder *folder)
{
    const struct profile *profile = folder->profile;
    AUTO_FREE stack_id *ends = copy_stacks(folder);
    folder->links = stack_tree_link(&folder->tree);
    folder->ends = NEW_ARRAY(uint32_t, stack_tree_size(&folder->tree));
    for (size_t entry = 0; entry < profile->entries.count; entry++) {
        uint32_t *end = &folder->ends[ends[entry]];
        if (!*end) {
            VECTOR_PUSH(&folder->weights, 0);
            *end = folder->weights.count;
        }
        uint64_t *weight = &folder->weights.items[*end - 1];
        *weight = add_saturating(*weight, profile->entries.items[entry].weight);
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
        VECTOR_PUSH(&folder->steps,
                    (struct step){.prefix_size = folder->prefix.size, .name = name});
        *place = folder->steps.count;
    }
    return &folder->steps.items[*place - 1];
}

/* Adds the node's weight to the line of its name, and moves its callees to that name's block. */
static void merge_node(struct folder *folder, stack_id node)
{
    string_id name = stack_tree_node(&folder->tree, node).frame;
    struct steps_of_name *steps = &folder->steps_of_name[name];
    if (folder->ends[node]) {
        struct step *line = step_at(folder, &steps->line, name);
        line->weight = add_saturating(line->weight, folder->weights.items[folder->ends[node] - 1]);
    }
    for (stack_id callee = folder->links[node].first_callee, next; callee; callee = next) {
        next = folder->links[callee].next_sibling;
        struct step *block = step_at(folder, &steps->block, name);
        folder->links[callee].next_sibling = block->block;
        block->block = callee;
    }
}

static void enter_block(struct folder *folder, stack_id block)
{
    const struct stack_links *links = folder->links;
    /* Most nodes have no sibling and no line of their own, and so need no steps. */
    for (; block && !links[block].next_sibling && !folder->ends[block];
         block = links[block].first_callee)
        write_name(&folder->prefix, folder, stack_tree_node(&folder->tree, block).frame, ';');
    size_t first = folder->steps.count;
    for (; block; block = links[block].next_sibling)
        merge_node(folder, block);
    for (size_t i = first; i < folder->steps.count; i++)
        folder->steps_of_name[folder->steps.items[i].name] = (struct steps_of_name){0};
    if (folder->steps.count > first + 1)
        qsort_r(folder->steps.items + first, folder->steps.count - first, sizeof(struct step),
                compare_steps_backwards, folder);
}

void write_folded(struct writer *writer, const struct view *view)
{
    CLEANUP(folder_free) struct folder folder = {.profile = view->profile};
    folder.cache = name_cache_create(view, ESCAPE_FOLDED, &folder.names);
    build_tree(&folder);
    folder.steps_of_name = NEW_ARRAY(struct steps_of_name, string_pool_size(&folder.names));
    enter_block(&folder, folder.links[EMPTY_STACK].first_callee);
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
