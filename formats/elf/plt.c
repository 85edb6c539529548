#include "formats/elf/plt.h"

#include <string.h>

#include "base/hash.h"
#include "base/sorted.h"
#include "base/text.h"
#include "formats/elf/dynamic.h"
#include "formats/elf/layout.h"
#include "formats/elf/machine.h"
#include "formats/elf/plt_decode.h"
#include "formats/elf/relocations.h"

enum {
    /* The scan resumes this far into a stub. Any nearer, the stub without its first instruction
     * (endbr64, bti c) would be found as a second one. */
    MIN_STUB_LENGTH = 8,
};

struct scanned_stub {
    struct range range;
    struct decoded_stub decoded;
};

typedef VECTOR(struct scanned_stub) scanned_stubs;

static bool is_plt_section(const struct elf_section *section)
{
    return text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0 ||
           strcmp(section->name, ".MIPS.stubs") == 0;
}

static bool may_hold_stubs(const struct elf_image *image, const struct elf_section *section)
{
    return elf_section_is_code(section) &&
           (elf_machine_of(image)->has_stubs_in_text || is_plt_section(section));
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
                 const struct stub_decoder *decoder, scanned_stubs *found)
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
        VECTOR_PUSH(found, (struct scanned_stub){.range = range, .decoded = decoded});
        at += MIN_STUB_LENGTH;
    }
}

/* The value of the GOT or TOC register, from which a STUB_SLOT_OFFSET counts. On i386, mold points
 * it at .got, and the other linkers at .got.plt. */
static uint64_t offset_base(const struct elf_image *image)
{
    const struct elf_section *got = elf_image_section(image, ".got");
    uint64_t got_address = got ? got->address : 0;
    if (elf_machine_of(image)->toc_bias)
        return got_address + elf_machine_of(image)->toc_bias;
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

static void reduce_to_slots(const struct elf_image *image, scanned_stubs *found)
{
    uint64_t base = offset_base(image);
    const struct elf_section *list = plt_relocations(image);
    VECTOR_EACH (scanned, found) {
        struct decoded_stub *stub = &scanned->decoded;
        if (stub->reference == STUB_SLOT_OFFSET)
            stub->value += base;
        else if (stub->reference == STUB_RELOCATION && list)
            stub->value = elf_relocation_at(image, list, stub->value).offset;
        else
            continue;
        stub->reference = STUB_SLOT;
    }
}

/* Points each slot in `slots` that the list relocates to its place in `bindings`, plus one. All
 * slots lie in `span`, and most relocations do not. */
static void bind_slots(const struct elf_image *image, const struct elf_section *list,
                       struct range span, struct map *slots, plt_stubs *bindings)
{
    for (size_t i = 0, count = elf_relocation_count(image, list); i < count; i++) {
        struct elf_relocation relocation = elf_relocation_at(image, list, i);
        union map_value *slot =
            range_contains(span, relocation.offset) ? map_find(slots, relocation.offset) : NULL;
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
    AUTO_VECTOR scanned_stubs found = {0};
    for (size_t i = 0; i < image->section_count; i++)
        if (may_hold_stubs(image, &image->sections[i]))
            scan(image, &image->sections[i], decoder, &found);
    reduce_to_slots(image, &found);

    CLEANUP(map_free) struct map slots = {0};
    struct range span = {.start = UINT64_MAX};
    VECTOR_EACH (scanned, &found) {
        uint64_t slot = scanned->decoded.value;
        if (scanned->decoded.reference != STUB_SLOT)
            continue;
        map_insert(&slots, slot);
        span = (struct range){min_u64(span.start, slot), max_u64(span.end, slot + 1)};
    }
    AUTO_VECTOR plt_stubs bindings = {0};
    /* From the last, since the PLT's own short list follows the long one of all other places. */
    for (size_t i = image->section_count; i-- && bindings.count < slots.count;)
        if (image->sections[i].flags & SHF_ALLOC)
            bind_slots(image, &image->sections[i], span, &slots, &bindings);

    VECTOR_EACH (scanned, &found) {
        struct plt_stub stub = {0};
        if (scanned->decoded.reference == STUB_SYMBOL) {
            stub.symbol = scanned->decoded.value;
        } else if (scanned->decoded.reference == STUB_SLOT) {
            uint64_t binding = map_find(&slots, scanned->decoded.value)->number;
            if (binding)
                stub = bindings.items[binding - 1];
        }
        stub.range = scanned->range;
        if (stub.symbol || stub.target)
            VECTOR_PUSH(stubs, stub);
    }
    sort_by_address(stubs->items, stubs->count, sizeof *stubs->items);
}
