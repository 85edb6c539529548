/* One machine instruction, in terms that are the same for every instruction set: where control
 * goes, and a few operations on registers and memory.
 *
 * A decoder spells out only what can carry a stack address, a saved register or a jump table's
 * entry. Every other register that the instruction writes goes in `clobbers`. Registers are the
 * slots of analyzer/unwind/rule.h and the few below. */
#pragma once

#include "analyzer/unwind/rule.h"

enum {
    REG_TEMP = SLOT_COUNT, /* For use within one instruction. */
    REG_SPARE,             /* PowerPC's count register; elsewhere a second REG_TEMP. */
    REG_COUNT,
    REG_ZERO = NO_SLOT, /* Reads as 0 and ignores writes. */
};

/* "The sum" is a + (b << shift) + number. */
enum operation_kind {
    OP_ADD,      /* reg = the sum */
    OP_SUBTRACT, /* reg = a - (b << shift) */
    OP_AND,      /* reg = a & number */
    OP_OR,       /* reg = a | number */
    OP_EXTEND,   /* reg = the low `size` bytes of a */
    OP_LOAD,     /* reg = memory[the sum] */
    OP_STORE,    /* memory[the sum] = reg */
    OP_COMPARE,  /* A branch may test whether a and b are equal, or b is at most a. */
    OP_BOUND,    /* A branch may test whether a, taken as an index, is below `number`. */
};

struct operation {
    uint8_t kind, reg, a, b, shift;
    int8_t size; /* In bytes; negative to extend the sign. */
    int64_t number;
};

enum flow_kind {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_TRAP,    /* Nothing runs after it. */
    FLOW_INVALID, /* No instruction. */
};

enum equality {
    EQUALITY_NONE,
    EQUAL_IF_TAKEN,
    EQUAL_IF_NOT_TAKEN,
};

/* Some callees do part of their caller's work, outside the calling convention: __x86.get_pc_thunk,
 * _savegpr0_N on PowerPC, __riscv_save_N. */
enum helper {
    HELPER_NONE,
    HELPER_INCLUDED, /* The call's operations are all that the helper does. */
    HELPER_TO_RUN,   /* They only set the link register, and the helper must be run. */
};

enum {
    /* Arm's and s390x's load-multiple move 16 registers, and may update the base. */
    MAX_OPERATIONS = 20
};

struct instruction {
    uint64_t address;
    uint64_t target;      /* Of a jump or call with no `via`. */
    uint64_t clobbers;    /* As bits. They take effect after the operations. */
    struct range literal; /* Data among the code that it reads. */
    uint8_t size;         /* With its delay slot. */
    uint8_t flow;         /* enum flow_kind */
    uint8_t via;          /* The register that holds the target after the operations, or NO_SLOT. */
    uint8_t equality;     /* enum equality, of the latest OP_COMPARE. */
    /* If not 0, the instruction may be skipped as a whole, and neighbours with the same number are
     * skipped with it. */
    uint8_t predicate;
    uint16_t popped;          /* The size of the arguments that a return removes for its caller. */
    uint8_t table_entry_size; /* If a jump table follows it at once. */
    bool is_conditional; /* The operations happen, but control may go on to the next instruction. */
    bool is_padding;
    bool is_system_call;
    uint8_t helper; /* enum helper */
    uint8_t count;
    struct operation operations[MAX_OPERATIONS];
};

/* Bits `high` down to `low` of a word. */
static inline uint32_t field(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static inline void emit(struct instruction *out, struct operation operation)
{
    out->operations[out->count++] = operation;
}

static inline void emit_clobber(struct instruction *out, unsigned reg)
{
    if (reg != REG_ZERO)
        out->clobbers |= 1ULL << reg;
}

static inline void emit_add(struct instruction *out, unsigned reg, unsigned a, int64_t number)
{
    emit(out,
         (struct operation){.kind = OP_ADD, .reg = reg, .a = a, .b = REG_ZERO, .number = number});
}

static inline void emit_set(struct instruction *out, unsigned reg, int64_t number)
{
    emit_add(out, reg, REG_ZERO, number);
}

static inline void emit_sum(struct instruction *out, unsigned reg, unsigned a, unsigned b,
                            unsigned shift)
{
    emit(out, (struct operation){.kind = OP_ADD, .reg = reg, .a = a, .b = b, .shift = shift});
}

static inline void emit_subtract(struct instruction *out, unsigned reg, unsigned a, unsigned b,
                                 unsigned shift)
{
    emit(out, (struct operation){.kind = OP_SUBTRACT, .reg = reg, .a = a, .b = b, .shift = shift});
}

static inline void emit_and(struct instruction *out, unsigned reg, unsigned a, int64_t mask)
{
    emit(out,
         (struct operation){.kind = OP_AND, .reg = reg, .a = a, .b = REG_ZERO, .number = mask});
}

static inline void emit_or(struct instruction *out, unsigned reg, unsigned a, int64_t bits)
{
    emit(out, (struct operation){.kind = OP_OR, .reg = reg, .a = a, .b = REG_ZERO, .number = bits});
}

static inline void emit_extend(struct instruction *out, unsigned reg, unsigned a, int size)
{
    emit(out,
         (struct operation){.kind = OP_EXTEND, .reg = reg, .a = a, .b = REG_ZERO, .size = size});
}

static inline void emit_load(struct instruction *out, unsigned reg, unsigned base, int64_t offset,
                             int size)
{
    emit(out, (struct operation){.kind = OP_LOAD,
                                 .reg = reg,
                                 .a = base,
                                 .b = REG_ZERO,
                                 .shift = 0,
                                 .size = size,
                                 .number = offset});
}

static inline void emit_load_indexed(struct instruction *out, unsigned reg, unsigned base,
                                     unsigned index, unsigned shift, int size)
{
    emit(out,
         (struct operation){
             .kind = OP_LOAD, .reg = reg, .a = base, .b = index, .shift = shift, .size = size});
}

static inline void emit_store(struct instruction *out, unsigned reg, unsigned base, int64_t offset,
                              int size)
{
    emit(out, (struct operation){.kind = OP_STORE,
                                 .reg = reg,
                                 .a = base,
                                 .b = REG_ZERO,
                                 .shift = 0,
                                 .size = size,
                                 .number = offset});
}

static inline void emit_transfer(struct instruction *out, bool loads, unsigned reg, unsigned base,
                                 int64_t offset, int size)
{
    (loads ? emit_load : emit_store)(out, reg, base, offset, size);
}

static inline void emit_compare(struct instruction *out, unsigned a, unsigned b)
{
    emit(out, (struct operation){.kind = OP_COMPARE, .reg = REG_ZERO, .a = a, .b = b});
}

static inline void emit_bound(struct instruction *out, unsigned index, int64_t count)
{
    emit(out, (struct operation){
                  .kind = OP_BOUND, .reg = REG_ZERO, .a = index, .b = REG_ZERO, .number = count});
}

static inline void emit_direct(struct instruction *out, enum flow_kind flow, uint64_t target)
{
    out->flow = flow;
    out->target = target;
}

static inline void emit_branch(struct instruction *out, uint64_t target, enum equality equality)
{
    emit_direct(out, FLOW_JUMP, target);
    out->is_conditional = true;
    out->equality = equality;
}

static inline void emit_indirect(struct instruction *out, enum flow_kind flow, unsigned via)
{
    out->flow = flow;
    out->via = via == REG_ZERO ? REG_TEMP : via;
    if (via == REG_ZERO)
        emit_clobber(out, REG_TEMP);
}

static inline bool instruction_is_direct(const struct instruction *instruction)
{
    return instruction->via == NO_SLOT;
}

static inline uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->size;
}

/* Whether the next instruction never runs after this one. */
static inline bool instruction_ends_run(const struct instruction *instruction)
{
    return instruction->flow != FLOW_NEXT && instruction->flow != FLOW_CALL &&
           !instruction->is_conditional && !instruction->predicate;
}
