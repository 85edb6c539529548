/* The HotSpot JVM. Its interpreter keeps frame records. Its compiled methods have frames of a fixed
 * size that start with the saved frame pointer, but they point that register at it only with
 * -XX:+PreserveFramePointer. Otherwise the register holds any value, and often still points at an
 * interpreter frame further out. */
#include <elf.h>

#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/runtimes/runtime.h"

enum {
    /* An inline cache check and a class initialization barrier may come before the prologue. */
    PROLOGUE_BYTES = 192,
    /* C2's short prologue for leaf methods ends within this offset. It lowers the stack pointer
     * before it saves and sets the frame pointer. */
    LEAF_PROLOGUE_BYTES = 48,
    /* A method has at most 65,535 local variables, which lie between its frame and its caller's. */
    MAX_LOCALS = 1 << 16,
    STACK_ALIGNMENT = 16,
};

/* perf's agent writes "LProg;leaf(I)I", perf-map-agent "LProg;::leaf", and the JVM's own map
 * "int Prog.leaf(int)". */
static bool is_method(struct bytes name)
{
    if (name_starts_with(name, "L") && memchr(name.data, ';', name.size))
        return true;
    const uint8_t *space = name_ends_with(name, ")") ? memchr(name.data, ' ', name.size) : NULL;
    const uint8_t *open = space ? memchr(space, '(', name.data + name.size - space) : NULL;
    return open && memchr(space, '.', open - space) && !memchr(space + 1, ' ', open - space) &&
           !memchr(name.data, ':', name.size);
}

static enum code_role role_of_generated(struct bytes name)
{
    if (name_is(name, "Interpreter"))
        return CODE_INTERPRETER;
    /* These stubs make a frame record before any call. The JVM's own map has call_stub, by which
     * C++ enters Java, only as a part of StubRoutines. */
    if (name_is(name, "call_stub") || name_starts_with(name, "StubRoutines") ||
        name_starts_with(name, "C1 Runtime ") || name_ends_with(name, " Runtime1 stub"))
        return CODE_PLAIN;
    return is_method(name) ? CODE_COMPILED : CODE_FOREIGN;
}

/* The bytes between a compiled method's stack pointer and its CFA, from one of the two prologues of
 * MacroAssembler::verified_entry() on x86-64. 0 if neither is there. */
static uint32_t frame_size(struct bytes code, uint64_t before)
{
    static const uint8_t set_fp[] = {0x48, 0x8b, 0xec}, save_fp[] = {0x48, 0x89};
    for (size_t at = 0; at < min_u64(before, PROLOGUE_BYTES) && at < code.size; at++) {
        struct cursor cursor = cursor_over(bytes_from(code, at), false);
        /* push %rbp; [mov %rsp,%rbp;] sub $N,%rsp   or   sub $N,%rsp; mov %rbp,N-8(%rsp) */
        bool pushes = code.data[at] == 0x55;
        cursor_skip(&cursor, pushes);
        if (pushes && cursor_left(&cursor) > sizeof set_fp &&
            !memcmp(code.data + at + 1, set_fp, sizeof set_fp))
            cursor_skip(&cursor, sizeof set_fp);
        uint8_t prefix = cursor_u8(&cursor), opcode = cursor_u8(&cursor);
        if (prefix != 0x48 || (opcode != 0x83 && opcode != 0x81) || cursor_u8(&cursor) != 0xec)
            continue;
        uint64_t size =
            (opcode == 0x83 ? cursor_u8(&cursor) : cursor_u32(&cursor)) + (pushes ? 16ULL : 8ULL);
        const uint8_t *next = cursor_take(&cursor, sizeof save_fp);
        bool saves = pushes || (next && !memcmp(next, save_fp, sizeof save_fp));
        return !cursor.failed && saves && size % STACK_ALIGNMENT == 0 && size <= INT32_MAX ? size
                                                                                           : 0;
    }
    return 0;
}

/* During a call a method's frame is always whole. So the prologue alone gives the rule, also in the
 * exception handlers and deoptimization stubs that no analysis from the entry would reach. */
static bool find_rule(const struct arch *arch, const struct generated_function *function,
                      uint64_t offset, bool in_call, struct unwind_rule *rule)
{
    if (role_of_generated(function->name) == CODE_INTERPRETER)
        return frame_record_rule(arch, rule);
    uint32_t size = in_call && is_method(function->name) && arch->elf_machine == EM_X86_64
                        ? frame_size(function->instructions, offset)
                        : 0;
    if (!size)
        return false;
    rule_init(rule, METHOD_ANALYZED, TRUST_CHECKED);
    rule->cfa =
        (struct value_rule){.kind = VALUE_REGISTER, .base = arch->sp_slot, .offset = (int32_t)size};
    rule->return_slot = SLOT_PC;
    rule_save(rule, (struct value_rule){.slot = SLOT_PC, .kind = VALUE_AT_CFA, .offset = -8});
    rule_save(rule,
              (struct value_rule){.slot = arch->fp_slot, .kind = VALUE_AT_CFA, .offset = -16});
    return true;
}

/* If the frame pointer is stale, its owner called a compiled method, whose frame starts with a copy
 * of it. A method's unused stack slots may hold such a pair too, left by the callees of an earlier
 * method at the same depth. Those return into compiled code, and do not count. */
static bool has_record_between(const struct record_query *query)
{
    const struct stack_dump *dump = query->dump;
    unsigned word = dump->arch->word_size;
    uint64_t end = min_u64(query->fp, dump->start + dump->bytes.size);
    for (uint64_t at = query->sp; at + word < end; at += word) {
        enum code_role role;
        if (stack_word(dump, at) == query->fp &&
            query->is_return_address(query, stack_word(dump, at + word), &role) &&
            (role != CODE_COMPILED || (at == query->sp && !query->in_call)))
            return true;
    }
    return false;
}

static enum record_owner record_owner(const struct record_query *query, struct unwind_rule *rule)
{
    if (query->role == CODE_PLAIN)
        return query->in_call ? OWNER_THIS_FRAME : OWNER_UNDECIDED;
    const struct arch *arch = query->dump->arch;
    int word = arch->word_size;
    /* An interpreter frame holds its caller's stack pointer just below its record. That is not its
     * CFA, since the callee's local variables are pushed under the return address. */
    uint64_t above = stack_word(query->dump, query->fp - word) - query->fp;
    bool has_sender_sp =
        above >= 2ULL * word && above <= (uint64_t)MAX_LOCALS * word && above % word == 0;
    bool is_interpreter = query->role == CODE_INTERPRETER;
    /* A compiled method's stack pointer is aligned from the end of its prologue to its epilogue. */
    bool is_frameless = !is_interpreter && !query->in_call && query->sp % STACK_ALIGNMENT;
    /* The adapter through which the interpreter calls compiled code leaves stack slots unwritten.
     */
    bool is_stale = !(is_interpreter && query->in_call) && has_record_between(query);
    if (has_sender_sp && (is_interpreter || is_stale))
        rule_save(rule, (struct value_rule){.slot = arch->sp_slot,
                                            .kind = VALUE_AT_REGISTER,
                                            .base = arch->fp_slot,
                                            .offset = -word});
    bool is_past_dump = query->fp - query->dump->start >= query->dump->bytes.size;
    if (is_stale || is_frameless || (is_interpreter && !has_sender_sp && !is_past_dump))
        return OWNER_FURTHER_OUT;
    bool may_be_in_prologue =
        !is_interpreter && !query->in_call && query->offset < LEAF_PROLOGUE_BYTES;
    return may_be_in_prologue ? OWNER_UNDECIDED : OWNER_THIS_FRAME;
}

const struct runtime hotspot_runtime = {
    .role_of_generated = role_of_generated,
    .find_rule = find_rule,
    .record_owner = record_owner,
};
