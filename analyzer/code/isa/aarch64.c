/* AArch64. Signing a return address counts as leaving it alone: the walk strips signatures. */
#include "analyzer/code/isa/decoder.h"

enum {
    LR = 30,
    SP = 31,
};

/* Register 31 is the stack pointer in some operands. This reads those in which it is zero. */
static unsigned or_zero(uint32_t word, unsigned low)
{
    unsigned number = field(word, low + 4, low);
    return number == SP ? REG_ZERO : number;
}

static uint64_t logical_immediate(uint32_t word)
{
    unsigned ones = field(word, 15, 10), pattern = field(word, 22, 22) << 6 | (~ones & 63);
    if (pattern < 2)
        return 0;
    unsigned size = 1U << (31 - __builtin_clz(pattern)), turn = field(word, 21, 16) % size;
    uint64_t value = (2ULL << ones % size) - 1;
    for (; size < 64; size *= 2)
        value |= value << size;
    value = turn ? value >> turn | value << (64 - turn) : value;
    return word >> 31 ? value : (uint32_t)value;
}

static void decode_move_wide(uint32_t word, struct instruction *out)
{
    unsigned rd = or_zero(word, 0), shift = field(word, 22, 21) * 16, kind = field(word, 30, 29);
    uint64_t bits = (uint64_t)field(word, 20, 5) << shift;
    if (kind == 3) {
        emit_and(out, rd, rd, ~(0xffffULL << shift));
        emit_or(out, rd, rd, bits);
    } else {
        emit_set(out, rd, kind ? bits : word >> 31 ? ~bits : (uint32_t)~bits);
    }
}

static void decode_immediate(uint32_t word, struct instruction *out)
{
    unsigned rd = field(word, 4, 0), rn = field(word, 9, 5), kind = field(word, 30, 29);
    int64_t number;
    switch (field(word, 25, 23)) {
    case 0:
    case 1: /* adr, adrp */
        number = sign_extend(field(word, 23, 5) << 2 | kind, 21);
        return emit_set(out, or_zero(word, 0),
                        word >> 31 ? (out->address & ~0xfffULL) + number * 4096
                                   : out->address + number);
    case 2: /* add, sub */
        number = field(word, 21, 10) << field(word, 22, 22) * 12;
        if (kind == 3)
            emit_bound(out, rn, number + 1);
        if (word >> 31 && !(kind & 1))
            return emit_add(out, rd, rn, kind ? -number : number);
        break;
    case 4:
        if (kind == 0)
            return emit_and(out, rd, or_zero(word, 5), logical_immediate(word));
        if (kind == 1)
            return emit_or(out, rd, or_zero(word, 5), logical_immediate(word));
        break;
    case 5:
        return decode_move_wide(word, out);
    }
    emit_clobber(out, or_zero(word, 0));
}

static void decode_register(uint32_t word, struct instruction *out)
{
    unsigned rd = or_zero(word, 0), rn = or_zero(word, 5), rm = or_zero(word, 16);
    unsigned shift = field(word, 15, 10);
    bool subtracts = word >> 30 & 1, sets_flags = word >> 29 & 1;
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        return emit_add(out, rd, rm, 0);
    if ((word & 0x1fe00000) == 0x1a400000) /* ccmp */
        return;
    if ((word & 0x9fe00000) == 0x8b200000) { /* add and sub, with an extended register */
        int size = 1 << field(word, 14, 13);
        emit_extend(out, REG_TEMP, rm, word >> 15 & 1 ? -size : size);
        rd = sets_flags ? rd : field(word, 4, 0);
        rn = field(word, 9, 5);
        shift &= 7;
        if (size < 8)
            rm = REG_TEMP;
    } else if ((word & 0x9fe00000) != 0x8b000000) { /* The same, with a shifted one. */
        return emit_clobber(out, rd);
    }
    if (sets_flags)
        emit_compare(out, rn, rm);
    (subtracts ? emit_subtract : emit_sum)(out, rd, rn, rm, shift);
}

static void decode_pair(uint32_t word, struct instruction *out)
{
    unsigned rn = field(word, 9, 5), mode = field(word, 24, 23);
    bool is_vector = word >> 26 & 1, loads = word >> 22 & 1;
    int size = is_vector ? 4 << (word >> 30) : word >> 31 ? 8 : 4;
    if (!is_vector && !loads && word >> 30 == 1) /* stgp */
        size = 16;
    int64_t offset = sign_extend(field(word, 21, 15), 7) * size;
    emit_add(out, REG_TEMP, rn, mode == 1 ? 0 : offset);
    if (mode == 3)
        emit_add(out, rn, rn, offset);
    if (!is_vector) {
        emit_transfer(out, loads, or_zero(word, 0), REG_TEMP, 0, size);
        emit_transfer(out, loads, or_zero(word, 10), REG_TEMP, size, size);
    }
    if (mode == 1)
        emit_add(out, rn, rn, offset);
}

static void decode_single(uint32_t word, struct instruction *out)
{
    unsigned rt = or_zero(word, 0), rn = field(word, 9, 5), kind = field(word, 23, 22);
    unsigned scale = word >> 30, mode = field(word, 11, 10);
    bool is_vector = word >> 26 & 1, moves = !is_vector && !(scale == 3 && kind == 2);
    int size = kind & 2 ? -(1 << scale) : 1 << scale;
    if (word >> 24 & 1) {
        if (moves)
            emit_transfer(out, kind, rt, rn, field(word, 21, 10) << scale, size);
    } else if (!(word >> 21 & 1)) {
        int64_t offset = sign_extend(field(word, 20, 12), 9);
        if (mode == 3)
            emit_add(out, rn, rn, offset);
        if (moves)
            emit_transfer(out, kind, rt, rn, mode & 1 ? 0 : offset, size);
        if (mode == 1)
            emit_add(out, rn, rn, offset);
    } else if (mode != 2) { /* Atomic operations and authenticated loads. */
        emit_clobber(out, is_vector ? REG_ZERO : rt);
    } else if (moves && kind) {
        emit_load_indexed(out, rt, rn, or_zero(word, 16), word >> 12 & 1 ? scale : 0, size);
    }
}

static void decode_memory(uint32_t word, struct instruction *out)
{
    bool is_vector = word >> 26 & 1;
    switch (field(word, 29, 28)) {
    case 0:
        if (is_vector) /* Structures, perhaps with an increment. */
            return emit_clobber(out, word >> 23 & 1 ? field(word, 9, 5) : REG_ZERO);
        emit_clobber(out, or_zero(word, 16)); /* Exclusive and ordered accesses. */
        if (word >> 22 & 1) {
            emit_clobber(out, or_zero(word, 0));
            emit_clobber(out, or_zero(word, 10));
        }
        return;
    case 1:
        if (!(word >> 24 & 1)) {
            out->literal.start = out->address + sign_extend(field(word, 23, 5), 19) * 4;
            out->literal.end = out->literal.start + (word >> 30 == 1 ? 8 : 4);
        } else if (!field(word, 23, 22)) {
            return;
        }
        return emit_clobber(out, is_vector ? REG_ZERO : or_zero(word, 0));
    case 2:
        return decode_pair(word, out);
    default:
        return decode_single(word, out);
    }
}

static void decode_control(uint32_t word, struct instruction *out)
{
    uint64_t near = out->address + sign_extend(field(word, 23, 5), 19) * 4;
    if (field(word, 30, 26) == 5) {
        emit_direct(out, word >> 31 ? FLOW_CALL : FLOW_JUMP,
                    out->address + sign_extend(word, 26) * 4);
    } else if (word >> 24 == 0x54) {
        unsigned condition = word & 15;
        emit_branch(out, near, condition < 2 ? EQUAL_IF_TAKEN + condition : EQUALITY_NONE);
    } else if (field(word, 30, 25) == 0x1a) { /* cbz, cbnz */
        emit_branch(out, near, EQUALITY_NONE);
    } else if (field(word, 30, 25) == 0x1b) { /* tbz, tbnz */
        emit_branch(out, out->address + sign_extend(field(word, 18, 5), 14) * 4, EQUALITY_NONE);
    } else if (word >> 25 == 0x6b) {
        unsigned kind = field(word, 23, 21);
        emit_indirect(out,
                      kind == 0   ? FLOW_JUMP
                      : kind == 1 ? FLOW_CALL
                                  : FLOW_RETURN,
                      kind == 2 && word >> 11 & 1 ? LR : or_zero(word, 5));
    } else if ((word & 0xffe0001f) == 0xd4000001) {
        out->is_system_call = true;
        emit_clobber(out, 0);
    } else if (word >> 24 == 0xd4) {
        out->flow = FLOW_TRAP;
    } else if (word >> 21 == 0x6a9) { /* mrs */
        emit_clobber(out, or_zero(word, 0));
    }
    out->is_padding = word == 0xd503201f;
}

/* Of the floating-point and vector instructions, few write a general register. */
static void decode_vector(uint32_t word, struct instruction *out)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 && !(0x8c >> field(word, 18, 16) & 1);
    bool extracts = (word & 0xbfe0ec00) == 0x0e002c00;
    bool counts = (word & 0xff20e000) == 0x0420e000 || (word & 0xfffff800) == 0x04bf5000;
    if (converts || extracts || counts)
        emit_clobber(out, or_zero(word, 0));
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        emit_clobber(out, field(word, 4, 0));
}

void decode_aarch64(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    (void)decoder;
    uint32_t word = load_u32(code, false);
    unsigned group = field(word, 28, 25);
    if (word >> 16 == 0) {
        out->flow = FLOW_TRAP;
        out->is_padding = !word;
    } else if (group >> 1 == 4) {
        decode_immediate(word, out);
    } else if (group >> 1 == 5) {
        decode_control(word, out);
    } else if ((group & 5) == 4) {
        decode_memory(word, out);
    } else if ((group & 7) == 5) {
        decode_register(word, out);
    } else {
        decode_vector(word, out);
    }
}
