/* MIPS32 and MIPS64, up to release 6. A branch and its delay slot count as one instruction. */
#include "analyzer/code/isa/decoder.h"

enum {
    RA = 31,
    SYSTEM_CALL_CLOBBERS = 0x0300ff8e, /* at, v0, v1, a3, and the temporaries. */
};

struct fields {
    unsigned opcode, rs, rt, rd;
    int64_t immediate;
};

static unsigned reg(uint32_t word, unsigned low)
{
    return field(word, low + 4, low) ?: REG_ZERO;
}

static struct fields fields_of(uint32_t word)
{
    return (struct fields){.opcode = word >> 26,
                           .rs = reg(word, 21),
                           .rt = reg(word, 16),
                           .rd = reg(word, 11),
                           .immediate = (int16_t)word};
}

static bool is_release_6(const struct machine_code *text)
{
    return text->elf_flags >> 28 >= 9;
}

static void decode_special(uint32_t word, struct fields f, struct instruction *out)
{
    unsigned shift = field(word, 10, 6);
    switch (word & 63) {
    case 0x00: /* sll */
    case 0x38: /* dsll */
        out->is_padding = !word;
        return emit_sum(out, f.rd, REG_ZERO, f.rt, shift);
    case 0x0c:
        out->is_system_call = true;
        out->clobbers = SYSTEM_CALL_CLOBBERS;
        return;
    case 0x0d: /* break: compilers branch around it. */
        out->flow = FLOW_TRAP;
        return;
    case 0x20: /* add, addu, dadd, daddu */
    case 0x21:
    case 0x2c:
    case 0x2d:
        return emit_sum(out, f.rd, f.rs, f.rt, 0);
    case 0x22: /* sub, subu, dsub, dsubu */
    case 0x23:
    case 0x2e:
    case 0x2f:
        return emit_subtract(out, f.rd, f.rs, f.rt, 0);
    case 0x25: /* or */
        if (f.rs != REG_ZERO && f.rt != REG_ZERO)
            break;
        out->is_padding = f.rd == f.rs && f.rt == REG_ZERO;
        return emit_sum(out, f.rd, f.rs, f.rt, 0);
    case 0x0f:          /* sync */
    case 0x30 ... 0x36: /* Conditional traps. */
        return;
    }
    emit_clobber(out, f.rd);
}

static void decode_plain(uint32_t word, struct instruction *out)
{
    static const int8_t load_sizes[] = {-1, -2, 0, -4, 1, 2, 0, 4};
    struct fields f = fields_of(word);
    switch (f.opcode) {
    case 0x00:
        return decode_special(word, f, out);
    case 0x08: /* addi, addiu, daddi, daddiu */
    case 0x09:
    case 0x18:
    case 0x19:
        return emit_add(out, f.rt, f.rs, f.immediate);
    case 0x0b: /* sltiu */
        emit_bound(out, f.rs, f.immediate);
        return emit_clobber(out, f.rt);
    case 0x0c:
        return emit_and(out, f.rt, f.rs, word & 0xffff);
    case 0x0d:
        return emit_or(out, f.rt, f.rs, word & 0xffff);
    case 0x0f: /* lui */
        return emit_add(out, f.rt, f.rs, f.immediate * 0x10000);
    case 0x10 ... 0x12: /* Moves from a coprocessor. */
        return emit_clobber(out, field(word, 25, 21) < 4 ? f.rt : REG_ZERO);
    case 0x1c: /* mul, clz and others */
        return emit_clobber(out, f.rd);
    case 0x1f: /* ext, ins and rdhwr write rt; the byte shuffles write rd. */
        return emit_clobber(out, (word & 0x3b) == 0x20 ? f.rd : f.rt);
    case 0x20:
    case 0x21:
    case 0x23 ... 0x25:
    case 0x27:
        return emit_load(out, f.rt, f.rs, f.immediate, load_sizes[f.opcode & 7]);
    case 0x37:
        return emit_load(out, f.rt, f.rs, f.immediate, 8);
    case 0x2b:
        return emit_store(out, f.rt, f.rs, f.immediate, 4);
    case 0x3f:
        return emit_store(out, f.rt, f.rs, f.immediate, 8);
    case 0x0a: /* slti, xori, partial and linked loads, conditional stores */
    case 0x0e:
    case 0x1a:
    case 0x1b:
    case 0x22:
    case 0x26:
    case 0x30:
    case 0x34:
    case 0x38:
    case 0x3c:
        return emit_clobber(out, f.rt);
    }
}

static void decode_jump_register(struct fields f, bool links, struct instruction *out)
{
    /* The delay slot may change the register. */
    emit_add(out, REG_TEMP, f.rs, 0);
    emit_indirect(out, links ? FLOW_CALL : f.rs == RA ? FLOW_RETURN : FLOW_JUMP, REG_TEMP);
}

static void decode_link(uint64_t target, bool always, struct instruction *out)
{
    uint64_t next = out->address + 8;
    if (target == next) /* Only to learn the address. */
        return emit_set(out, RA, next);
    emit_direct(out, FLOW_CALL, target);
    out->is_conditional = !always;
}

/* Returns whether the instruction has a delay slot. */
static bool decode_delayed(uint32_t word, struct instruction *out)
{
    struct fields f = fields_of(word);
    uint64_t target = out->address + 4 + f.immediate * 4;
    unsigned test = field(word, 20, 16);
    switch (f.opcode) {
    case 0x00:
        if ((word & 0x3e) != 8)
            return false;
        decode_jump_register(f, word & 1 && f.rd != REG_ZERO, out);
        return true;
    case 0x01:
        if (test & 0x0c)
            return false;
        if (test & 0x10 && f.rs == REG_ZERO && !(test & 1))
            decode_link(out->address + 8, true, out); /* nal */
        else if (test & 0x10)
            decode_link(target, f.rs == REG_ZERO, out);
        else
            emit_branch(out, target, EQUALITY_NONE);
        out->is_conditional &= !(f.rs == REG_ZERO && test & 1);
        out->predicate = test & 2;
        return true;
    case 0x02:
    case 0x03:
        emit_direct(out, f.opcode & 1 ? FLOW_CALL : FLOW_JUMP,
                    ((out->address + 4) & ~0xfffffffULL) | field(word, 25, 0) << 2);
        return true;
    case 0x04:
    case 0x05:
        emit_compare(out, f.rs, f.rt);
        emit_branch(out, target, f.opcode & 1 ? EQUAL_IF_NOT_TAKEN : EQUAL_IF_TAKEN);
        out->is_conditional = f.opcode & 1 || f.rs != f.rt;
        return true;
    case 0x06:
    case 0x07:
        emit_branch(out, target, EQUALITY_NONE);
        return true;
    case 0x11: /* On a floating-point or vector condition. */
        if (f.rs != 8 && f.rs != 9 && f.rs != 13 && (f.rs < 24 || f.rs == REG_ZERO))
            return false;
        emit_branch(out, target, EQUALITY_NONE);
        out->predicate = f.rs == 8 ? test & 2 : 0;
        return true;
    case 0x14 ... 0x17: /* "Likely": the slot runs only if the branch is taken. */
        emit_direct(out, FLOW_JUMP, target);
        out->predicate = 1;
        return true;
    default:
        return false;
    }
}

/* Release 6 gave these opcodes to branches with no delay slot. */
static bool decode_compact(uint32_t word, struct instruction *out)
{
    struct fields f = fields_of(word);
    uint64_t next = out->address + 4;
    switch (f.opcode) {
    case 0x06:
    case 0x07:
    case 0x08:
    case 0x16 ... 0x18:
        if (f.rt == REG_ZERO && f.opcode < 8)
            return false;
        emit_branch(out, next + f.immediate * 4, EQUALITY_NONE);
        return true;
    case 0x32:
    case 0x3a:
        emit_direct(out, f.opcode & 8 ? FLOW_CALL : FLOW_JUMP, next + sign_extend(word, 26) * 4);
        return true;
    case 0x36:
    case 0x3e:
        if (f.rs != REG_ZERO)
            emit_branch(out, next + sign_extend(word, 21) * 4, EQUALITY_NONE);
        else
            decode_jump_register((struct fields){.rs = f.rt}, f.opcode & 8, out);
        return true;
    case 0x3b: /* Relative to the program counter. */
        emit_clobber(out, f.rs);
        return true;
    default:
        return false;
    }
}

void decode_mips(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    enum {
        COMPRESSED_SETS = 0x06000000 /* MIPS16 and microMIPS, in e_flags. */
    };
    const struct machine_code *text = decoder->text;
    uint32_t word = load_u32(code, text->big_endian);
    if (text->elf_flags & COMPRESSED_SETS) {
        out->flow = FLOW_INVALID;
    } else if (is_release_6(text) && decode_compact(word, out)) {
        return;
    } else if (decode_delayed(word, out)) {
        uint8_t flow = out->flow;
        decode_plain(load_u32(code + 4, text->big_endian), out);
        out->flow = flow;
        out->size = 8;
        out->is_padding = false;
    } else {
        decode_plain(word, out);
    }
}

/* An o32 function that uses the GOT starts by computing $gp from its own address:
 * "lui gp,...; addiu gp,gp,...; addu gp,gp,t9". */
bool mips32_starts_function(const struct machine_code *text, const struct instruction *instruction)
{
    if (instruction->count != 1 || instruction->operations->reg != 28)
        return false;
    struct cursor code = cursor_over(machine_code_at(text, instruction->address), text->big_endian);
    uint32_t lui = cursor_u32(&code), addiu = cursor_u32(&code), addu = cursor_u32(&code);
    return lui >> 16 == 0x3c1c && addiu >> 16 == 0x279c && addu == 0x0399e021;
}
