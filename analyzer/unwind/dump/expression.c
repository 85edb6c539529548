#include "analyzer/unwind/dump/expression.h"

#include <dwarf.h>

enum {
    /* libgcc's unwinder has this depth, so working programs need no more. */
    STACK_DEPTH = 64,
    /* Expressions can loop. The longest real ones, for PLT entries, have a dozen operations. */
    OPERATION_LIMIT = 1000,
};

struct evaluator {
    struct cursor program; /* Failing it ends the run. */
    const struct stack_dump *dump;
    const struct registers *registers;
    enum step_status failure;
    unsigned depth;
    uint64_t stack[STACK_DEPTH];
};

static void push(struct evaluator *evaluator, uint64_t value)
{
    if (evaluator->depth < STACK_DEPTH)
        evaluator->stack[evaluator->depth++] = arch_word(evaluator->dump->arch, value);
    else
        cursor_fail(&evaluator->program);
}

static uint64_t peek(struct evaluator *evaluator, unsigned below_top)
{
    if (below_top < evaluator->depth)
        return evaluator->stack[evaluator->depth - 1 - below_top];
    cursor_fail(&evaluator->program);
    return 0;
}

static uint64_t pop(struct evaluator *evaluator)
{
    uint64_t value = peek(evaluator, 0);
    evaluator->depth -= evaluator->depth > 0;
    return value;
}

static int64_t as_signed(const struct evaluator *evaluator, uint64_t value)
{
    return sign_extend(value, 8 * evaluator->dump->arch->word_size);
}

static void push_register(struct evaluator *evaluator, uint64_t number, int64_t offset)
{
    const struct arch *arch = evaluator->dump->arch;
    bool is_pc = arch->expression_pc_dwarf && number == arch->expression_pc_dwarf;
    unsigned slot = is_pc ? SLOT_PC : arch_slot_of_dwarf(arch, number);
    if (register_is_known(evaluator->registers, slot))
        push(evaluator, evaluator->registers->values[slot] + offset);
    else
        cursor_fail(&evaluator->program);
}

static void dereference(struct evaluator *evaluator, unsigned size)
{
    const struct stack_dump *dump = evaluator->dump;
    uint64_t address = pop(evaluator);
    struct bytes held = bytes_slice(dump->bytes, address - dump->start, size);
    if (!held.data && !evaluator->program.failed)
        evaluator->failure = address < dump->start ? STEP_BELOW_DUMP : STEP_ABOVE_DUMP;
    struct cursor memory = cursor_over(held, dump->big_endian);
    push(evaluator, cursor_uint(&memory, size));
    if (memory.failed)
        cursor_fail(&evaluator->program);
}

/* Fails the program for an operation that is not binary. */
static uint64_t combine(struct evaluator *evaluator, uint8_t operation, uint64_t left,
                        uint64_t right)
{
    int64_t signed_left = as_signed(evaluator, left), signed_right = as_signed(evaluator, right);
    switch (operation) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (!right)
            break;
        return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
    case DW_OP_mod:
        if (!right)
            break;
        return left % right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return signed_left >> min_u64(right, 63);
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return signed_left < signed_right;
    case DW_OP_le:
        return signed_left <= signed_right;
    case DW_OP_gt:
        return signed_left > signed_right;
    case DW_OP_ge:
        return signed_left >= signed_right;
    }
    cursor_fail(&evaluator->program);
    return 0;
}

/* Moves the top of the stack down under the next `count` - 1 items. */
static void rotate(struct evaluator *evaluator, unsigned count)
{
    uint64_t top = peek(evaluator, 0);
    peek(evaluator, count - 1);
    if (evaluator->program.failed)
        return;
    uint64_t *bottom = &evaluator->stack[evaluator->depth - count];
    memmove(bottom + 1, bottom, (count - 1) * sizeof *bottom);
    *bottom = top;
}

static void run_operation(struct evaluator *evaluator, uint8_t operation)
{
    struct cursor *program = &evaluator->program;
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(evaluator, operation - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_const8s: {
        unsigned size = 1 << (operation - DW_OP_const1u) / 2;
        uint64_t value = cursor_uint(program, size);
        bool is_signed = (operation - DW_OP_const1u) % 2;
        push(evaluator, is_signed ? (uint64_t)sign_extend(value, 8 * size) : value);
        break;
    }
    case DW_OP_constu:
        push(evaluator, cursor_uleb(program));
        break;
    case DW_OP_consts:
        push(evaluator, cursor_sleb(program));
        break;
    case DW_OP_reg0 ... DW_OP_reg31:
        push_register(evaluator, operation - DW_OP_reg0, 0);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(evaluator, operation - DW_OP_breg0, cursor_sleb(program));
        break;
    case DW_OP_regx:
    case DW_OP_bregx: {
        uint64_t number = cursor_uleb(program);
        push_register(evaluator, number, operation == DW_OP_bregx ? cursor_sleb(program) : 0);
        break;
    }
    case DW_OP_dup:
    case DW_OP_over:
        push(evaluator, peek(evaluator, operation == DW_OP_over));
        break;
    case DW_OP_pick:
        push(evaluator, peek(evaluator, cursor_u8(program)));
        break;
    case DW_OP_drop:
        pop(evaluator);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        rotate(evaluator, operation == DW_OP_swap ? 2 : 3);
        break;
    case DW_OP_deref:
        dereference(evaluator, evaluator->dump->arch->word_size);
        break;
    case DW_OP_deref_size:
        dereference(evaluator, cursor_u8(program));
        break;
    case DW_OP_abs: {
        uint64_t value = pop(evaluator);
        push(evaluator, as_signed(evaluator, value) < 0 ? -value : value);
        break;
    }
    case DW_OP_neg:
        push(evaluator, -pop(evaluator));
        break;
    case DW_OP_not:
        push(evaluator, ~pop(evaluator));
        break;
    case DW_OP_plus_uconst:
        push(evaluator, pop(evaluator) + cursor_uleb(program));
        break;
    case DW_OP_skip:
    case DW_OP_bra: {
        int16_t distance = (int16_t)cursor_u16(program);
        if (operation == DW_OP_skip || pop(evaluator))
            cursor_seek(program, program->offset + distance);
        break;
    }
    case DW_OP_nop:
        break;
    default: {
        uint64_t right = pop(evaluator), left = pop(evaluator);
        push(evaluator, combine(evaluator, operation, left, right));
    }
    }
}

enum step_status expression_run(struct bytes expressions, uint64_t offset,
                                const struct stack_dump *dump, const struct registers *registers,
                                const uint64_t *cfa, uint64_t *result)
{
    struct cursor all = cursor_over(expressions, dump->big_endian);
    cursor_seek(&all, offset);
    struct evaluator evaluator = {
        .program = cursor_split(&all, cursor_uleb(&all)),
        .dump = dump,
        .registers = registers,
        .failure = STEP_UNKNOWN,
    };
    if (cfa)
        push(&evaluator, *cfa);
    for (unsigned done = 0; cursor_left(&evaluator.program); done++) {
        if (done == OPERATION_LIMIT)
            return STEP_UNKNOWN;
        run_operation(&evaluator, cursor_u8(&evaluator.program));
    }
    *result = pop(&evaluator);
    return evaluator.program.failed ? evaluator.failure : STEP_OK;
}
