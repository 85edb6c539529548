/* Thumb and Thumb-2. */
#include "analyzer/code/isa/arm.h"

static void push_or_pop(struct instruction *out, bool pops, unsigned list)
{
    int size = 4 * __builtin_popcount(list);
    arm_transfer_list(out,
                      (struct arm_access){.loads = pops,
                                          .indexes_first = true,
                                          .writes_back = true,
                                          .base = ARM_SP,
                                          .offset = pops ? 0 : -size},
                      list, pops ? size : -size);
}

static void decode_high_registers(uint32_t half, struct instruction *out)
{
    unsigned rd = field(half, 7, 7) << 3 | (half & 7), rm = field(half, 6, 3);
    switch (field(half, 9, 8)) {
    case 0:
        return emit_sum(out, rd, rd, rm, 0);
    case 1:
        return emit_compare(out, rd, rm);
    case 2:
        out->is_padding = rd == rm;
        return emit_add(out, rd, rm, 0);
    default:
        return emit_indirect(out, half & 0x80 ? FLOW_CALL : FLOW_JUMP, rm);
    }
}

static void decode_miscellaneous(struct decoder *decoder, uint32_t half, struct instruction *out)
{
    unsigned low = half & 0xff;
    switch (field(half, 11, 8)) {
    case 0:
        return emit_add(out, ARM_SP, ARM_SP, (half & 0x80 ? -4 : 4) * (int)(half & 0x7f));
    case 1: /* cbz, cbnz */
    case 3:
    case 9:
    case 11:
        return emit_branch(out, out->address + 4 + field(half, 9, 9) * 64 + field(half, 7, 3) * 2,
                           EQUALITY_NONE);
    case 2:
    case 10:
        return emit_clobber(out, half & 7);
    case 4:
    case 5:
        return push_or_pop(out, false, low | field(half, 8, 8) << ARM_LR);
    case 12:
    case 13:
        return push_or_pop(out, true, low | field(half, 8, 8) << ARM_PC);
    case 15:
        out->is_padding = !low;
        if (half & 15)
            decoder->if_then = low;
    }
}

static void decode_conditional(uint32_t half, struct instruction *out)
{
    unsigned condition = field(half, 11, 8);
    if (condition == 15) {
        out->is_system_call = true;
        emit_clobber(out, 0);
    } else if (condition == ARM_ALWAYS) {
        out->flow = FLOW_TRAP;
    } else {
        emit_branch(out, out->address + 4 + sign_extend(half, 8) * 2,
                    condition < 2 ? EQUAL_IF_TAKEN + condition : EQUALITY_NONE);
    }
}

static void decode_narrow(struct decoder *decoder, uint32_t half, struct instruction *out)
{
    unsigned rd = half & 7, rn = field(half, 5, 3), rm = field(half, 8, 6);
    unsigned high = field(half, 10, 8), kind = field(half, 9, 6);
    int byte = half & 0xff;
    bool loads = half >> 11 & 1;
    switch (half >> 11) {
    case 0:
        out->is_padding = !half;
        return emit_sum(out, rd, REG_ZERO, rn, field(half, 10, 6));
    case 1:
    case 2:
    case 15:
    case 17:
        return emit_clobber(out, rd);
    case 3:
        if (half & 0x400)
            return emit_add(out, rd, rn, half & 0x200 ? -(int)rm : (int)rm);
        return (half & 0x200 ? emit_subtract : emit_sum)(out, rd, rn, rm, 0);
    case 4:
        return emit_set(out, high, byte);
    case 5:
        return emit_bound(out, high, byte + 1);
    case 6:
    case 7:
        return emit_add(out, high, high, loads ? -byte : byte);
    case 8:
        if (half & 0x400)
            return decode_high_registers(half, out);
        return emit_clobber(out, kind == 8 || kind == 10 || kind == 11 ? REG_ZERO : rd);
    case 9:
        return arm_transfer(out,
                            (struct arm_access){.loads = true,
                                                .indexes_first = true,
                                                .writes_back = false,
                                                .base = ARM_PC,
                                                .offset = byte * 4},
                            high, REG_ZERO, 4);
    case 10:
    case 11:
        if (field(half, 11, 9) == 4)
            return emit_load_indexed(out, rd, rn, rm, 0, 4);
        return emit_clobber(out, field(half, 11, 9) > 2 ? rd : REG_ZERO);
    case 12:
    case 13:
        return emit_transfer(out, loads, rd, rn, field(half, 10, 6) * 4, 4);
    case 18:
    case 19:
        return emit_transfer(out, loads, high, ARM_SP, byte * 4, 4);
    case 20:
    case 21:
        return emit_add(out, high, loads ? ARM_SP : ARM_PC, byte * 4);
    case 22:
    case 23:
        return decode_miscellaneous(decoder, half, out);
    case 24:
    case 25:
        out->clobbers = 1U << high | (loads ? byte : 0);
        return;
    case 26:
    case 27:
        return decode_conditional(half, out);
    case 28:
        return emit_direct(out, FLOW_JUMP, out->address + 4 + sign_extend(half, 11) * 2);
    }
}

/* Lists, pairs, exclusive accesses and table branches. */
static void decode_multiple(uint32_t word, struct instruction *out)
{
    unsigned rn = field(word, 19, 16), rt = field(word, 15, 12), rt2 = field(word, 11, 8);
    bool ascends = word >> 23 & 1;
    struct arm_access access = {.loads = word >> 20 & 1,
                                .indexes_first = word >> 24 & 1,
                                .writes_back = word >> 21 & 1,
                                .base = rn};
    if (!(word >> 22 & 1)) {
        int size = 4 * __builtin_popcount(word & 0xffff);
        access.offset = ascends ? 0 : -size;
        arm_transfer_list(out, access, word & 0xffff, ascends ? size : -size);
    } else if (access.indexes_first || access.writes_back) {
        access.offset = (ascends ? 4 : -4) * (int)(word & 0xff);
        arm_transfer(out, access, rt, rt2, 4);
    } else if ((word & 0xfff0ffe0) == 0xe8d0f000) {
        unsigned is_wide = word >> 4 & 1;
        emit_set(out, REG_SPARE, out->address + 4);
        emit_load_indexed(out, REG_TEMP, rn == ARM_PC ? REG_SPARE : rn, word & 15, is_wide,
                          1 + is_wide);
        emit_sum(out, REG_TEMP, REG_SPARE, REG_TEMP, 1);
        out->table_entry_size = rn == ARM_PC ? 1 + is_wide : 0;
        emit_indirect(out, FLOW_JUMP, REG_TEMP);
    } else {
        out->clobbers = access.loads ? 1U << rt | 1U << rt2 : 1U << (ascends ? word & 15 : rt2);
        out->clobbers &= ~(1U << ARM_PC);
    }
}

static int32_t expand_immediate(unsigned code)
{
    static const uint32_t copies[] = {1, 0x00010001, 0x01000100, 0x01010101};
    if (code < 0x400)
        return (code & 0xff) * copies[code >> 8];
    return (0x80 | (code & 0x7f)) << (32 - (code >> 7));
}

static unsigned twelve_bits(uint32_t word)
{
    return field(word, 26, 26) << 11 | field(word, 14, 12) << 8 | (word & 0xff);
}

static void decode_data(uint32_t word, bool has_number, struct instruction *out)
{
    enum {
        AND = 0,
        BIC = 1,
        ORR = 2,
        ORN = 3,
        ADD = 8,
        SUB = 13,
    };
    unsigned kind = field(word, 24, 21), rn = field(word, 19, 16), rd = field(word, 11, 8);
    unsigned rm = word & 15, shift = field(word, 14, 12) << 2 | field(word, 7, 6);
    int64_t number = expand_immediate(twelve_bits(word));
    bool shifts_left = !has_number && !field(word, 5, 4);
    if (rd == ARM_PC) { /* It only sets flags. */
        if (kind == SUB)
            has_number ? emit_bound(out, rn, number + 1) : emit_compare(out, rn, rm);
    } else if (has_number && (kind == ADD || kind == SUB)) {
        emit_add(out, rd, rn, kind == ADD ? number : -number);
    } else if (has_number && (kind == AND || kind == BIC)) {
        emit_and(out, rd, rn, kind == AND ? number : ~number);
    } else if (has_number && (kind == ORR || kind == ORN) && rn == ARM_PC) {
        emit_set(out, rd, kind == ORR ? number : ~number);
    } else if (shifts_left && (kind == ADD || (kind == ORR && rn == ARM_PC))) {
        emit_sum(out, rd, kind == ADD ? rn : REG_ZERO, rm, shift);
    } else if (shifts_left && kind == SUB) {
        emit_subtract(out, rd, rn, rm, shift);
    } else {
        emit_clobber(out, rd);
    }
}

static void decode_plain_immediate(uint32_t word, struct instruction *out)
{
    unsigned rn = field(word, 19, 16), rd = field(word, 11, 8);
    int64_t number = twelve_bits(word);
    switch (field(word, 24, 20)) {
    case 0:
        return emit_add(out, rd, rn, number);
    case 10:
        return emit_add(out, rd, rn, -number);
    case 4:
        return emit_set(out, rd, rn << 12 | number);
    case 12:
        emit_and(out, rd, rd, 0xffff);
        return emit_or(out, rd, rd, (rn << 12 | number) << 16);
    default:
        return emit_clobber(out, rd);
    }
}

static void decode_branch(uint32_t word, struct instruction *out)
{
    unsigned sign = field(word, 26, 26), j1 = field(word, 13, 13), j2 = field(word, 11, 11);
    unsigned condition = field(word, 25, 22), low = field(word, 10, 0) << 1;
    uint64_t next = out->address + 4;
    if (word & 0x5000) {
        uint32_t distance =
            sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 | field(word, 25, 16) << 12 | low;
        emit_direct(out, word & 0x4000 ? FLOW_CALL : FLOW_JUMP,
                    (word & 0x1000 ? next : next & ~3ULL) + sign_extend(distance, 25));
    } else if (condition < ARM_ALWAYS) {
        uint32_t distance = sign << 20 | j2 << 19 | j1 << 18 | field(word, 21, 16) << 12 | low;
        emit_branch(out, next + sign_extend(distance, 21),
                    condition < 2 ? EQUAL_IF_TAKEN + condition : EQUALITY_NONE);
    } else if (word >> 20 == 0xf7f) {
        out->flow = FLOW_TRAP;
    }
    out->is_padding = word == 0xf3af8000;
}

static void decode_single(uint32_t word, struct instruction *out)
{
    unsigned rt = field(word, 15, 12);
    int size = (word >> 24 & 1 ? -1 : 1) * (1 << field(word, 22, 21));
    struct arm_access access = {.loads = word >> 20 & 1,
                                .indexes_first = true,
                                .writes_back = false,
                                .base = field(word, 19, 16),
                                .offset = word & 0xfff};
    if (size < 0 && !access.loads) /* vld1 and its like. */
        return emit_clobber(out, (word & 15) == 15 ? REG_ZERO : access.base);
    if (rt == ARM_PC && size != 4) /* A prefetch. */
        return;
    if (access.base == ARM_PC) {
        access.offset *= word >> 23 & 1 ? 1 : -1;
    } else if (!(word >> 23 & 1) && word & 0x800) {
        access.indexes_first = word & 0x400;
        access.writes_back = word & 0x100;
        access.offset = (word & 0x200 ? 1 : -1) * (int)(word & 0xff);
    } else if (!(word >> 23 & 1)) {
        if (access.loads)
            emit_load_indexed(out, rt, access.base, word & 15, field(word, 5, 4), size);
        return;
    }
    arm_transfer(out, access, rt, REG_ZERO, size);
}

static void decode_wide(uint32_t word, struct instruction *out)
{
    out->size = 4;
    if (word >> 25 == 0x74) {
        decode_multiple(word, out);
    } else if (word >> 25 == 0x75) {
        decode_data(word, false, out);
    } else if (word >> 27 == 0x1e) {
        if (word & 0x8000)
            decode_branch(word, out);
        else if (word >> 25 & 1)
            decode_plain_immediate(word, out);
        else
            decode_data(word, true, out);
    } else if (word >> 25 == 0x7c) {
        decode_single(word, out);
    } else if (word >> 25 == 0x7d) { /* Shifts, multiplications and others on registers. */
        out->clobbers = 1U << field(word, 11, 8) | (word >> 23 == 0x1f7) << field(word, 15, 12);
        out->clobbers &= ~(1U << ARM_PC);
    } else {
        arm_coprocessor(out, word);
    }
}

uint64_t decode_thumb(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    unsigned block = decoder->if_then;
    if (block) {
        out->predicate = block >> 4 < ARM_ALWAYS ? (block >> 4) + 1 : 0;
        decoder->if_then = block & 7 ? (block & 0xe0) | (block << 1 & 0x1f) : 0;
    }
    uint32_t half = load_u16(code, false);
    if (half >= 0xe800)
        decode_wide(half << 16 | load_u16(code + 2, false), out);
    else
        decode_narrow(decoder, half, out);
    /* Only the instructions on high registers read it unaligned. */
    return half >> 10 == 0x11 ? out->address + 4 : (out->address + 4) & ~3ULL;
}
