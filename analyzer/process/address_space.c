#include "analyzer/process/address_space.h"

#include "base/hash.h"
#include "base/memory.h"

/* A treap ordered by address. A node that others refer to is copied before it is changed. */
struct address_space {
    struct mapping mapping;
    struct address_space *lower, *higher;
    uint64_t priority;
    size_t references;
};

struct address_space *address_space_keep(struct address_space *space)
{
    if (space)
        space->references++;
    return space;
}

void address_space_release(struct address_space *space)
{
    if (!space || --space->references)
        return;
    address_space_release(space->lower);
    address_space_release(space->higher);
    free(space);
}

static struct address_space *node_create(const struct mapping *mapping)
{
    struct address_space *node = NEW(struct address_space);
    node->mapping = *mapping;
    /* The node's own address is mixed in so that no input can unbalance the tree. */
    node->priority = hash_combine(mapping->range.start, (uintptr_t)node);
    node->references = 1;
    return node;
}

static struct address_space *make_private(struct address_space *node)
{
    if (node->references == 1)
        return node;
    node->references--;
    struct address_space *copy = NEW(struct address_space);
    *copy = *node;
    copy->references = 1;
    address_space_keep(copy->lower);
    address_space_keep(copy->higher);
    return copy;
}

static struct address_space *join(struct address_space *lower, struct address_space *higher)
{
    if (!lower || !higher)
        return lower ? lower : higher;
    if (lower->priority > higher->priority) {
        lower = make_private(lower);
        lower->higher = join(lower->higher, higher);
        return lower;
    }
    higher = make_private(higher);
    higher->lower = join(lower, higher->lower);
    return higher;
}

struct halves {
    struct address_space *lower, *higher;
};

/* A mapping across the address goes to the lower half, and loses its upper part. */
static struct halves split_nodes(struct address_space *node, uint64_t address)
{
    if (!node)
        return (struct halves){0};
    node = make_private(node);
    if (node->mapping.range.start >= address) {
        struct halves halves = split_nodes(node->lower, address);
        node->lower = halves.higher;
        return (struct halves){halves.lower, node};
    }
    node->mapping.range.end = min_u64(node->mapping.range.end, address);
    struct halves halves = split_nodes(node->higher, address);
    node->higher = halves.lower;
    return (struct halves){node, halves.higher};
}

static struct halves split(struct address_space *space, uint64_t address)
{
    const struct mapping *across = address_space_find(space, address);
    struct address_space *remnant = NULL;
    if (across && across->range.start < address) {
        remnant = node_create(across);
        remnant->mapping.range.start = address;
    }
    struct halves halves = split_nodes(space, address);
    halves.higher = join(remnant, halves.higher);
    return halves;
}

static struct address_space *replace(struct address_space *space, struct range range,
                                     struct address_space *with)
{
    struct halves at_start = split(space, range.start);
    struct halves at_end = split(at_start.higher, range.end);
    address_space_release(at_end.lower);
    return join(join(at_start.lower, with), at_end.higher);
}

struct address_space *address_space_map(struct address_space *space, const struct mapping *mapping)
{
    if (mapping->range.start >= mapping->range.end)
        return space;
    return replace(space, mapping->range, node_create(mapping));
}

struct address_space *address_space_unmap(struct address_space *space, struct range range)
{
    const struct mapping *first = address_space_from(space, range.start);
    if (!first || first->range.start >= range.end || range.start >= range.end)
        return space;
    return replace(space, range, NULL);
}

const struct mapping *address_space_from(const struct address_space *space, uint64_t address)
{
    const struct mapping *lowest = NULL;
    while (space) {
        if (address >= space->mapping.range.end) {
            space = space->higher;
            continue;
        }
        lowest = &space->mapping;
        space = address < lowest->range.start ? space->lower : NULL;
    }
    return lowest;
}

uint64_t address_space_highest(const struct address_space *space)
{
    while (space && space->higher)
        space = space->higher;
    return space ? space->mapping.range.end - 1 : 0;
}
