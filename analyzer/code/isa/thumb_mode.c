#include "analyzer/code/isa/thumb_mode.h"

#include "base/cursor.h"
#include "formats/elf/symbols.h"

enum {
    /* Words vote for Arm or Thumb. More of them could reach a literal pool or the next function. */
    SAMPLED_WORDS = 16,
    DECISIVE_LEAD = 4,       /* The lead for Arm that ends the vote early. */
    ARM_RETURN = 0x012fff1e, /* bx lr, without its condition. */
    THUMB_RETURN = 0x4770,
};

static void add_functions(const struct elf_image *image, uint32_t table, address_set *values)
{
    struct elf_symbols symbols;
    error_destroy(elf_symbols_open(image, table, &symbols));
    for (size_t i = 0; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol_at(&symbols, i);
        if (symbol.type == STT_FUNC && symbol.section != SHN_UNDEF)
            VECTOR_PUSH(values, symbol.value);
    }
    elf_symbols_free(&symbols);
}

void thumb_mode_read_symbols(const struct elf_image *image, address_set *symbols)
{
    add_functions(image, SHT_DYNSYM, symbols);
    add_functions(image, SHT_SYMTAB, symbols);
    address_set_finish(symbols);
}

/* Most Arm words are unconditional arithmetic, loads, stores, pushes and pops, whose top bits are
 * rare in Thumb code. Other unconditional ones say nothing: wide Thumb instructions look alike. */
static bool looks_like_thumb(struct cursor code, unsigned words)
{
    unsigned arm = 0, other = 0;
    while (words-- && arm < other + DECISIVE_LEAD) {
        uint32_t word = cursor_u32(&code), top = word >> 16, bottom = word & 0xffff;
        if (!arm && (top == THUMB_RETURN || bottom == THUMB_RETURN))
            return true;
        if (!arm && !other && (bottom >> 8 == 0xb5 || bottom == 0xe92d) && top != 0xe59f) /* push */
            return true;
        if ((top >= 0xe000 && top < 0xe600) || top == 0xe92d || top == 0xe8bd)
            arm++;
        else if (top >> 12 != 14 && (top >> 8 & 14) != 10 && top >> 8 != 0xf4)
            other++; /* Nor may it be a branch, or a vector load or store. */
        if ((word & 0x0fffffff) == ARM_RETURN)
            return false;
    }
    return arm < other;
}

bool thumb_mode_at(const address_set *symbols, struct range range, struct bytes code)
{
    if (address_set_has(symbols, range.start))
        return false;
    if (range.start % 4 || range.end - range.start < 4 || address_set_has(symbols, range.start + 1))
        return true;
    return looks_like_thumb(cursor_over(code, false),
                            min_u64(SAMPLED_WORDS, (range.end - range.start) / 4));
}
