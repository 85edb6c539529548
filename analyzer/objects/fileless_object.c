#include "analyzer/objects/fileless_object.h"

#include "base/memory.h"

/* An object address is the offset into the mapping. */
static uint64_t special_bias(struct object_base *base __attribute__((unused)), uint64_t start,
                             uint64_t length __attribute__((unused)),
                             uint64_t offset __attribute__((unused)))
{
    return start;
}

static void name_special(struct object_base *base, const struct naming_request *request)
{
    bool is_kernel = base->target.mapping.is_kernel;
    AUTO_FREE char *name = mem_format("[%s]", base->object.name);
    struct named_address named = {
        .frames = &(struct object_frame){.name = name},
        .frame_count = 1,
        .kind = is_kernel ? FRAME_KERNEL : FRAME_LIBRARY,
        .cause = is_kernel                   ? CAUSE_KERNEL_SYMBOLS_MISSING
                 : *base->object.path == '[' ? CAUSE_STRIPPED
                                             : CAUSE_OBJECT_MISSING,
    };
    for (size_t i = 0; i < request->count; i++)
        request->deliver(request->context, i, &named);
}

const struct object_ops special_object_ops = {
    .size = sizeof(struct object_base),
    .bias = special_bias,
    .name_addresses = name_special,
};

static bool symbol_function_at(struct object_base *base, uint64_t address, struct range *range)
{
    const struct recorded_mapping *mapping = &base->target.mapping;
    *range = (struct range){mapping->start, add_saturating(mapping->start, mapping->length)};
    return range_contains(*range, address);
}

static void name_symbol(struct object_base *base, const struct naming_request *request)
{
    struct object_frame frame = {.name = base->object.name};
    struct named_address named = {.frames = &frame, .frame_count = 1, .kind = FRAME_KERNEL};
    for (size_t i = 0; i < request->count; i++) {
        named.offset = request->addresses[i] - base->target.mapping.start;
        request->deliver(request->context, i, &named);
    }
}

const struct object_ops kernel_symbol_object_ops = {
    .size = sizeof(struct object_base),
    .function_at = symbol_function_at,
    .name_addresses = name_symbol,
};
