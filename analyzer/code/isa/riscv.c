/* RISC-V 64, with compressed instructions. */
#include "analyzer/code/isa/decoder.h"

enum {
    RA = 1,
    SP = 2,
    T0 = 5, /* The link register of the routines that save registers for -msave-restore. */
    A0 = 10,
};

static unsigned reg(uint32_t word, unsigned low)
{
    return field(word, low + 4, low) ?: REG_ZERO;
}

static void decode_link(unsigned rd, struct instruction *out)
{
    if (rd == RA || rd == T0)
        out->flow = FLOW_CALL;
    if (rd == T0)
        out->helper = HELPER_TO_RUN;
    if (rd != RA)
        emit_set(out, rd, instruction_end(out));
}

static void decode_jump_register(unsigned rd, unsigned rs, int64_t offset, struct instruction *out)
{
    emit_add(out, REG_TEMP, rs, offset);
    emit_indirect(out, rs == RA || rs == T0 ? FLOW_RETURN : FLOW_JUMP, REG_TEMP);
    decode_link(rd, out);
}

static void decode_branch(uint32_t word, struct instruction *out)
{
    unsigned kind = field(word, 14, 12);
    uint32_t distance = (word >> 31) << 12 | field(word, 7, 7) << 11 | field(word, 30, 25) << 5 |
                        field(word, 11, 8) << 1;
    emit_compare(out, reg(word, 15), reg(word, 20));
    emit_branch(out, out->address + sign_extend(distance, 13),
                kind < 2 ? EQUAL_IF_TAKEN + kind : EQUALITY_NONE);
}

static void decode_full(uint32_t word, uint32_t next, struct instruction *out)
{
    unsigned rd = reg(word, 7), rs1 = reg(word, 15), rs2 = reg(word, 20);
    unsigned kind = field(word, 14, 12);
    int64_t immediate = (int32_t)word >> 20, upper = (int32_t)(word & 0xfffff000);
    switch (word & 0x7f) {
    case 0x03:
        return emit_load(out, rd, rs1, immediate, kind & 4 ? 1 << (kind & 3) : -(1 << kind));
    case 0x23:
        return emit_store(out, rs2, rs1, (immediate & ~31) | field(word, 11, 7), 1 << (kind & 3));
    case 0x13:
        out->is_padding = word == 0x13;
        if (kind == 0)
            return emit_add(out, rd, rs1, immediate);
        if (kind == 1 && word >> 26 == 0)
            return emit_sum(out, rd, REG_ZERO, rs1, immediate);
        if (kind == 7)
            return emit_and(out, rd, rs1, immediate);
        break;
    case 0x1b: /* addiw */
        if (kind)
            break;
        emit_add(out, rd, rs1, immediate);
        return emit_extend(out, rd, rd, -4);
    case 0x33:
        if (kind == 0 && word >> 25 == 0)
            return emit_sum(out, rd, rs1, rs2, 0);
        if (kind == 0 && word >> 25 == 0x20)
            return emit_subtract(out, rd, rs1, rs2, 0);
        if (word >> 25 == 0x10) /* sh1add to sh3add */
            return emit_sum(out, rd, rs2, rs1, kind / 2);
        break;
    case 0x17: /* auipc. With the jalr that follows it, it is a direct jump or call. */
        emit_set(out, rd, out->address + upper);
        if ((next & 0x707f) != 0x67 || reg(next, 15) != rd)
            return;
        out->size = 8;
        emit_direct(out, FLOW_JUMP, out->address + upper + ((int32_t)next >> 20));
        return decode_link(reg(next, 7), out);
    case 0x37:
        return emit_set(out, rd, upper);
    case 0x63:
        return decode_branch(word, out);
    case 0x67:
        return decode_jump_register(rd, rs1, immediate, out);
    case 0x6f:
        emit_direct(out, FLOW_JUMP,
                    out->address + sign_extend((word >> 31) << 20 | (word & 0xff000) |
                                                   field(word, 20, 20) << 11 |
                                                   field(word, 30, 21) << 1,
                                               21));
        return decode_link(rd, out);
    case 0x73:
        out->is_system_call = word == 0x73;
        if (word == 0x00100073)
            out->flow = FLOW_TRAP;
        return emit_clobber(out, out->is_system_call ? A0 : rd);
    case 0x53: /* Floating point: comparisons, conversions and moves to integers. */
        if (word >> 27 == 0x14 || word >> 27 == 0x18 || word >> 27 == 0x1c)
            break;
        return;
    case 0x2f:
    case 0x3b:
        break;
    default:
        return;
    }
    emit_clobber(out, rd);
}

/* Gathers the bits of an immediate. `places` tells where each of bits 12 down to 2 belongs, in
 * hexadecimal, or has '.' for a bit that is no part of it. */
static uint32_t scattered(uint32_t half, const char *places)
{
    uint32_t number = 0;
    for (unsigned bit = 12; *places; places++, bit--)
        if (*places != '.')
            number |= (half >> bit & 1) << (*places <= '9' ? *places - '0' : *places - 'a' + 10);
    return number;
}

static void decode_compressed_register(uint32_t half, struct instruction *out)
{
    unsigned rd = reg(half, 7), rs2 = reg(half, 2);
    bool second_form = half >> 12 & 1;
    if (rs2 != REG_ZERO)
        emit_sum(out, rd, second_form ? rd : REG_ZERO, rs2, 0);
    else if (rd != REG_ZERO)
        decode_jump_register(second_form ? RA : REG_ZERO, rd, 0, out);
    else
        out->flow = FLOW_TRAP;
}

static void decode_compressed(uint32_t half, struct instruction *out)
{
    unsigned rd = reg(half, 7), high = 8 + field(half, 9, 7), low = 8 + field(half, 4, 2);
    int64_t small = sign_extend(field(half, 12, 12) << 5 | field(half, 6, 2), 6);
    switch ((half & 3) << 3 | half >> 13) { /* In octal: the quadrant, then the function. */
    case 000:
        if (half)
            return emit_add(out, low, SP, scattered(half, "54987623"));
        out->flow = FLOW_TRAP;
        out->is_padding = true;
        return;
    case 002:
        return emit_load(out, low, high, scattered(half, "543...26"), -4);
    case 003:
    case 007:
        return emit_transfer(out, half >> 13 == 3, low, high, scattered(half, "543...76"), 8);
    case 010:
        out->is_padding = half == 1;
        return emit_add(out, rd, rd, small);
    case 011:
        emit_add(out, rd, rd, small);
        return emit_extend(out, rd, rd, -4);
    case 012:
        return emit_set(out, rd, small);
    case 013:
        if (rd == SP)
            return emit_add(out, SP, SP, sign_extend(scattered(half, "9.....46875"), 10));
        return emit_set(out, rd, small * 4096);
    case 014:
        if (field(half, 11, 10) == 2)
            return emit_and(out, high, high, small);
        return emit_clobber(out, high);
    case 015:
        return emit_direct(out, FLOW_JUMP,
                           out->address + sign_extend(scattered(half, "b498a673215"), 12));
    case 016:
    case 017:
        return emit_branch(out, out->address + sign_extend(scattered(half, "843...76215"), 9),
                           EQUALITY_NONE);
    case 020:
        return emit_sum(out, rd, REG_ZERO, rd, small & 63);
    case 022:
        return emit_clobber(out, rd);
    case 023:
        return emit_load(out, rd, SP, scattered(half, "5.....43876"), 8);
    case 024:
        return decode_compressed_register(half, out);
    case 027:
        return emit_store(out, reg(half, 2), SP, scattered(half, "543876"), 8);
    }
}

void decode_riscv(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    (void)decoder;
    if ((*code & 3) != 3)
        return decode_compressed(load_u16(code, false), out);
    out->size = 4;
    decode_full(load_u32(code, false), load_u32(code + 4, false), out);
}
