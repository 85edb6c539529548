#include "analyzer/unwind/dump/expression.h"

#include <dwarf.h>

enum {
    STACK_DEPTH = 64,
    OPERATION_LIMIT = 1000,
    /* On x86 the column of the return address also stands for the program counter. */
    X86_64_PC = 16,
    I386_PC = 8,
};

struct machine {
    struct cursor program; /* Failing it ends the run. */
    const struct stack_dump *dump;
    const struct registers *registers;
    enum step_status failure;
    unsigned depth;
    uint64_t stack[STACK_DEPTH];
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth < STACK_DEPTH)
        machine->stack[machine->depth++] = arch_word(machine->dump->arch, value);
    else
        cursor_fail(&machine->program);
}

static uint64_t peek(struct machine *machine, unsigned below_top)
{
    if (below_top < machine->depth)
        return machine->stack[machine->depth - 1 - below_top];
    cursor_fail(&machine->program);
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return value;
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
    return sign_extend(value, 8 * machine->dump->arch->word_size);
}

static void push_register(struct machine *machine, uint64_t number, int64_t offset)
{
    const struct arch *arch = machine->dump->arch;
    bool is_pc = (arch->isa == ISA_X86_64 && number == X86_64_PC) ||
                 (arch->isa == ISA_I386 && number == I386_PC);
    unsigned slot = is_pc ? SLOT_PC : arch_slot_of_dwarf(arch, number);
    if (register_is_known(machine->registers, slot))
        push(machine, machine->registers->values[slot] + offset);
    else
        cursor_fail(&machine->program);
}

static void dereference(struct machine *machine, unsigned size)
{
    const struct stack_dump *dump = machine->dump;
    uint64_t address = pop(machine);
    struct bytes held = bytes_slice(dump->bytes, address - dump->start, size);
    if (!held.data && !machine->program.failed)
        machine->failure = address < dump->start ? STEP_BELOW_DUMP : STEP_ABOVE_DUMP;
    struct cursor memory = cursor_over(held, dump->big_endian);
    push(machine, cursor_uint(&memory, size));
    if (memory.failed)
        cursor_fail(&machine->program);
}

/* Fails the program for an operation that is not binary. */
static uint64_t combine(struct machine *machine, uint8_t operation, uint64_t left, uint64_t right)
{
    int64_t signed_left = as_signed(machine, left), signed_right = as_signed(machine, right);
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
    cursor_fail(&machine->program);
    return 0;
}

/* Moves the top of the stack down under the next `count` - 1 items. */
static void rotate(struct machine *machine, unsigned count)
{
    uint64_t top = peek(machine, 0);
    peek(machine, count - 1);
    if (machine->program.failed)
        return;
    uint64_t *bottom = &machine->stack[machine->depth - count];
    memmove(bottom + 1, bottom, (count - 1) * sizeof *bottom);
    *bottom = top;
}

static void run_operation(struct machine *machine, uint8_t operation)
{
    struct cursor *program = &machine->program;
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, operation - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_const8s: {
        unsigned size = 1 << (operation - DW_OP_const1u) / 2;
        uint64_t value = cursor_uint(program, size);
        bool is_signed = (operation - DW_OP_const1u) % 2;
        push(machine, is_signed ? (uint64_t)sign_extend(value, 8 * size) : value);
        break;
    }
    case DW_OP_constu:
        push(machine, cursor_uleb(program));
        break;
    case DW_OP_consts:
        push(machine, cursor_sleb(program));
        break;
    case DW_OP_reg0 ... DW_OP_reg31:
        push_register(machine, operation - DW_OP_reg0, 0);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, operation - DW_OP_breg0, cursor_sleb(program));
        break;
    case DW_OP_regx:
    case DW_OP_bregx: {
        uint64_t number = cursor_uleb(program);
        push_register(machine, number, operation == DW_OP_bregx ? cursor_sleb(program) : 0);
        break;
    }
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, operation == DW_OP_over));
        break;
    case DW_OP_pick:
        push(machine, peek(machine, cursor_u8(program)));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        rotate(machine, operation == DW_OP_swap ? 2 : 3);
        break;
    case DW_OP_deref:
        dereference(machine, machine->dump->arch->word_size);
        break;
    case DW_OP_deref_size:
        dereference(machine, cursor_u8(program));
        break;
    case DW_OP_abs: {
        uint64_t value = pop(machine);
        push(machine, as_signed(machine, value) < 0 ? -value : value);
        break;
    }
    case DW_OP_neg:
        push(machine, -pop(machine));
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + cursor_uleb(program));
        break;
    case DW_OP_skip:
    case DW_OP_bra: {
        int16_t distance = (int16_t)cursor_u16(program);
        if (operation == DW_OP_skip || pop(machine))
            cursor_seek(program, program->offset + distance);
        break;
    }
    case DW_OP_nop:
        break;
    default: {
        uint64_t right = pop(machine), left = pop(machine);
        push(machine, combine(machine, operation, left, right));
    }
    }
}

enum step_status expression_run(struct bytes expressions, uint64_t offset,
                                const struct stack_dump *dump, const struct registers *registers,
                                const uint64_t *cfa, uint64_t *result)
{
    struct cursor all = cursor_over(expressions, dump->big_endian);
    cursor_seek(&all, offset);
    struct machine machine = {
        .program = cursor_split(&all, cursor_uleb(&all)),
        .dump = dump,
        .registers = registers,
        .failure = STEP_UNKNOWN,
    };
    if (cfa)
        push(&machine, *cfa);
    for (unsigned done = 0; cursor_left(&machine.program); done++) {
        if (done == OPERATION_LIMIT)
            return STEP_UNKNOWN;
        run_operation(&machine, cursor_u8(&machine.program));
    }
    *result = pop(&machine);
    return machine.program.failed ? machine.failure : STEP_OK;
}
