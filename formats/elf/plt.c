#include "formats/elf/plt.h"

#include <string.h>

#include "base/hash.h"
#include "base/sorted.h"
#include "base/text.h"
#include "formats/elf/dynamic.h"
#include "formats/elf/layout.h"
#include "formats/elf/plt_decode.h"
#include "formats/elf/relocations.h"

enum {
    TOC_BIAS = 0x8000,   /* PowerPC's TOC pointer is this far into .got. */
    MIN_STUB_LENGTH = 8, /* What follows may look like a stub itself, without its first step. */
};

struct candidate {
    struct range range;
    struct decoded_stub decoded;
};

typedef VECTOR(struct candidate) candidates;

static bool is_plt_section(const struct elf_section *section)
{
    return text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0 ||
           strcmp(section->name, ".MIPS.stubs") == 0;
}

/* PowerPC's stubs lie among the functions that call them. */
static bool may_hold_stubs(const struct elf_image *image, const struct elf_section *section)
{
    return elf_section_is_code(section) && (image->machine == EM_PPC64 || is_plt_section(section));
}

static const struct elf_section *code_section_at(const struct elf_image *image, uint64_t address)
{
    for (size_t i = 0; image->type != ET_REL && i < image->section_count; i++) {
        const struct elf_section *section = &image->sections[i];
        if (address - section->address < section->size && elf_section_is_code(section))
            return section;
    }
    return NULL;
}

bool plt_may_hold(const struct elf_image *image, uint64_t address)
{
    const struct elf_section *section = code_section_at(image, address);
    return section && may_hold_stubs(image, section);
}

const struct elf_section *plt_section_at(const struct elf_image *image, uint64_t address)
{
    const struct elf_section *section = code_section_at(image, address);
    return section && is_plt_section(section) ? section : NULL;
}

static void scan(const struct elf_image *image, const struct elf_section *section,
                 const struct stub_decoder *decoder, candidates *found)
{
    struct bytes code = section->bytes;
    for (size_t at = 0; at < code.size;) {
        uint64_t address = section->address + at;
        struct decoded_stub decoded =
            decoder->decode(bytes_slice(code, at, code.size - at), address, image->big_endian);
        if (decoded.reference == STUB_NONE) {
            at += decoder->alignment;
            continue;
        }
        if (found->count && range_contains(VECTOR_LAST(found).range, address))
            VECTOR_LAST(found).range.end = address;
        struct range range = {address, address + min_u64(decoded.size, code.size - at)};
        VECTOR_PUSH(found, (struct candidate){range, decoded});
        at += MIN_STUB_LENGTH;
    }
}

/* What the register holds that stubs count from. On i386, mold takes .got and others .got.plt. */
static uint64_t offset_base(const struct elf_image *image)
{
    const struct elf_section *got = elf_image_section(image, ".got");
    uint64_t got_address = got ? got->address : 0;
    if (image->machine == EM_PPC64)
        return got_address + TOC_BIAS;
    const struct elf_section *plt = elf_image_section(image, ".plt");
    static const uint8_t mold_header[] = {0xf3, 0x0f, 0x1e, 0xfb, 0x51}; /* endbr32; push %ecx */
    if (plt && plt->bytes.size > sizeof mold_header &&
        memcmp(plt->bytes.data, mold_header, sizeof mold_header) == 0)
        return got_address;
    return elf_dynamic_value(image, DT_PLTGOT);
}

static const struct elf_section *plt_relocations(const struct elf_image *image)
{
    const struct elf_section *section = elf_image_section(image, ".rela.plt");
    return section ? section : elf_image_section(image, ".rel.plt");
}

static void reduce_to_slots(const struct elf_image *image, candidates *found)
{
    uint64_t base = offset_base(image);
    const struct elf_section *list = plt_relocations(image);
    VECTOR_EACH (candidate, found) {
        struct decoded_stub *stub = &candidate->decoded;
        if (stub->reference == STUB_SLOT_OFFSET)
            stub->value += base;
        else if (stub->reference == STUB_RELOCATION && list)
            stub->value = elf_relocation_at(image, list, stub->value).offset;
        else
            continue;
        stub->reference = STUB_SLOT;
    }
}

/* Points each slot in `slots` that the list relocates to its place in `bindings`, plus one. */
static void bind_slots(const struct elf_image *image, const struct elf_section *list,
                       struct map *slots, plt_stubs *bindings)
{
    for (size_t i = 0, count = elf_relocation_count(image, list); i < count; i++) {
        struct elf_relocation relocation = elf_relocation_at(image, list, i);
        union map_value *slot = map_find(slots, relocation.offset);
        if (!slot || slot->number)
            continue;
        uint64_t target = relocation.symbol ? 0 : elf_relocation_target(image, &relocation);
        VECTOR_PUSH(bindings, (struct plt_stub){.symbol = relocation.symbol, .target = target});
        slot->number = bindings->count;
    }
}

void plt_read(const struct elf_image *image, plt_stubs *stubs)
{
    const struct stub_decoder *decoder = stub_decoder_for(image->machine);
    if (!decoder || image->type == ET_REL)
        return;
    AUTO_VECTOR candidates found = {0};
    for (size_t i = 0; i < image->section_count; i++)
        if (may_hold_stubs(image, &image->sections[i]))
            scan(image, &image->sections[i], decoder, &found);
    reduce_to_slots(image, &found);

    CLEANUP(map_free) struct map slots = {0};
    VECTOR_EACH (candidate, &found)
        if (candidate->decoded.reference == STUB_SLOT)
            map_insert(&slots, candidate->decoded.value);
    AUTO_VECTOR plt_stubs bindings = {0};
    /* From the last, since the PLT's own short list follows the long one of all other places. */
    for (size_t i = image->section_count; i-- && bindings.count < slots.count;)
        if (image->sections[i].flags & SHF_ALLOC)
            bind_slots(image, &image->sections[i], &slots, &bindings);

    VECTOR_EACH (candidate, &found) {
        struct plt_stub stub = {0};
        if (candidate->decoded.reference == STUB_SYMBOL) {
            stub.symbol = candidate->decoded.value;
        } else if (candidate->decoded.reference == STUB_SLOT) {
            uint64_t binding = map_find(&slots, candidate->decoded.value)->number;
            if (binding)
                stub = bindings.items[binding - 1];
        }
        stub.range = candidate->range;
        if (stub.symbol || stub.target)
            VECTOR_PUSH(stubs, stub);
    }
    VECTOR_SORT(stubs, compare_leading_addresses);
}
