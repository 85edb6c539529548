#include "formats/elf/dynamic.h"

#include "base/cursor.h"
#include "formats/elf/machine.h"

uint64_t elf_dynamic_value(const struct elf_image *image, uint64_t tag)
{
    const struct elf_segment *segment = elf_image_segment_of_type(image, PT_DYNAMIC);
    if (!segment)
        return 0;
    struct cursor cursor = cursor_over(segment->bytes, image->big_endian);
    for (uint64_t found; (found = cursor_uint(&cursor, image->word_size)) != DT_NULL;) {
        uint64_t value = cursor_uint(&cursor, image->word_size);
        if (found == tag)
            return value;
    }
    return 0;
}

struct bytes elf_dynamic_bytes(const struct elf_image *image, uint64_t tag)
{
    uint64_t address = elf_dynamic_value(image, tag);
    return address ? elf_image_bytes_at(image, address) : (struct bytes){0};
}

/* The symbols end with the chain that the highest bucket starts. */
static uint64_t count_from_gnu_hash(struct cursor cursor, unsigned word_size)
{
    uint32_t buckets = cursor_u32(&cursor), first_hashed = cursor_u32(&cursor);
    uint32_t filter_words = cursor_u32(&cursor);
    cursor_skip(&cursor, sizeof(uint32_t) + (uint64_t)filter_words * word_size);
    uint64_t last = 0;
    for (uint32_t i = 0; i < buckets && !cursor.failed; i++)
        last = max_u64(last, cursor_u32(&cursor));
    if (last < first_hashed)
        return first_hashed;
    cursor_skip(&cursor, (last - first_hashed) * sizeof(uint32_t));
    while (!(cursor_u32(&cursor) & 1) && !cursor.failed)
        last++;
    return cursor.failed ? 0 : last + 1;
}

uint64_t elf_dynamic_symbol_count(const struct elf_image *image)
{
    struct bytes gnu_hash = elf_dynamic_bytes(image, DT_GNU_HASH);
    if (gnu_hash.size)
        return count_from_gnu_hash(cursor_over(gnu_hash, image->big_endian), image->word_size);
    struct cursor hash = cursor_over(elf_dynamic_bytes(image, DT_HASH), image->big_endian);
    unsigned entry_size =
        elf_machine_of(image)->has_word_sized_hash ? image->word_size : sizeof(uint32_t);
    cursor_skip(&hash, entry_size);
    return cursor_uint(&hash, entry_size);
}
