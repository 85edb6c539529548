#include "analyzer/annotate/instructions.h"

#include <inttypes.h>

#include "analyzer/code/sweep.h"
#include "base/sorted.h"

enum {
    /* In instructions. Checking a loop takes a pass over it, and a longer one is no help to see. */
    MAX_LOOP_LENGTH = 2048,
};

struct splitter {
    struct code_listing *listing;
    jump_targets *targets;
    struct disassembler *disassembler;
    const struct machine_code *text;
    const struct dialect *dialect;
    struct range range;
    struct writer scratch;
};

/* Adds an instruction whose text is in `scratch`. */
static void add(struct splitter *splitter, uint64_t address, unsigned size,
                enum instruction_role role, uint64_t target)
{
    struct code_listing *listing = splitter->listing;
    string_id text =
        string_pool_add(&listing->strings, splitter->scratch.data, splitter->scratch.size);
    VECTOR_PUSH(&listing->instructions,
                (struct listed_instruction){
                    .address = address, .text = text, .target = NO_ID, .size = size, .role = role});
    VECTOR_PUSH(splitter->targets, target);
}

static void add_data(struct splitter *splitter, struct range data)
{
    static const char *const directives[] = {[1] = ".byte", [2] = ".short", [4] = ".word"};
    struct cursor cursor =
        cursor_over(machine_code_at(splitter->text, data.start), splitter->text->big_endian);
    for (uint64_t at = data.start, size; at < data.end; at += size) {
        for (size = 4; at % size || size > data.end - at;)
            size /= 2;
        splitter->scratch.size = 0;
        write_format(&splitter->scratch, "%s 0x%0*" PRIx64, directives[size], (int)size * 2,
                     cursor_uint(&cursor, size));
        add(splitter, at, size, INSTRUCTION_DATA, TARGET_UNKNOWN);
    }
}

static enum instruction_role role_of(const struct instruction *decoded)
{
    bool always = instruction_ends_run(decoded);
    switch (decoded->flow) {
    case FLOW_CALL:
        return INSTRUCTION_CALL;
    case FLOW_JUMP:
        return always ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH;
    case FLOW_RETURN:
    case FLOW_TRAP:
        return always ? INSTRUCTION_EXIT : INSTRUCTION_PLAIN;
    default:
        return INSTRUCTION_PLAIN;
    }
}

static bool has_target(const struct instruction *decoded)
{
    return (decoded->flow == FLOW_JUMP || decoded->flow == FLOW_CALL) &&
           instruction_is_direct(decoded);
}

/* The bytes of the instruction at an address, cut at the end of the range. */
static struct bytes bytes_at(const struct splitter *splitter, uint64_t address)
{
    struct bytes code = machine_code_at(splitter->text, address);
    uint8_t padded[DECODER_LOOKAHEAD + 1] = {0};
    memcpy(padded, code.data, min_u64(code.size, sizeof padded));
    code.size = min_u64(splitter->dialect->size(padded), splitter->range.end - address);
    return code;
}

/* Adds what code analysis decoded as one instruction, which may be two: a jump and its delay slot,
 * or RISC-V's auipc and jalr. Returns the address after them. */
static uint64_t add_decoded(struct splitter *splitter, const struct instruction *decoded)
{
    uint64_t at = decoded->address, end = min_u64(instruction_end(decoded), splitter->range.end);
    bool has_delay_slots = splitter->dialect->has_delay_slots;
    while (at < end) {
        struct bytes bytes = bytes_at(splitter, at);
        bool is_first = at == decoded->address;
        bool is_main = has_delay_slots ? is_first : at + bytes.size >= end;
        uint64_t target = is_main && has_target(decoded) ? decoded->target : TARGET_UNKNOWN;
        struct raw_instruction raw = {
            .address = at, .bytes = bytes, .target = is_first ? target : TARGET_UNKNOWN};
        enum decoding decoding =
            disassemble(splitter->disassembler, splitter->dialect, raw, &splitter->scratch);
        splitter->listing->undecoded += decoding != DECODED;
        splitter->listing->lacks_disassembler |= decoding == NO_DISASSEMBLER;
        enum instruction_role other = has_delay_slots ? INSTRUCTION_DELAY_SLOT : INSTRUCTION_PLAIN;
        add(splitter, at, bytes.size, is_main ? role_of(decoded) : other, target);
        at += bytes.size;
    }
    return at;
}

static uint64_t data_after(const struct splitter *splitter, const struct instruction *decoded,
                           uint64_t end)
{
    const struct dialect *dialect = splitter->dialect;
    if (!dialect->data_size || (decoded->flow == FLOW_NEXT && !decoded->is_padding) ||
        decoded->is_conditional)
        return 0;
    return min_u64(dialect->data_size(splitter->text, splitter->range, end),
                   splitter->range.end - end);
}

/* Whether control can pass from `head` to `tail` by going forward. Compilers also jump backwards
 * from blocks that they moved out of line, and those are no loops. */
static bool leads_forward_to(const struct listed_instruction *instructions, uint32_t head,
                             uint32_t tail)
{
    bool is_reached[MAX_LOOP_LENGTH + 1];
    memset(is_reached, 0, tail - head + 1);
    is_reached[0] = true;
    for (uint32_t i = head; i < tail; i++) {
        const struct listed_instruction *at = &instructions[i];
        if (!is_reached[i - head])
            continue;
        /* A jump to where is not known may be a switch, which can reach any of its cases. */
        if (at->role == INSTRUCTION_JUMP && at->is_indirect)
            return true;
        if (at->role != INSTRUCTION_CALL && at->target > i && at->target <= tail)
            is_reached[at->target - head] = true;
        is_reached[i + 1 - head] |= at->role != INSTRUCTION_JUMP && at->role != INSTRUCTION_EXIT;
    }
    return is_reached[tail - head];
}

/* A jump to a function's entry from just after a call runs its prologue again, and is no loop: Go
 * does that when it has grown the stack. */
static bool restarts_function(const struct listed_instruction *instructions, uint32_t first,
                              uint32_t jump)
{
    if (instructions[jump].target != first)
        return false;
    uint32_t before = jump;
    while (before > first && instructions[before - 1].role == INSTRUCTION_PLAIN)
        before--;
    return before > first && instructions[before - 1].role == INSTRUCTION_CALL;
}

static void link_jumps(struct code_listing *listing, const uint64_t *targets, uint32_t first)
{
    struct listed_instruction *all = listing->instructions.items;
    uint32_t end = listing->instructions.count;
    for (uint32_t i = first; i < end; i++) {
        uint64_t target = targets[i - first];
        uint32_t found = first + count_below(all + first, end - first, sizeof *all, target);
        if (found < end && all[found].address == target)
            all[i].target = found;
        all[i].is_indirect = target == TARGET_UNKNOWN &&
                             (all[i].role == INSTRUCTION_JUMP || all[i].role == INSTRUCTION_CALL);
    }
    for (uint32_t i = first; i < end; i++)
        all[i].closes_loop = all[i].role != INSTRUCTION_CALL && all[i].target <= i &&
                             i - all[i].target <= MAX_LOOP_LENGTH &&
                             !restarts_function(all, first, i) &&
                             leads_forward_to(all, all[i].target, i);
}

void list_instructions(struct code_listing *listing, jump_targets *targets,
                       struct disassembler *disassembler, const struct machine_code *text,
                       struct range range)
{
    struct linear_sweep sweep;
    sweep_begin(&sweep, text, range);
    struct splitter splitter = {
        .listing = listing,
        .targets = targets,
        .disassembler = disassembler,
        .text = text,
        .dialect = dialect_of(text, sweep.decoder.is_thumb),
        .range = {range.start, sweep.end},
    };
    size_t first = listing->instructions.count, first_target = targets->count;
    uint64_t listed_to = range.start;
    for (struct instruction decoded; sweep_next(&sweep, &decoded);) {
        add_data(&splitter, (struct range){listed_to, decoded.address});
        listed_to = add_decoded(&splitter, &decoded);
        uint64_t next = listed_to + data_after(&splitter, &decoded, listed_to);
        if (next != sweep.decoder.address)
            decoder_seek(&sweep.decoder, next);
    }
    add_data(&splitter, (struct range){listed_to, sweep.end});
    writer_free(&splitter.scratch);
    if (targets->count > first_target)
        link_jumps(listing, targets->items + first_target, first);
}

string_id list_lone_instruction(struct code_listing *listing, struct disassembler *disassembler,
                                const struct machine_code *text, uint64_t address)
{
    size_t size = machine_code_at(text, address).size;
    if (!size || text->set->has_thumb)
        return 0;
    struct splitter splitter = {.text = text,
                                .dialect = dialect_of(text, false),
                                .range = {address, add_saturating(address, size)}};
    struct raw_instruction raw = {
        .address = address, .bytes = bytes_at(&splitter, address), .target = TARGET_UNKNOWN};
    struct decoder decoder = decoder_at(text, address, false);
    struct instruction decoded;
    decoder_next(&decoder, &decoded);
    if (has_target(&decoded) &&
        (splitter.dialect->has_delay_slots || decoded.size == raw.bytes.size))
        raw.target = decoded.target;
    CLEANUP(writer_free) struct writer found = {0};
    disassemble(disassembler, splitter.dialect, raw, &found);
    return string_pool_add(&listing->strings, found.data, found.size);
}
