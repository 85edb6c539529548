#include "analyzer/code/boundaries.h"

#include "formats/arm/exidx.h"

void each_code_range(const struct elf_image *image, void (*found)(void *sink, struct range range),
                     void *sink)
{
    bool any = false;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *section = &image->sections[i];
        uint64_t size = min_u64(section->size, elf_image_code_at(image, section->address).size);
        if (section->flags & SHF_EXECINSTR && size) {
            found(sink, (struct range){section->address, section->address + size});
            any = true;
        }
    }
    for (size_t i = 0; !any && i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type == PT_LOAD && segment->flags & PF_X)
            found(sink, (struct range){segment->address, segment->address + segment->bytes.size});
    }
}

static void add_ends(void *sink, struct range range)
{
    address_set *set = sink;
    if (!set->count || VECTOR_LAST(set) != range.start)
        VECTOR_PUSH(set, range.start);
    VECTOR_PUSH(set, range.end);
}

void boundaries_read(const struct program *program, address_set *boundaries)
{
    program->functions.each_function(program->functions.context, add_ends, boundaries);
    each_code_range(program->image, add_ends, boundaries);
    struct exidx_table table = exidx_table_of(program->image);
    for (size_t i = 0; i < table.count; i++)
        VECTOR_PUSH(boundaries, exidx_table_start(&table, i));
    VECTOR_PUSH(boundaries, program->entry);
    address_set_finish(boundaries);
}
