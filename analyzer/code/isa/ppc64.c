/* 64-bit PowerPC. */
#include "analyzer/code/isa/decoder.h"

enum {
    LR = SLOT_EXTRA,
    CTR = REG_SPARE,
    SYSTEM_CALL_CLOBBERS = 0x1ff9,
};

/* At -Os, registers are saved by routines that store them one by one below r1 or r12. */
static bool is_save_routine(const struct machine_code *text, uint64_t address)
{
    struct cursor code = cursor_over(machine_code_at(text, address), text->big_endian);
    for (unsigned expected = 0;; expected++) {
        uint32_t word = cursor_u32(&code);
        unsigned opcode = word >> 26, reg = field(word, 25, 21), base = field(word, 20, 16);
        if ((opcode != 62 && opcode != 58 && opcode != 54) || (base != 1 && base != 12) ||
            (expected && reg != expected) || (int16_t)word != ((int)reg - 32) * 8)
            return false;
        if (reg == 31) {
            word = cursor_u32(&code);
            return (word == 0xf8010010 ? cursor_u32(&code) : word) == 0x4e800020;
        }
        expected = reg;
    }
}

static void decode_branch(const struct machine_code *text, uint32_t word, struct instruction *out)
{
    unsigned opcode = word >> 26, options = opcode == 18 ? 20 : field(word, 25, 21);
    bool links = word & 1;
    if (opcode == 19) {
        unsigned via = field(word, 10, 1) == 16 ? LR : CTR;
        emit_indirect(out, links ? FLOW_CALL : via == LR ? FLOW_RETURN : FLOW_JUMP, via);
    } else {
        int64_t distance = sign_extend(word & ~3U, opcode == 18 ? 26 : 16);
        if (links && distance == 4) /* Only to learn the address. */
            return emit_set(out, LR, out->address + 4);
        emit_direct(out, links ? FLOW_CALL : FLOW_JUMP, (word & 2 ? 0 : out->address) + distance);
        if (links && is_save_routine(text, out->target)) {
            out->helper = HELPER_TO_RUN;
            emit_set(out, LR, out->address + 4);
        }
    }
    out->is_conditional = (options & 20) != 20;
    if (!(options & 4))
        emit_clobber(out, CTR);
    else if (out->is_conditional && field(word, 17, 16) == 2)
        out->equality = options & 8 ? EQUAL_IF_TAKEN : EQUAL_IF_NOT_TAKEN;
}

static unsigned special_register(uint32_t word)
{
    unsigned number = field(word, 20, 11);
    return number == 0x100 ? LR : number == 0x120 ? CTR : REG_ZERO;
}

/* Opcode 31. Its low five bits of function sort most instructions by what they write. */
static void decode_extended(uint32_t word, struct instruction *out)
{
    unsigned rt = field(word, 25, 21), ra = field(word, 20, 16), rb = field(word, 15, 11);
    unsigned function = field(word, 10, 1), base = ra ?: REG_ZERO;
    switch (function) {
    case 0:
    case 32:
        return emit_compare(out, ra, rb);
    case 4: /* tw */
        out->flow = rt == 31 ? FLOW_TRAP : FLOW_NEXT;
        return;
    case 21:
        return emit_load_indexed(out, rt, base, rb, 0, 8);
    case 23:
    case 341:
        return emit_load_indexed(out, rt, base, rb, 0, function == 23 ? 4 : -4);
    case 40:
        return emit_subtract(out, rt, rb, ra, 0);
    case 149: /* stdx */
        return emit(out,
                    (struct operation){
                        .kind = OP_STORE, .reg = rt, .a = base, .b = rb, .shift = 0, .size = 8});
    case 181: /* stdux */
        emit(out, (struct operation){
                      .kind = OP_STORE, .reg = rt, .a = ra, .b = rb, .shift = 0, .size = 8});
        return emit_sum(out, ra, ra, rb, 0);
    case 266:
        return emit_sum(out, rt, ra, rb, 0);
    case 339:
        if (special_register(word) == REG_ZERO)
            return emit_clobber(out, rt);
        return emit_add(out, rt, special_register(word), 0);
    case 467:
        return emit_add(out, special_register(word), rt, 0);
    case 444: /* or */
        return rt == rb ? emit_add(out, ra, rt, 0) : emit_clobber(out, ra);
    case 986:
        return emit_extend(out, ra, rt, -4);
    case 51: /* From vector registers. */
    case 115:
    case 307:
        return emit_clobber(out, ra);
    case 19: /* mfcr, and loads with reversed bytes. */
    case 532:
    case 534:
    case 790:
        return emit_clobber(out, rt);
    }
    switch (function & 31) {
    case 8 ... 11: /* Arithmetic, isel, and reserving loads. */
    case 15:
    case 20:
        return emit_clobber(out, rt);
    case 24 ... 28: /* Logic and shifts. */
        return emit_clobber(out, ra);
    case 21: /* Indexed loads and stores, some of which update their base. */
    case 23:
        emit_clobber(out, function & 0x280 ? REG_ZERO : rt);
        return emit_clobber(out, function & 32 && function < 800 ? ra : REG_ZERO);
    }
}

static void decode_memory(uint32_t word, struct instruction *out)
{
    unsigned opcode = word >> 26, rt = field(word, 25, 21), ra = field(word, 20, 16) ?: REG_ZERO;
    int64_t offset = (int16_t)word;
    bool updates = opcode & 1;
    if (opcode >= 58) {
        unsigned kind = word & 3;
        offset &= ~3;
        updates = kind == 1;
        emit_transfer(out, opcode == 58, rt, ra, offset, kind == 2 ? -4 : 8);
    } else if (opcode < 34) {
        emit_load(out, rt, ra, offset, 4);
    } else if (opcode < 44 && !(opcode & 4)) {
        emit_clobber(out, rt);
    }
    if (updates)
        emit_add(out, ra, ra, offset);
}

/* A prefix and the instruction that it extends. */
static void decode_prefixed(uint32_t prefix, uint32_t word, struct instruction *out)
{
    unsigned opcode = word >> 26, rt = field(word, 25, 21), type = field(prefix, 25, 24);
    int64_t number = sign_extend((uint64_t)field(prefix, 17, 0) << 16 | (word & 0xffff), 34);
    out->size = 8;
    if (type == 2 && opcode == 14)
        emit_add(out, rt, field(word, 20, 16) ?: REG_ZERO,
                 number + (prefix >> 20 & 1 ? out->address : 0));
    else if (type == 0 ? opcode == 41 || opcode == 57 : type == 2 && (opcode & 0x34) == 32)
        emit_clobber(out, rt);
}

/* A word of zeros after a function may start a table that describes it. */
static unsigned traceback_size(const uint8_t *code, bool big_endian)
{
    enum {
        HAS_LENGTH = 0x20,
        HAS_NAME = 0x40,
        MAX_NAME_LENGTH = 200,
    };
    if (code[4] || code[5] > 15 || !load_u64(code + 4, false) ||
        (!big_endian && !code[5] && code[7] == 0x60)) /* Only a nop. */
        return 4;
    unsigned size = 12 + (code[10] || code[11] > 1 ? 4 : 0) + (code[6] & HAS_LENGTH ? 4 : 0);
    if (code[7] & HAS_NAME)
        size += 2 + min_u64(load_u16(code + size, big_endian), MAX_NAME_LENGTH);
    return (size + 3) & ~3U;
}

void decode_ppc64(struct decoder *decoder, const uint8_t *code, struct instruction *out)
{
    bool big_endian = decoder->text->big_endian;
    uint32_t word = load_u32(code, big_endian);
    unsigned rt = field(word, 25, 21), ra = field(word, 20, 16), function = field(word, 10, 1);
    int64_t immediate = (int16_t)word;
    switch (word >> 26) {
    case 0:
        out->flow = FLOW_INVALID;
        out->is_padding = !word;
        out->size = word ? 4 : traceback_size(code, big_endian);
        return;
    case 1:
        return decode_prefixed(word, load_u32(code + 4, big_endian), out);
    case 7:
    case 8:
    case 12:
    case 13:
        return emit_clobber(out, rt);
    case 10:
        return emit_bound(out, ra, (word & 0xffff) + 1);
    case 14:
        return emit_add(out, rt, ra ?: REG_ZERO, immediate);
    case 15:
        return emit_add(out, rt, ra ?: REG_ZERO, immediate * 0x10000);
    case 17:
        out->is_system_call = true;
        out->clobbers = SYSTEM_CALL_CLOBBERS | (word & 2 ? 0 : 1ULL << LR);
        return;
    case 19:
        if (function != 16 && function != 528)
            return;
        return decode_branch(decoder->text, word, out);
    case 16:
    case 18:
        return decode_branch(decoder->text, word, out);
    case 24:
        out->is_padding = rt == ra && !immediate;
        return emit_or(out, ra, rt, word & 0xffff);
    case 20 ... 23:
    case 25 ... 30:
        return emit_clobber(out, ra);
    case 31:
        return decode_extended(word, out);
    case 32 ... 45:
    case 48 ... 55:
    case 58:
    case 62:
        /* It takes the place of the nop after a call, whether or not that returns. */
        out->is_padding = word == 0xe8410018; /* ld r2,24(r1) */
        return decode_memory(word, out);
    }
}

/* An ELFv2 function starts with two instructions that set up r2: "addis r2,r12,..." (or "lis
 * r2,...") and "addi r2,r2,...". Calls within an object skip them, and go to the local entry. */
uint64_t ppc64_global_entry(const struct machine_code *text, uint64_t target)
{
    struct cursor code = cursor_over(machine_code_at(text, target - 8), text->big_endian);
    uint32_t first = cursor_u32(&code) >> 16, second = cursor_u32(&code) >> 16;
    return (first == 0x3c4c || first == 0x3c40) && second == 0x3842 ? target - 8 : target;
}
