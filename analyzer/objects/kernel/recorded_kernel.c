#include "analyzer/objects/kernel/recorded_kernel.h"

#include "analyzer/objects/search/target.h"
#include "base/text.h"

struct recorded_kernel recorded_kernel_of(const struct object *kernel,
                                          const struct recorded_mapping *mapping)
{
    return (struct recorded_kernel){
        .recorded_id = kernel->build_id,
        .reference_symbol = text_ends_with(mapping->path, "_stext") ? "_stext" : "_text",
        .reference_address = mapping->offset,
        .end = mapping->start + mapping->length,
    };
}

struct build_id recorded_kernel_id(const struct recorded_kernel *kernel,
                                   const struct origin *origin)
{
    struct host *host = &origin->places->shared->host;
    if (kernel->recorded_id.size || origin->archive ||
        !host_runs_recorded_kernel(host, &origin->facts))
        return kernel->recorded_id;
    return *host_kernel_id(host);
}

bool is_kernel_slide(uint64_t slide)
{
    return slide % MIN_PAGE_SIZE == 0;
}
