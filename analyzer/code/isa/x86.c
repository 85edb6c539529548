/* x86-64 and i386. */
#include "analyzer/code/isa/decoder.h"
#include "analyzer/code/isa/x86_encoding.h"

/* As in the encoding. */
enum {
    AX,
    CX,
    DX,
    BX,
    SP,
    BP,
    SI,
    DI,
    R11 = 11,
};

struct x86 {
    struct x86_encoding is;
    const struct machine_code *text;
    int word;
    struct instruction *out;
};

static unsigned slot(const struct x86 *x, unsigned number)
{
    static const uint8_t slots[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return number >= X86_RIP ? REG_ZERO : x->word == 8 && number < 8 ? slots[number] : number;
}

static void clobber(const struct x86 *x, unsigned number)
{
    emit_clobber(x->out, slot(x, number));
}

/* Without a REX prefix, byte registers 4 to 7 are the second bytes of 0 to 3. */
static void clobber_sized(const struct x86 *x, unsigned number, bool is_byte)
{
    clobber(x, is_byte && !x->is.rex && number != X86_NO_REGISTER ? number & 3 : number);
}

static bool is_whole(const struct x86 *x)
{
    return x->is.operand_size == x->word;
}

static bool in_memory(const struct x86 *x)
{
    return x->is.rm == X86_NO_REGISTER;
}

static unsigned opcode_register(const struct x86 *x)
{
    return (x->is.opcode & 7) | (x->is.rex & 1) << 3;
}

/* An operation on the address of the memory operand. */
static void emit_addressed(const struct x86 *x, enum operation_kind kind, unsigned reg, int size)
{
    const struct x86_encoding *is = &x->is;
    int64_t offset = is->displacement + (is->base == X86_RIP ? instruction_end(x->out) : 0);
    if (!is->has_segment)
        emit(x->out, (struct operation){.kind = kind,
                                        .reg = reg,
                                        .a = slot(x, is->base),
                                        .b = slot(x, is->index),
                                        .shift = is->scale,
                                        .size = size,
                                        .number = offset});
    else if (kind != OP_STORE)
        emit_clobber(x->out, reg);
}

static void read_operand(const struct x86 *x, unsigned reg, int size)
{
    if (in_memory(x))
        emit_addressed(x, OP_LOAD, reg, size);
    else
        emit_extend(x->out, reg, slot(x, x->is.rm), size);
}

static void push(const struct x86 *x, unsigned reg)
{
    int size = x->is.operand_size == 2 ? 2 : x->word;
    emit_store(x->out, reg, slot(x, SP), -size, size);
    emit_add(x->out, slot(x, SP), slot(x, SP), -size);
}

static void pop(const struct x86 *x, unsigned reg)
{
    int size = x->is.operand_size == 2 ? 2 : x->word;
    emit_load(x->out, REG_TEMP, slot(x, SP), 0, size);
    emit_add(x->out, slot(x, SP), slot(x, SP), size);
    emit_add(x->out, reg, REG_TEMP, 0);
}

enum arithmetic {
    ADD = 0,
    AND = 4,
    SUB = 5,
    XOR = 6,
    CMP = 7,
};

static void with_immediate(const struct x86 *x, enum arithmetic kind, unsigned number, bool is_byte)
{
    unsigned reg = slot(x, number);
    int64_t immediate = x->is.immediate;
    if (kind == CMP)
        emit_bound(x->out, is_byte ? REG_ZERO : reg,
                   (is_byte ? (uint8_t)immediate : immediate) + 1);
    else if (kind == AND && !is_byte && x->is.operand_size > 2)
        emit_and(x->out, reg, reg, is_whole(x) ? immediate : (uint32_t)immediate);
    else if ((kind == ADD || kind == SUB) && !is_byte && is_whole(x))
        emit_add(x->out, reg, reg, kind == ADD ? immediate : -immediate);
    else
        clobber_sized(x, number, is_byte);
}

static void decode_arithmetic(const struct x86 *x)
{
    const struct x86_encoding *is = &x->is;
    unsigned kind = is->opcode >> 3, form = is->opcode & 7;
    if (form >= 4)
        return with_immediate(x, kind, AX, form == 4);
    unsigned to = form & 2 ? is->reg : is->rm, from = form & 2 ? is->rm : is->reg;
    bool is_followed = form & 1 && is_whole(x) && to != X86_NO_REGISTER;
    unsigned other = in_memory(x) ? REG_TEMP : slot(x, from);
    if (is_followed && in_memory(x))
        read_operand(x, REG_TEMP, x->word);
    if (kind == CMP)
        emit_compare(x->out, is_followed ? slot(x, to) : REG_ZERO, is_followed ? other : REG_ZERO);
    else if (is_followed && kind == ADD)
        emit_sum(x->out, slot(x, to), slot(x, to), other, 0);
    else if (is_followed && kind == SUB)
        emit_subtract(x->out, slot(x, to), slot(x, to), other, 0);
    else
        clobber_sized(x, to, !(form & 1));
}

static void decode_call(const struct x86 *x)
{
    uint64_t next = instruction_end(x->out), target = next + x->is.immediate;
    if (x->word == 4 && target == next) { /* Only to learn the address. */
        emit_set(x->out, REG_TEMP, next);
        return push(x, REG_TEMP);
    }
    emit_direct(x->out, FLOW_CALL, target);
    /* The same through a function: mov (%esp),reg; ret */
    struct bytes callee = x->word == 4 ? machine_code_at(x->text, target) : (struct bytes){0};
    if (callee.size >= 4 && (load_u32(callee.data, false) & 0xffffc7ff) == 0xc324048b) {
        x->out->helper = HELPER_INCLUDED;
        emit_set(x->out, slot(x, callee.data[1] >> 3), next);
    }
}

static void decode_branch(const struct x86 *x)
{
    unsigned condition = x->is.opcode & 15;
    emit_branch(x->out, instruction_end(x->out) + x->is.immediate,
                condition >> 1 == 2 ? EQUAL_IF_TAKEN + (condition & 1) : EQUALITY_NONE);
}

static void decode_group_5(const struct x86 *x)
{
    unsigned kind = x->is.reg & 7;
    if (kind < 2)
        return clobber(x, x->is.rm);
    read_operand(x, REG_TEMP, x->word);
    if (kind == 6)
        push(x, REG_TEMP);
    else if (kind == 7)
        x->out->flow = FLOW_INVALID;
    else
        emit_indirect(x->out, kind < 4 ? FLOW_CALL : FLOW_JUMP, REG_TEMP);
}

/* Returns false if the opcode has nothing to do with the stack or with control. */
static bool decode_stack_or_control(const struct x86 *x)
{
    struct instruction *out = x->out;
    unsigned sp = slot(x, SP), bp = slot(x, BP);
    switch (x->is.opcode) {
    case 0x50 ... 0x57:
        push(x, slot(x, opcode_register(x)));
        break;
    case 0x58 ... 0x5f:
        pop(x, slot(x, opcode_register(x)));
        break;
    case 0x06: /* Segment registers, numbers and flags. */
    case 0x0e:
    case 0x16:
    case 0x1e:
    case 0x68:
    case 0x6a:
    case 0x9c:
        push(x, REG_ZERO);
        break;
    case 0x07:
    case 0x17:
    case 0x1f:
    case 0x8f:
    case 0x9d:
        pop(x, slot(x, x->is.rm));
        break;
    case 0x60: /* pusha, popa, enter */
    case 0x61:
    case 0xc8:
        out->clobbers = 0xff;
        break;
    case 0xc9: /* leave */
        emit_add(out, sp, bp, 0);
        pop(x, bp);
        break;
    case 0x70 ... 0x7f:
        decode_branch(x);
        break;
    case 0xe0 ... 0xe3: /* loop */
        clobber(x, CX);
        decode_branch(x);
        break;
    case 0xc2:
    case 0xc3:
        pop(x, REG_TEMP);
        emit_indirect(out, FLOW_RETURN, REG_TEMP);
        out->popped = x->is.immediate;
        break;
    case 0xe8:
        decode_call(x);
        break;
    case 0xe9:
    case 0xeb:
        emit_direct(out, FLOW_JUMP, instruction_end(out) + x->is.immediate);
        break;
    case 0xcc:
        out->is_padding = true;
        break;
    case 0xca: /* Far returns and jumps, and hlt. */
    case 0xcb:
    case 0xcf:
    case 0xea:
    case 0xf4:
        out->flow = FLOW_TRAP;
        break;
    case 0xcd:
        out->is_system_call = true;
        clobber(x, AX);
        break;
    case 0xff:
        decode_group_5(x);
        break;
    default:
        return false;
    }
    return true;
}

static bool decode_move(const struct x86 *x)
{
    const struct x86_encoding *is = &x->is;
    unsigned reg = slot(x, is->reg), rm = slot(x, is->rm);
    if (is->operand_size == 2)
        return false;
    switch (is->opcode) {
    case 0x63:
        read_operand(x, reg, -4);
        break;
    case 0x89:
        if (in_memory(x))
            emit_addressed(x, OP_STORE, reg, is->operand_size);
        else
            emit_extend(x->out, rm, reg, is->operand_size);
        x->out->is_padding = is_whole(x) && reg == rm;
        break;
    case 0x8b:
        read_operand(x, reg, is->operand_size);
        break;
    case 0x8d:
        emit_addressed(x, OP_ADD, reg, 0);
        if (!is_whole(x))
            emit_extend(x->out, reg, reg, 4);
        x->out->is_padding =
            is_whole(x) && is->base == is->reg && is->index == X86_NO_REGISTER && !is->displacement;
        break;
    case 0x98:
        emit_extend(x->out, slot(x, AX), slot(x, AX), -is->operand_size / 2);
        break;
    case 0xb8 ... 0xbf:
    case 0xc7:
        emit_set(x->out, is->opcode == 0xc7 ? rm : slot(x, opcode_register(x)),
                 is->operand_size == 8 ? is->immediate : (uint32_t)is->immediate);
        break;
    default:
        return false;
    }
    return true;
}

/* The general registers that each opcode writes, where nothing above says more:
 *   r  ModRM's reg    m  its r/m    x  both    o  the one in the opcode    (capitals: as bytes)
 *   a  ax             d  ax and dx  s  those of string instructions        c  ax, bx, cx and dx */
static const char one_byte_writes[] = "................"
                                      "................"
                                      ".......a.......a"
                                      ".......a.......a"
                                      "oooooooooooooooo"
                                      "................"
                                      "...r.....r.rssss"
                                      "................"
                                      "......XxMmRrmr.."
                                      ".oooooooad.....a"
                                      "aa..ssss..ssssss"
                                      "OOOOOOOOoooooooo"
                                      "Mm..rrMm........"
                                      "MmMmaa.a........"
                                      "....aa......aa.."
                                      "..............M.";
static const char two_byte_writes[] = ".drr............"
                                      "................"
                                      "............rr.."
                                      ".ddd............"
                                      "rrrrrrrrrrrrrrrr"
                                      "r..............."
                                      "................"
                                      "..............m."
                                      "................"
                                      "MMMMMMMMMMMMMMMM"
                                      "..c.mm.....mmm.r"
                                      "Mm.m..rrr.mmrrrr"
                                      "Xx...r.doooooooo"
                                      ".......r........"
                                      "................"
                                      "................";

static void clobber_as(const struct x86 *x, char kind)
{
    bool is_byte = kind >= 'A' && kind <= 'Z';
    kind |= 0x20;
    if (kind == 'r' || kind == 'x')
        clobber_sized(x, x->is.reg, is_byte);
    if (kind == 'm' || kind == 'x')
        clobber_sized(x, x->is.rm, is_byte);
    if (kind == 'o')
        clobber_sized(x, opcode_register(x), is_byte);
    unsigned fixed = kind == 'a'   ? 1 << AX
                     : kind == 'd' ? 1 << AX | 1 << DX
                     : kind == 'c' ? 1 << AX | 1 << BX | 1 << CX | 1 << DX
                     : kind == 's' ? 1 << AX | 1 << CX | 1 << SI | 1 << DI
                                   : 0;
    for (; fixed; fixed &= fixed - 1)
        clobber(x, __builtin_ctz(fixed));
}

static void decode_one_byte(const struct x86 *x)
{
    const struct x86_encoding *is = &x->is;
    unsigned opcode = is->opcode, kind = is->reg & 7;
    if (decode_move(x) || decode_stack_or_control(x))
        return;
    if (opcode == 0 && !is->reg && is->base == AX && is->size == 2) {
        x->out->flow = FLOW_INVALID; /* Zeros. */
    } else if (opcode < 0x40 && (opcode & 7) < 6) {
        decode_arithmetic(x);
    } else if (opcode >= 0x80 && opcode <= 0x83) {
        with_immediate(x, kind, is->rm, !(opcode & 1));
    } else if (opcode == 0xf6 || opcode == 0xf7) {
        clobber_as(x, kind < 2 ? '.' : kind > 3 ? 'd' : opcode & 1 ? 'm' : 'M');
    } else if (opcode == 0x90 && !(is->rex & 1)) {
        x->out->is_padding = !is->repeat;
    } else if (opcode >= 0x90 && opcode <= 0x97) {
        clobber(x, AX);
        clobber_as(x, 'o');
    } else if (opcode == 0xc1 && kind == 4 && is_whole(x)) {
        emit_sum(x->out, slot(x, is->rm), REG_ZERO, slot(x, is->rm), is->immediate & 63);
    } else {
        clobber_as(x, one_byte_writes[opcode]);
    }
}

static void decode_two_byte(const struct x86 *x)
{
    const struct x86_encoding *is = &x->is;
    unsigned opcode = is->opcode;
    if (is->is_vex && (opcode >> 4 == 4 || opcode >> 4 == 9)) /* Mask registers. */
        return clobber_as(x, opcode == 0x93 ? 'r' : '.');
    switch (opcode) {
    case 0x05:
        x->out->is_system_call = true;
        clobber(x, AX);
        clobber(x, CX);
        return clobber(x, R11);
    case 0x0b: /* ud2, ud1, ud0 */
    case 0xb9:
    case 0xff:
        x->out->flow = FLOW_TRAP;
        return;
    case 0x1f:
        x->out->is_padding = true;
        return;
    case 0x80 ... 0x8f:
        return decode_branch(x);
    case 0xa0:
    case 0xa8:
        return push(x, REG_ZERO);
    case 0xa1:
    case 0xa9:
        return pop(x, REG_ZERO);
    case 0x7e: /* With f3, it moves between vector registers. */
        if (is->repeat)
            return;
        break;
    case 0x2c: /* Without a prefix, they convert to MMX registers. */
    case 0x2d:
        if (!is->repeat)
            return;
        break;
    case 0xba: /* bt */
        if ((is->reg & 7) == 4)
            return;
        break;
    case 0xb0: /* cmpxchg */
    case 0xb1:
        clobber(x, AX);
        break;
    }
    clobber_as(x, two_byte_writes[opcode]);
}

static void decode_three_byte(const struct x86 *x)
{
    const struct x86_encoding *is = &x->is;
    unsigned opcode = is->opcode;
    if (is->map == 2 && is->is_vex && (opcode == 0xf3 || opcode == 0xf6)) /* blsr, mulx */
        clobber(x, is->vex_register);
    if (opcode >= 0xf0 && opcode != 0xf3 && (opcode != 0xf1 || is->repeat))
        clobber(x, is->reg);
    else if (is->map == 3 && opcode >= 0x14 && opcode <= 0x17) /* pextr */
        clobber(x, is->rm);
    else if (is->map == 3 && (opcode == 0x61 || opcode == 0x63)) /* pcmpestri */
        clobber(x, CX);
}

void decode_x86(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    struct x86 x = {.text = decoder->text, .out = out};
    x.word = decoder->text->arch->word_size;
    if (!x86_split(code, x.word == 8, &x.is)) {
        out->flow = FLOW_INVALID;
        return;
    }
    out->size = x.is.size;
    if (x.is.map == 0)
        decode_one_byte(&x);
    else if (x.is.map == 1)
        decode_two_byte(&x);
    else if (x.is.map <= 3)
        decode_three_byte(&x);
    /* Zeros pad sections, and an odd one must not swallow the next instruction. */
    if (out->flow == FLOW_INVALID) {
        out->size = 1;
        out->is_padding = !*code;
    }
}
