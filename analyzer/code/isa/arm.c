/* 32-bit Arm: its own encoding, and what it shares with Thumb. */
#include "analyzer/code/isa/arm.h"

void arm_transfer(struct instruction *out, struct arm_access access, unsigned first,
                  unsigned second, int size)
{
    emit_add(out, REG_TEMP, access.base, access.indexes_first ? access.offset : 0);
    emit_transfer(out, access.loads, first, REG_TEMP, 0, size);
    if (second != REG_ZERO)
        emit_transfer(out, access.loads, second, REG_TEMP, 4, size);
    if (access.writes_back)
        emit_add(out, access.base, access.base, access.offset);
    if (access.base == ARM_PC)
        out->literal = (struct range){access.offset, access.offset + (second == REG_ZERO ? 4 : 8)};
}

void arm_transfer_list(struct instruction *out, struct arm_access access, unsigned list, int change)
{
    emit_add(out, REG_TEMP, access.base, access.offset);
    for (int offset = 0; list; list &= list - 1, offset += 4)
        emit_transfer(out, access.loads, __builtin_ctz(list), REG_TEMP, offset, 4);
    if (access.writes_back)
        emit_add(out, access.base, access.base, change);
}

void arm_coprocessor(struct instruction *out, uint32_t word)
{
    unsigned rn = field(word, 19, 16), rt = field(word, 15, 12);
    bool loads = word >> 20 & 1;
    int64_t offset = (word >> 23 & 1 ? 4 : -4) * (int64_t)(word & 0xff);
    if (field(word, 27, 21) == 0x62) { /* Two registers. */
        out->clobbers = loads ? 1U << rn | 1U << rt : 0;
    } else if (field(word, 27, 25) == 6) {
        if (word >> 21 & 1)
            emit_add(out, rn, rn, offset);
        else if (rn == ARM_PC)
            out->literal = (struct range){offset, offset + (word >> 8 & 1 ? 8 : 4)};
    } else if (field(word, 27, 24) == 14 && loads && word & 16 && rt != ARM_PC) {
        emit_clobber(out, rt);
    }
}

static void decode_data(uint32_t word, struct instruction *out)
{
    enum {
        AND = 0,
        SUB = 2,
        ADD = 4,
        CMP = 10,
        MOV = 13,
        BIC = 14,
        MVN = 15,
    };
    unsigned kind = field(word, 24, 21), rn = field(word, 19, 16), rd = field(word, 15, 12);
    unsigned rm = word & 15, turn = field(word, 11, 8) * 2, shift = field(word, 11, 7);
    int32_t number = turn ? (word & 0xff) >> turn | (word & 0xff) << (32 - turn) : word & 0xff;
    if (word >> 25 & 1) {
        if (kind == ADD || kind == SUB)
            return emit_add(out, rd, rn, kind == ADD ? number : -(int64_t)number);
        if (kind == AND || kind == BIC)
            return emit_and(out, rd, rn, kind == AND ? number : ~number);
        if (kind == MOV || kind == MVN)
            return emit_set(out, rd, kind == MOV ? number : ~number);
        if (kind == CMP)
            return emit_bound(out, rn, number + 1LL);
    } else if (!field(word, 6, 4)) {
        if (kind == ADD || kind == MOV)
            return emit_sum(out, rd, kind == ADD ? rn : REG_ZERO, rm, shift);
        if (kind == SUB)
            return emit_subtract(out, rd, rn, rm, shift);
        if (kind == CMP)
            return emit_compare(out, rn, rm);
    }
    if (kind >> 2 != 2)
        emit_clobber(out, rd);
}

static struct arm_access access_of(uint32_t word, int64_t distance)
{
    bool indexes_first = word >> 24 & 1;
    return (struct arm_access){.loads = word >> 20 & 1,
                               .indexes_first = indexes_first,
                               .writes_back = !indexes_first || word >> 21 & 1,
                               .base = field(word, 19, 16),
                               .offset = word >> 23 & 1 ? distance : -distance};
}

/* Multiplications, exclusive accesses, and loads and stores of halves and pairs. */
static void decode_extra(uint32_t word, struct instruction *out)
{
    unsigned rt = field(word, 15, 12), kind = field(word, 6, 5);
    struct arm_access access = access_of(word, field(word, 11, 8) << 4 | (word & 15));
    if (!kind) {
        emit_clobber(out, word >> 24 & 1 ? REG_ZERO : access.base);
        return emit_clobber(out, field(word, 24, 23) && rt != ARM_PC ? rt : REG_ZERO);
    }
    bool is_pair = !access.loads && kind > 1;
    access.loads |= is_pair && kind == 2;
    if (word >> 22 & 1)
        return arm_transfer(out, access, rt, is_pair ? rt | 1 : REG_ZERO, is_pair ? 4 : 2);
    emit_clobber(out, access.writes_back ? access.base : REG_ZERO);
    if (access.loads)
        out->clobbers |= 1U << rt | 1U << (rt | is_pair);
}

static void decode_miscellaneous(uint32_t word, struct instruction *out)
{
    unsigned rd = field(word, 15, 12), half = field(word, 19, 16) << 12 | (word & 0xfff);
    if ((word & 0x0fffffd0) == 0x012fff10) {
        emit_indirect(out, word & 0x20 ? FLOW_CALL : FLOW_JUMP, word & 15);
    } else if (field(word, 27, 20) == 0x30) {
        emit_set(out, rd, half);
    } else if (field(word, 27, 20) == 0x34) {
        emit_and(out, rd, rd, 0xffff);
        emit_or(out, rd, rd, half << 16);
    } else if (!(word >> 25 & 1) && word & 0x80) {
        emit_clobber(out, field(word, 19, 16));
    } else if (rd != ARM_PC) {
        emit_clobber(out, rd);
    }
}

static void decode_single(uint32_t word, struct instruction *out)
{
    unsigned rt = field(word, 15, 12);
    int size = word >> 22 & 1 ? 1 : 4;
    struct arm_access access = access_of(word, word & 0xfff);
    if (!(word >> 25 & 1))
        return arm_transfer(out, access, rt, REG_ZERO, size);
    if ((word & 0x0ff000f0) == 0x07f000f0)
        out->flow = FLOW_TRAP;
    else if (word & 16) /* Media instructions. */
        emit_clobber(out, field(word, 24, 23) == 2 ? access.base : rt);
    else if (access.loads && field(word, 24, 23) == 3 && !access.writes_back && !field(word, 6, 5))
        emit_load_indexed(out, rt, access.base, word & 15, field(word, 11, 7), size);
    else
        out->clobbers = access.loads << rt | access.writes_back << access.base;
}

static void decode_multiple(uint32_t word, struct instruction *out)
{
    int size = 4 * __builtin_popcount(word & 0xffff);
    bool ascends = word >> 23 & 1;
    struct arm_access access = access_of(word, 0);
    access.offset = (ascends ? 0 : -size) + (access.indexes_first == ascends ? 4 : 0);
    access.writes_back = word >> 21 & 1;
    arm_transfer_list(out, access, word & 0xffff, ascends ? size : -size);
}

static void decode_word(uint32_t word, struct instruction *out)
{
    unsigned group = field(word, 27, 25), condition = word >> 28;
    uint64_t target = out->address + 8 + sign_extend(word, 24) * 4;
    out->size = 4;
    out->is_padding = word == 0xe320f000 || word == 0xe1a00000 || !word;
    if (condition == 15) {
        if (group == 5)
            emit_direct(out, FLOW_CALL, target + (word >> 23 & 2));
        else if ((word & 0x0f100000) == 0x04000000 && (word & 15) != 15) /* vld1 and its like. */
            emit_clobber(out, field(word, 19, 16));
        return;
    }
    out->predicate = condition == ARM_ALWAYS ? 0 : condition + 1;
    if (group == 0 && (word & 0x90) == 0x90) {
        decode_extra(word, out);
    } else if (group < 2) {
        ((word & 0x01900000) == 0x01000000 ? decode_miscellaneous : decode_data)(word, out);
    } else if (group < 4) {
        decode_single(word, out);
    } else if (group == 4) {
        decode_multiple(word, out);
    } else if (group == 5) {
        emit_direct(out, word >> 24 & 1 ? FLOW_CALL : FLOW_JUMP, target);
    } else if (field(word, 27, 24) == 15) {
        out->is_system_call = true;
        emit_clobber(out, 0);
    } else {
        arm_coprocessor(out, word);
    }
}

/* Reading the program counter gives a constant, and writing it is a jump. */
static void settle_program_counter(struct instruction *out, uint64_t value)
{
    bool reads = out->via == ARM_PC, writes = out->clobbers >> ARM_PC & 1, returns = false;
    for (const struct operation *each = out->operations; each < out->operations + out->count;
         each++) {
        reads |= each->a == ARM_PC || each->b == ARM_PC;
        writes |= each->reg == ARM_PC && each->kind != OP_STORE;
        returns |=
            each->a == ARM_SP || (each->reg == ARM_PC && (each->a == ARM_LR || each->b == ARM_LR));
    }
    if (reads) {
        memmove(out->operations + 1, out->operations, out->count++ * sizeof *out->operations);
        out->operations[0] = (struct operation){
            .kind = OP_ADD, .reg = ARM_PC, .a = REG_ZERO, .b = REG_ZERO, .number = value};
    }
    if (writes)
        emit_indirect(out, returns ? FLOW_RETURN : FLOW_JUMP, ARM_PC);
    else if (out->flow == FLOW_JUMP && out->via == ARM_LR)
        out->flow = FLOW_RETURN;
    if (out->literal.start != out->literal.end)
        out->literal = (struct range){out->literal.start + value, out->literal.end + value};
}

void decode_arm(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    uint64_t machine_code_counter = out->address + 8;
    if (decoder->is_thumb)
        machine_code_counter = decode_thumb(decoder, code, out);
    else
        decode_word(load_u32(code, false), out);
    settle_program_counter(out, machine_code_counter);
    if (out->flow == FLOW_JUMP && (out->predicate == 1 || out->predicate == 2))
        out->equality = out->predicate == 1 ? EQUAL_IF_TAKEN : EQUAL_IF_NOT_TAKEN;
}
