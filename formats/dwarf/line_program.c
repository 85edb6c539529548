#include "formats/dwarf/line_program.h"

#include <dwarf.h>

struct line_header {
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct bytes operand_counts; /* Of the standard opcodes, from 1. */
};

struct line_state {
    uint64_t address;
    struct line_row row;
};

struct line_machine {
    struct line_header header;
    struct cursor code;
    struct line_state now, emitted;
    bool in_sequence, sequence_is_live;
    const struct dwarf_targets *targets;
    struct line_row *rows;
};

static const struct line_state initial_state = {.row = {.file = 1, .line = 1}};

static bool read_header(struct cursor cursor, struct line_machine *machine)
{
    unsigned offset_size = sizeof(uint32_t);
    uint64_t length = cursor_u32(&cursor);
    if (length == UINT32_MAX) {
        offset_size = sizeof(uint64_t);
        length = cursor_u64(&cursor);
    }
    struct cursor unit = cursor_split(&cursor, length);
    uint16_t version = cursor_u16(&unit);
    if (version >= 5)
        cursor_skip(&unit, 2); /* The sizes of an address and of a segment. */
    struct cursor fields = cursor_split(&unit, cursor_uint(&unit, offset_size));
    struct line_header *header = &machine->header;
    header->instruction_size = cursor_u8(&fields);
    cursor_skip(&fields, version >= 4 ? 2 : 1); /* Operations per instruction; is_stmt. */
    header->line_base = (int8_t)cursor_u8(&fields);
    header->line_range = cursor_u8(&fields);
    header->opcode_base = cursor_u8(&fields);
    header->operand_counts = cursor_bytes(&fields, header->opcode_base - 1);
    machine->code = unit;
    return !fields.failed && version >= 2 && version <= 5 && header->line_range;
}

/* A row holds from its address up to the next row's. */
static void emit_row(struct line_machine *machine)
{
    if (!machine->in_sequence) {
        machine->in_sequence = true;
        machine->sequence_is_live = range_contains(machine->targets->code, machine->now.address);
    } else if (machine->sequence_is_live) {
        struct range range = {machine->emitted.address, machine->now.address};
        struct target_span span = targets_in(machine->targets, range);
        for (size_t i = span.first; i < span.end; i++)
            if (!machine->rows[i].line)
                machine->rows[i] = machine->emitted.row;
    }
    machine->emitted = machine->now;
}

static void run_extended(struct line_machine *machine)
{
    struct cursor operation = cursor_split(&machine->code, cursor_uleb(&machine->code));
    uint8_t opcode = cursor_u8(&operation);
    if (opcode == DW_LNE_set_address) {
        machine->now.address = cursor_uint(&operation, cursor_left(&operation));
    } else if (opcode == DW_LNE_end_sequence) {
        emit_row(machine);
        machine->now = initial_state;
        machine->in_sequence = false;
    }
}

static void advance(struct line_machine *machine, uint64_t instructions)
{
    machine->now.address += instructions * machine->header.instruction_size;
}

static void run_standard(struct line_machine *machine, uint8_t opcode)
{
    const struct line_header *header = &machine->header;
    struct cursor *code = &machine->code;
    switch (opcode) {
    case DW_LNS_copy:
        emit_row(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, cursor_uleb(code));
        break;
    case DW_LNS_advance_line:
        machine->now.row.line += (uint32_t)cursor_sleb(code);
        break;
    case DW_LNS_set_file:
        machine->now.row.file = cursor_uleb(code);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (UINT8_MAX - header->opcode_base) / header->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->now.address += cursor_u16(code);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts.data[opcode - 1]; i++)
            cursor_uleb(code);
    }
}

bool line_program_run(struct cursor cursor, const struct dwarf_targets *targets,
                      struct line_row *rows)
{
    struct line_machine machine = {.now = initial_state, .targets = targets, .rows = rows};
    if (!read_header(cursor, &machine))
        return false;
    const struct line_header *header = &machine.header;
    while (cursor_left(&machine.code)) {
        uint8_t opcode = cursor_u8(&machine.code);
        if (opcode >= header->opcode_base) {
            int special = opcode - header->opcode_base;
            advance(&machine, special / header->line_range);
            machine.now.row.line += header->line_base + special % header->line_range;
            emit_row(&machine);
        } else if (opcode) {
            run_standard(&machine, opcode);
        } else {
            run_extended(&machine);
        }
    }
    return !machine.code.failed;
}
