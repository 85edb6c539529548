/* z/Architecture. Floating-point registers are followed only where general ones are kept in
 * them. */
#include "analyzer/code/isa/decoder.h"

enum {
    LINK = 14,
    ALWAYS = 15,
};

struct s390 {
    uint64_t bits; /* The instruction, from the top of 48 bits. */
    struct instruction *out;
};

/* The nth group of four bits. */
static unsigned nibble(struct s390 s, unsigned n)
{
    return s.bits >> (44 - 4 * n) & 15;
}

static unsigned address_register(struct s390 s, unsigned n)
{
    return nibble(s, n) ?: REG_ZERO;
}

static int64_t short_displacement(struct s390 s)
{
    return s.bits >> 16 & 0xfff;
}

static int64_t long_displacement(struct s390 s)
{
    return (int8_t)(s.bits >> 8) * 4096 + short_displacement(s);
}

static int64_t halfword(struct s390 s)
{
    return (int16_t)(s.bits >> 16);
}

static unsigned float_slot(unsigned number)
{
    return 16 + (number & 8) + (number & 1) * 4 + (number >> 1 & 3);
}

static void addressed(struct s390 s, enum operation_kind kind, int size, int64_t displacement)
{
    emit(s.out, (struct operation){.kind = kind,
                                   .reg = nibble(s, 2),
                                   .a = address_register(s, 4),
                                   .b = address_register(s, 3),
                                   .shift = 0,
                                   .size = size,
                                   .number = displacement});
}

static void set_condition(unsigned mask, struct instruction *out)
{
    out->is_conditional = mask != ALWAYS;
    out->equality = mask == 8        ? EQUAL_IF_TAKEN
                    : mask >> 1 == 3 ? EQUAL_IF_NOT_TAKEN
                                     : EQUALITY_NONE;
    if (!mask) {
        out->flow = FLOW_NEXT;
        out->is_padding = true;
    }
}

static void branch(struct s390 s, unsigned mask, int64_t halfwords)
{
    emit_direct(s.out, FLOW_JUMP, s.out->address + halfwords * 2);
    set_condition(mask, s.out);
    if (halfwords == 1 && mask) /* Into its own second half, which is no instruction. */
        s.out->flow = mask == ALWAYS ? FLOW_TRAP : FLOW_NEXT;
}

/* With another register than r14, it only learns an address or steps over constants. */
static void branch_and_save(struct s390 s, int64_t halfwords)
{
    bool calls = nibble(s, 2) == LINK || nibble(s, 2) == 0;
    emit_direct(s.out, calls ? FLOW_CALL : FLOW_JUMP, s.out->address + halfwords * 2);
    if (!calls)
        emit_set(s.out, nibble(s, 2), instruction_end(s.out));
}

static void decode_a7(struct s390 s)
{
    unsigned reg = nibble(s, 2);
    switch (nibble(s, 3)) {
    case 4:
        return branch(s, reg, halfword(s));
    case 5:
        return branch_and_save(s, halfword(s));
    case 6: /* brct, brctg */
    case 7:
        branch(s, 1, halfword(s));
        return emit_clobber(s.out, reg);
    case 9:
        return emit_set(s.out, reg, halfword(s));
    case 11:
        return emit_add(s.out, reg, reg, halfword(s));
    case 8:
    case 10:
    case 12:
    case 13:
        return emit_clobber(s.out, reg);
    }
}

/* Those with a 32-bit immediate. */
static void decode_long(struct s390 s, unsigned opcode)
{
    unsigned reg = nibble(s, 2);
    int64_t number = (int32_t)s.bits;
    switch (opcode << 4 | nibble(s, 3)) {
    case 0xc00:
        return emit_set(s.out, reg, s.out->address + number * 2);
    case 0xc01:
        return emit_set(s.out, reg, number);
    case 0xc04:
        return branch(s, reg, number);
    case 0xc05:
        return branch_and_save(s, number);
    case 0xc28:
        return emit_add(s.out, reg, reg, number);
    case 0xc2a: /* algfi, slgfi */
        return emit_add(s.out, reg, reg, (uint32_t)number);
    case 0xc24:
        return emit_add(s.out, reg, reg, -(int64_t)(uint32_t)number);
    case 0xc2e:
    case 0xc2f:
        return emit_bound(s.out, reg, number + 1);
    case 0xc2c: /* Comparisons and stores. */
    case 0xc2d:
    case 0xc47:
    case 0xc4b:
    case 0xc4f:
        return;
    default:
        return emit_clobber(s.out, reg);
    }
}

static void decode_b3(struct s390 s, unsigned function)
{
    unsigned first = nibble(s, 6), second = nibble(s, 7);
    if (function == 0xc1)
        emit_add(s.out, float_slot(first), second, 0);
    else if (function == 0xcd)
        emit_add(s.out, first, float_slot(second), 0);
    else if (function >= 0x98 && function <= 0xae && function & 8) /* Conversions to integers. */
        emit_clobber(s.out, first);
}

static void decode_b9(struct s390 s, unsigned function)
{
    unsigned first = nibble(s, 6), second = nibble(s, 7);
    switch (function) {
    case 0x02: /* ltgr, lgr */
    case 0x04:
        return emit_add(s.out, first, second, 0);
    case 0x08:
        return emit_sum(s.out, first, first, second, 0);
    case 0x09:
        return emit_subtract(s.out, first, first, second, 0);
    case 0xe8:
        return emit_sum(s.out, first, second, nibble(s, 4), 0);
    case 0x14:
        return emit_extend(s.out, first, second, -4);
    case 0x20:
    case 0x21:
        return emit_compare(s.out, first, second);
    case 0x30: /* Other comparisons. */
    case 0x31:
    case 0x60:
    case 0x61:
    case 0x72:
    case 0x73:
        return;
    case 0x0d: /* Those that write a pair. */
    case 0x1d:
    case 0x83:
    case 0x86:
    case 0x87:
    case 0x96:
    case 0x97:
        emit_clobber(s.out, first | 1);
        break;
    }
    emit_clobber(s.out, first);
}

static void decode_e3(struct s390 s, unsigned function)
{
    switch (function) {
    case 0x04:
        return addressed(s, OP_LOAD, 8, long_displacement(s));
    case 0x14:
        return addressed(s, OP_LOAD, -4, long_displacement(s));
    case 0x24:
        return addressed(s, OP_STORE, 8, long_displacement(s));
    case 0x71:
        return addressed(s, OP_ADD, 0, long_displacement(s));
    case 0x08: /* ag */
        addressed(s, OP_LOAD, 8, long_displacement(s));
        s.out->operations[0].reg = REG_TEMP;
        return emit_sum(s.out, nibble(s, 2), nibble(s, 2), REG_TEMP, 0);
    case 0x20: /* Comparisons, stores and prefetches. */
    case 0x21:
    case 0x2f ... 0x31:
    case 0x34:
    case 0x36:
    case 0x3e:
    case 0x3f:
    case 0x50:
    case 0x55:
    case 0x59:
    case 0x70:
    case 0x72:
    case 0x79:
    case 0x8e:
        return;
    default:
        return emit_clobber(s.out, nibble(s, 2));
    }
}

static void decode_eb(struct s390 s, unsigned function)
{
    unsigned first = nibble(s, 2), last = nibble(s, 3);
    if (function == 0x04 || function == 0x24) { /* lmg, stmg */
        emit_add(s.out, REG_TEMP, address_register(s, 4), long_displacement(s));
        for (unsigned i = 0; i <= ((last - first) & 15); i++)
            emit_transfer(s.out, function == 0x04, (first + i) & 15, REG_TEMP, 8 * i, 8);
    } else if (function < 0x20 || function == 0x30 || function == 0x80 || function == 0x81 ||
               (function >= 0xdc && function != 0xe3 && function != 0xf3)) {
        emit_clobber(s.out, first);
    }
}

static void decode_ec(struct s390 s, unsigned function)
{
    unsigned first = nibble(s, 2), second = nibble(s, 3);
    switch (function) {
    case 0x64: /* Compare two registers and branch. */
    case 0x65:
    case 0x76:
    case 0x77:
        emit_compare(s.out, first, second);
        return branch(s, nibble(s, 8) & 14, halfword(s));
    case 0x7c ... 0x7f: /* The same with a number. */
        emit_bound(s.out, first, (s.bits >> 8 & 0xff) + 1);
        return branch(s, second & 14, halfword(s));
    case 0x44: /* brxhg, brxlg */
    case 0x45:
        branch(s, 1, halfword(s));
        break;
    case 0xd9:
        return emit_add(s.out, first, second, halfword(s));
    case 0x70 ... 0x73: /* Compare and trap. */
        return;
    }
    emit_clobber(s.out, first);
}

static void decode_classic(struct s390 s, unsigned opcode)
{
    struct instruction *out = s.out;
    unsigned first = nibble(s, 2), second = nibble(s, 3);
    switch (opcode) {
    case 0x00:
        out->flow = FLOW_INVALID;
        out->is_padding = !first && !second;
        return;
    case 0x07:
        emit_indirect(out, second == LINK ? FLOW_RETURN : FLOW_JUMP, second);
        return set_condition(second ? first : 0, out);
    case 0x0a:
        out->is_system_call = true;
        return emit_clobber(out, 2);
    case 0x0d:
        return second ? emit_indirect(out, FLOW_CALL, second)
                      : emit_set(out, first, instruction_end(out));
    case 0x41:
        return addressed(s, OP_ADD, 0, short_displacement(s));
    case 0x47:
    case 0x4d:
        addressed(s, OP_ADD, 0, short_displacement(s));
        out->operations[0].reg = REG_TEMP;
        emit_indirect(out, opcode == 0x47 ? FLOW_JUMP : FLOW_CALL, REG_TEMP);
        return set_condition(opcode == 0x47 ? first : ALWAYS, out);
    case 0x84: /* brxh, brxle */
    case 0x85:
        branch(s, 1, halfword(s));
        return emit_clobber(out, first);
    case 0x10 ... 0x14:
    case 0x16 ... 0x18:
    case 0x1a ... 0x1f:
    case 0x43:
    case 0x48:
    case 0x4a ... 0x4c:
    case 0x54:
    case 0x56 ... 0x58:
    case 0x5a ... 0x5f:
    case 0x71:
    case 0x88 ... 0x8f:
    case 0xa5:
    case 0xba:
    case 0xbf:
        return emit_clobber(out, first);
    }
}

void decode_s390x(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    (void)decoder;
    struct s390 s = {.bits = load_u64(code, true) >> 16, .out = out};
    out->size = code[0] < 0x40 ? 2 : code[0] < 0xc0 ? 4 : 6;
    switch (code[0]) {
    case 0xa7:
        return decode_a7(s);
    case 0xb2: /* ipm, ear, msr */
        if (code[1] == 0x22 || code[1] == 0x4f || code[1] == 0x52)
            emit_clobber(out, nibble(s, 6));
        return;
    case 0xb3:
        return decode_b3(s, code[1]);
    case 0xb9:
        return decode_b9(s, code[1]);
    case 0xc0:
    case 0xc2:
    case 0xc4:
        return decode_long(s, code[0]);
    case 0xc6: /* exrl runs a copy of the instruction that it points to. */
        if (!nibble(s, 3)) {
            out->literal.start = out->address + 2 * (int64_t)(int32_t)s.bits;
            out->literal.end = out->literal.start + 6;
        }
        return;
    case 0xe3:
        return decode_e3(s, code[5]);
    case 0xe7: /* vlgv */
        return emit_clobber(out, code[5] == 0x21 ? nibble(s, 2) : REG_ZERO);
    case 0xeb:
        return decode_eb(s, code[5]);
    case 0xec:
        return decode_ec(s, code[5]);
    default:
        return decode_classic(s, code[0]);
    }
}
