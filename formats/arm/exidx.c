#include "formats/arm/exidx.h"

#include "base/cursor.h"
#include "formats/elf/image.h"

enum {
    ENTRY_SIZE = 8,
    CANNOT_UNWIND = 1,
    MAX_INSTRUCTION_BYTES = 3 + 255 * 4,
    MAX_FRAME_SIZE = 1 << 30,
};

struct exidx_table exidx_table_of(const struct elf_image *image)
{
    struct exidx_table table = {.image = image};
    if (image->machine != EM_ARM)
        return table;
    const struct elf_segment *segment = elf_image_segment_of_type(image, PT_ARM_EXIDX);
    const struct elf_section *section = elf_image_section_of_type(image, SHT_ARM_EXIDX);
    if (segment) {
        table.entries = segment->bytes;
        table.address = segment->address;
    } else if (section) {
        table.entries = section->bytes;
        table.address = section->address;
    }
    table.count = table.entries.size / ENTRY_SIZE;
    return table;
}

static uint32_t word_at(const struct exidx_table *table, size_t offset)
{
    return load_u32(table->entries.data + offset, table->image->big_endian);
}

/* What a word of the table points to: it holds a 31-bit distance from itself. */
static uint32_t pointer_at(const struct exidx_table *table, size_t offset)
{
    return table->address + offset + sign_extend(word_at(table, offset), 31);
}

uint64_t exidx_table_start(const struct exidx_table *table, size_t index)
{
    return pointer_at(table, index * ENTRY_SIZE) & ~1U;
}

bool exidx_table_find(const struct exidx_table *table, uint64_t address, size_t *index)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (exidx_table_start(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low - 1;
    return low > 0;
}

/* Copies out an entry's instructions, which lie in words with the first in the highest byte. */
static bool gather_instructions(const struct exidx_table *table, size_t index,
                                uint8_t bytes[MAX_INSTRUCTION_BYTES], size_t *size)
{
    size_t offset = index * ENTRY_SIZE + 4;
    uint32_t word = word_at(table, offset);
    if (word == CANNOT_UNWIND)
        return false;
    struct cursor extra = {0};
    if (!(word >> 31)) {
        extra = cursor_over(elf_image_bytes_at(table->image, pointer_at(table, offset)),
                            table->image->big_endian);
        word = cursor_u32(&extra);
    }

    unsigned in_word = 3, more_words = 0;
    if (!(word >> 31)) { /* A personality routine. Those of GCC and Clang share one layout. */
        word = cursor_u32(&extra);
        more_words = word >> 24;
    } else if (word >> 24 == 0x81 || word >> 24 == 0x82) {
        in_word = 2;
        more_words = word >> 16 & 0xff;
    } else if (word >> 24 != 0x80) {
        return false;
    }
    for (*size = 0;; in_word = 4, word = cursor_u32(&extra)) {
        while (in_word--)
            bytes[(*size)++] = word >> in_word * 8;
        if (!more_words--)
            return !extra.failed;
    }
}

static bool pop(struct exidx_frame *frame, unsigned registers)
{
    if (!registers || frame->popped >> EXIDX_SP & 1)
        return false;
    for (unsigned number = 0; number < EXIDX_REGISTER_COUNT; number++)
        if (registers >> number & 1) {
            frame->offsets[number] = frame->size;
            frame->size += 4;
        }
    frame->popped |= registers;
    if (registers >> EXIDX_SP & 1)
        frame->size = 0;
    return true;
}

static bool skip(struct exidx_frame *frame, int64_t size)
{
    size += frame->size;
    frame->size = size;
    return size > -MAX_FRAME_SIZE && size < MAX_FRAME_SIZE;
}

static bool run_instruction(struct exidx_frame *frame, unsigned opcode, struct cursor *operands)
{
    unsigned low = opcode & 15;
    switch (opcode) {
    case 0x00 ... 0x3f:
        return skip(frame, opcode * 4 + 4);
    case 0x40 ... 0x7f:
        return skip(frame, -(int64_t)((opcode & 0x3f) * 4 + 4));
    case 0x80 ... 0x8f:
        return pop(frame, low << 12 | cursor_u8(operands) << 4);
    case 0x90 ... 0x9f:
        frame->base = low;
        frame->size = 0;
        return !frame->popped && low != EXIDX_SP && low != EXIDX_PC;
    case 0xa0 ... 0xaf:
        return pop(frame, ((2U << (low & 7)) - 1) << 4 | (low >> 3) << EXIDX_LR);
    case 0xb1:
        low = cursor_u8(operands);
        return low < 16 && pop(frame, low);
    case 0xb2:
        return skip(frame, 0x204 + min_u64(cursor_uleb(operands), MAX_FRAME_SIZE) * 4);
    /* The rest pop floating-point and coprocessor registers. */
    case 0xb3:
        return skip(frame, (cursor_u8(operands) & 15) * 8 + 12);
    case 0xb8 ... 0xbf:
        return skip(frame, (low & 7) * 8 + 12);
    case 0xc0 ... 0xc5:
    case 0xd0 ... 0xd7:
        return skip(frame, low * 8 + 8);
    case 0xc6:
    case 0xc8:
    case 0xc9:
        return skip(frame, (cursor_u8(operands) & 15) * 8 + 8);
    case 0xc7:
        return skip(frame, __builtin_popcount(cursor_u8(operands) & 15) * 4);
    default:
        return false;
    }
}

bool exidx_table_frame(const struct exidx_table *table, size_t index, struct exidx_frame *frame)
{
    enum {
        FINISH = 0xb0
    };
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    size_t size;
    if (!gather_instructions(table, index, bytes, &size))
        return false;
    *frame = (struct exidx_frame){.base = EXIDX_SP};
    struct cursor instructions = cursor_over((struct bytes){bytes, size}, false);
    while (cursor_left(&instructions)) {
        unsigned opcode = cursor_u8(&instructions);
        if (opcode == FINISH)
            break;
        if (!run_instruction(frame, opcode, &instructions))
            return false;
    }
    return !instructions.failed;
}
