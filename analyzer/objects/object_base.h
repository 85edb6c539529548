/* What every kind of object starts with, and the operations that it implements. Private to
 * analyzer/objects/: the rest of the analyzer calls them through object.h. */
#pragma once

#include "analyzer/objects/naming_request.h"
#include "analyzer/objects/search/target.h"
#include "analyzer/objects/source/find_source.h"
#include "formats/dwarf/linked_files.h"

struct object_base {
    struct object object; /* First, so that a pointer to one is a pointer to the other. */
    const struct object_ops *ops;
    struct search_target target;
    struct source_files sources;
    pthread_mutex_t sources_lock;
};

/* Each is described in object.h, at the function of the same name. Only name_addresses is needed:
 * without another, the object has no such thing, and addresses stay as they are. */
struct object_ops {
    size_t size; /* Of the kind's struct, which starts with its object_base. The rest is zeroed. */
    /* Releases what the kind's struct holds, apart from what the search target owns. */
    void (*release)(struct object_base *base);

    const struct elf_image *(*image)(struct object_base *base);
    const struct elf_image *(*debug_image)(struct object_base *base);
    bool (*elf_view)(struct object_base *base, struct elf_view *view);
    struct dwarf_file_finder (*dwarf_finder)(struct object_base *base);
    uint64_t (*bias)(struct object_base *base, uint64_t start, uint64_t length, uint64_t offset);
    uint64_t (*address_at)(struct object_base *base, uint64_t runtime_address, uint64_t time);
    bool (*function_at)(struct object_base *base, uint64_t address, struct range *function);
    void (*prefetch)(struct object_base *base);
    void (*name_addresses)(struct object_base *base, const struct naming_request *request);
    /* Sets all of the status but its steps. */
    void (*describe)(struct object_base *base, struct object_status *status);
};

/* `identity` needs no name. Its strings and the mapping's are copied. */
struct object_base *object_base_create(const struct object_ops *ops, const struct object *identity,
                                       const struct origin *origin,
                                       const struct recorded_mapping *mapping);
void object_base_destroy(struct object_base *base);

static inline struct object_base *object_base_of(struct object *object)
{
    return (struct object_base *)object;
}
