#include "analyzer/code/machine_code.h"

#include "analyzer/code/isa/thumb_mode.h"
#include "base/cursor.h"
#include "formats/arm/exidx.h"
#include "formats/elf/dynamic.h"
#include "formats/elf/plt.h"
#include "formats/elf/plt_decode.h"

enum {
    /* In bytes. The longest stubs and PLT headers that linkers write have eight instructions. */
    MAX_STUB_LENGTH = 32,
};

static struct range find_local_got(const struct elf_image *image)
{
    if (elf_image_segment_of_type(image, PT_DYNAMIC)) {
        /* The MIPS psABI reserves the first two entries for the dynamic loader. */
        uint64_t start = elf_dynamic_value(image, DT_PLTGOT);
        uint64_t count = elf_dynamic_value(image, DT_MIPS_LOCAL_GOTNO);
        return (struct range){start + 2 * image->word_size, start + count * image->word_size};
    }
    const struct elf_section *got = elf_image_section(image, ".got");
    return got ? (struct range){got->address, got->address + got->size} : (struct range){0};
}

static uint64_t find_entry(const struct arch *arch, const struct elf_image *image)
{
    bool is_library =
        image->type == ET_DYN && !image->has_interpreter && elf_dynamic_value(image, DT_NEEDED);
    return is_library ? 0 : image->entry & arch->code_mask;
}

struct machine_code machine_code_of_image(const struct arch *arch, const struct elf_image *image,
                                          struct known_functions functions)
{
    struct machine_code text = {
        .arch = arch,
        .set = instruction_set_of(arch),
        .big_endian = image->big_endian,
        .elf_flags = image->flags,
        .entry_point = find_entry(arch, image),
        .functions = functions,
        .image = image,
    };
    if (text.set->calls_through_got)
        text.local_got = find_local_got(image);
    if (text.set->has_thumb)
        thumb_mode_read_symbols(image, &text.arm_symbols);
    return text;
}

struct machine_code machine_code_of_bytes(const struct arch *arch, bool big_endian,
                                          uint64_t address, struct bytes bytes)
{
    bytes.size = min_u64(bytes.size, UINT64_MAX - address);
    return (struct machine_code){
        .arch = arch,
        .set = instruction_set_of(arch),
        .big_endian = big_endian,
        .address = address,
        .bytes = bytes,
    };
}

void machine_code_free(struct machine_code *text)
{
    VECTOR_FREE(&text->arm_symbols);
}

static struct range generated_range(const struct machine_code *text)
{
    return (struct range){text->address, text->address + text->bytes.size};
}

struct bytes machine_code_at(const struct machine_code *text, uint64_t address)
{
    if (text->image)
        return elf_image_code_at(text->image, address);
    uint64_t offset = address - text->address;
    return bytes_slice(text->bytes, offset, text->bytes.size - offset);
}

bool machine_code_may_call(const struct machine_code *text, uint64_t target)
{
    return !text->image || text->image->is_generated || machine_code_has(text, target);
}

void machine_code_each_range(const struct machine_code *text,
                             void (*found)(void *sink, struct range range), void *sink)
{
    const struct elf_image *image = text->image;
    if (!image)
        return found(sink, generated_range(text));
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

bool machine_code_function_at(const struct machine_code *text, uint64_t address,
                              struct range *function)
{
    const struct known_functions *known = &text->functions;
    if (!text->image)
        *function = generated_range(text);
    else if (!known->function_at || !known->function_at(known->context, address, function))
        return false;
    return range_contains(*function, address);
}

static void add_bounds(void *sink, struct range range)
{
    address_set *set = sink;
    if (!set->count || VECTOR_LAST(set) != range.start)
        VECTOR_PUSH(set, range.start);
    VECTOR_PUSH(set, range.end);
}

void machine_code_boundaries(const struct machine_code *text, address_set *boundaries)
{
    if (text->functions.each_function)
        text->functions.each_function(text->functions.context, add_bounds, boundaries);
    machine_code_each_range(text, add_bounds, boundaries);
    struct exidx_table table = text->image ? exidx_table_of(text->image) : (struct exidx_table){0};
    for (size_t i = 0; i < table.count; i++)
        VECTOR_PUSH(boundaries, exidx_table_start(&table, i));
    VECTOR_PUSH(boundaries, text->entry_point);
    address_set_finish(boundaries);
}

bool machine_code_is_thumb(const struct machine_code *text, struct range range)
{
    return text->set->has_thumb &&
           thumb_mode_at(&text->arm_symbols, range, machine_code_at(text, range.start));
}

static bool is_read_only(const struct elf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type == PT_LOAD && address - segment->address < segment->bytes.size)
            return !(segment->flags & PF_W);
    }
    return false;
}

static struct bytes constants_at(const struct machine_code *text, uint64_t address)
{
    if (!text->image)
        return machine_code_at(text, address);
    return range_contains(text->local_got, address) || is_read_only(text->image, address)
               ? elf_image_bytes_at(text->image, address)
               : (struct bytes){0};
}

bool machine_code_constant(const struct machine_code *text, uint64_t address, int size,
                           int64_t *number)
{
    struct cursor cursor = cursor_over(constants_at(text, address), text->big_endian);
    uint64_t found = cursor_uint(&cursor, size < 0 ? -size : size);
    *number = size < 0 && !cursor.failed ? sign_extend(found, -size * 8) : (int64_t)found;
    return !cursor.failed;
}

bool machine_code_may_be_got(const struct machine_code *text, uint64_t address)
{
    return text->image && address > text->image->entry;
}

unsigned machine_code_stub_size(const struct machine_code *text, uint64_t address)
{
    if (!text->image)
        return 0;
    const struct stub_decoder *decoder = stub_decoder_for(text->image->machine);
    struct bytes code = machine_code_at(text, address);
    if (!decoder || !code.size || address % decoder->alignment)
        return 0;
    struct decoded_stub stub = decoder->decode(code, address, text->big_endian);
    return stub.reference == STUB_NONE ? 0 : stub.size;
}

static bool find_stub(const struct machine_code *text, uint64_t address, struct range *stub)
{
    for (unsigned back = 0; back < MAX_STUB_LENGTH; back++) {
        uint64_t start = address - back;
        *stub = (struct range){start, start + machine_code_stub_size(text, start)};
        if (stub->end > stub->start)
            return address < stub->end;
    }
    return false;
}

/* The header is the code before the first stub, which calls the lazy resolver. Machines without a
 * link register are left out: their stubs push an index before they jump there, so the header does
 * not start with an empty frame as a function does. */
static bool find_plt_header(const struct machine_code *text, uint64_t address, struct range *header)
{
    const struct elf_section *plt = elf_image_section(text->image, ".plt");
    if (!plt || text->arch->link_slot == NO_SLOT || address - plt->address >= MAX_STUB_LENGTH ||
        machine_code_stub_size(text, plt->address))
        return false;
    *header = (struct range){plt->address, plt->address + MAX_STUB_LENGTH / 2};
    while (header->end < plt->address + MAX_STUB_LENGTH &&
           !machine_code_stub_size(text, header->end))
        header->end += text->set->alignment;
    return address < header->end;
}

bool machine_code_stub_at(const struct machine_code *text, uint64_t address, struct range *stub)
{
    return text->image && plt_may_hold(text->image, address) &&
           (find_plt_header(text, address, stub) || find_stub(text, address, stub));
}
