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
    POP_RBP = 0x5d,
    MAX_EPILOGUE_BYTES = 7 + 1 + 7 + 6, /* add, pop, cmp and ja in their longest forms. */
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

/* These make a frame record before any call. The JVM's own map has call_stub, by which C++ enters
 * Java, only as a part of StubRoutines. */
static bool is_stub_with_record(struct bytes name)
{
    static const char *const starts[] = {
        "call_stub",           "StubRoutines",         "C1 Runtime ",
        "Shared Runtime ",     "resolve_virtual_call", "resolve_opt_virtual_call",
        "resolve_static_call", "wrong_method_stub",    "ic_miss_stub"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (name_starts_with(name, starts[i]))
            return true;
    return name_ends_with(name, " Runtime1 stub");
}

static enum code_role role_of_generated(struct bytes name)
{
    if (name_is(name, "Interpreter"))
        return CODE_INTERPRETER;
    if (name_is(name, "vtable chunks") || name_is(name, "vtable stub") ||
        name_is(name, "itable stub"))
        return CODE_DISPATCH;
    /* A virtual thread resumes with its innermost frames only, which return to cont_returnBarrier.
     * The byte before that stub is cont_thaw's last. */
    if (name_is(name, "cont_thaw") || name_starts_with(name, "StubRoutines (continuation"))
        return CODE_RETURN_BARRIER;
    if (is_stub_with_record(name))
        return CODE_PLAIN;
    return is_method(name) ? CODE_COMPILED : CODE_FOREIGN;
}

static bool is_own_file(const char *name)
{
    return strcmp(name, "libjvm.so") == 0;
}

/* A compiled method's prologue on x86-64, in one of the forms of MacroAssembler::verified_entry():
 *
 *     push %rbp; [mov %rsp,%rbp;] sub $N,%rsp
 *     sub $N,%rsp; mov %rbp,N-8(%rsp); [mov %rsp,%rbp; add $N-8,%rbp] */
struct method_prologue {
    uint64_t start, end; /* Offsets in the method. The end is that of the `sub`. */
    uint64_t fp_set_at;  /* From here on the frame pointer is set; UINT64_MAX if it never is. */
    uint32_t frame_size; /* From the stack pointer to the CFA. */
    bool pushes;
};

static bool skip_if(struct cursor *cursor, const char *bytes)
{
    struct bytes rest = {cursor->data + cursor->offset, cursor_left(cursor)};
    bool matches = name_starts_with(rest, bytes);
    cursor_skip(cursor, matches ? strlen(bytes) : 0);
    return matches;
}

static bool read_prologue(struct bytes code, uint64_t start, struct method_prologue *prologue)
{
    static const char set_fp[] = "\x48\x8b\xec";
    struct cursor cursor = cursor_over(code, false);
    cursor_seek(&cursor, start);
    *prologue = (struct method_prologue){.start = start, .pushes = skip_if(&cursor, "\x55")};
    prologue->fp_set_at = prologue->pushes && skip_if(&cursor, set_fp) ? cursor.offset : UINT64_MAX;
    uint64_t size = prologue->pushes ? 16 : 8;
    if (skip_if(&cursor, "\x48\x83\xec"))
        size += cursor_u8(&cursor);
    else if (skip_if(&cursor, "\x48\x81\xec"))
        size += cursor_u32(&cursor);
    else
        return false;
    prologue->end = cursor.offset;
    prologue->frame_size = size;
    if (!prologue->pushes) {
        if (skip_if(&cursor, "\x48\x89\x6c\x24"))
            cursor_skip(&cursor, 1);
        else if (skip_if(&cursor, "\x48\x89\xac\x24"))
            cursor_skip(&cursor, 4);
        else if (!skip_if(&cursor, "\x48\x89\x2c\x24"))
            return false;
        if (skip_if(&cursor, set_fp))
            prologue->fp_set_at = cursor.offset + 1; /* Any offset past the `add`. */
    }
    return !cursor.failed && size % STACK_ALIGNMENT == 0 && size <= INT32_MAX;
}

static bool find_prologue(struct bytes code, struct method_prologue *prologue)
{
    for (uint64_t start = 0; start < min_u64(code.size, PROLOGUE_BYTES); start++)
        if (read_prologue(code, start, prologue))
            return true;
    return false;
}

/* Whether an offset is at one of the instructions after an epilogue's `pop %rbp`: the safepoint
 * poll, which is `cmp N(%r15),%rsp; ja`, and the return. */
static bool is_after_pop(struct bytes code, uint64_t offset)
{
    for (uint64_t start = offset - min_u64(offset, MAX_EPILOGUE_BYTES); start < offset; start++) {
        struct cursor cursor = cursor_over(code, false);
        cursor_seek(&cursor, start);
        if (skip_if(&cursor, "\x48\x83\xc4"))
            cursor_skip(&cursor, 1);
        else if (skip_if(&cursor, "\x48\x81\xc4"))
            cursor_skip(&cursor, 4);
        else
            continue;
        if (cursor_u8(&cursor) != POP_RBP)
            continue;
        if (cursor.offset < offset)
            cursor_skip(&cursor,
                        skip_if(&cursor, "\x49\x3b\xa7") ? 4 : skip_if(&cursor, "\x49\x3b\x67"));
        if (cursor.offset < offset && skip_if(&cursor, "\x0f\x87"))
            cursor_skip(&cursor, 4);
        if (!cursor.failed && cursor.offset == offset)
            return true;
    }
    return false;
}

/* A method's frame has one size from its prologue to each epilogue, which is `add $N,%rsp; pop
 * %rbp`. So the prologue gives the rule, also in the exception handlers and the entries for
 * on-stack replacement that no analysis from the start would reach, and at far less cost. Stubs,
 * and other machines, are left to code analysis. */
static bool find_rule(const struct arch *arch, const struct generated_function *function,
                      uint64_t offset, bool in_call, struct unwind_rule *rule)
{
    enum code_role role = role_of_generated(function->name);
    if (role == CODE_INTERPRETER || role == CODE_RETURN_BARRIER)
        return frame_record_rule(arch, rule);
    struct bytes code = function->instructions;
    struct method_prologue prologue;
    if (role != CODE_COMPILED || arch->elf_machine != EM_X86_64 || !find_prologue(code, &prologue))
        return false;
    bool is_at_pop = !in_call && offset < code.size && code.data[offset] == POP_RBP;
    bool has_frame = offset > prologue.start && (in_call || !is_after_pop(code, offset));
    uint32_t size = !has_frame ? 8 : offset < prologue.end || is_at_pop ? 16 : prologue.frame_size;
    rule_init(rule, METHOD_ANALYZED, TRUST_CHECKED);
    rule->cfa =
        (struct value_rule){.kind = VALUE_REGISTER, .base = arch->sp_slot, .offset = (int32_t)size};
    rule->return_slot = SLOT_PC;
    rule->flags = has_frame && offset >= prologue.fp_set_at ? 0 : RULE_NO_RECORD;
    rule_save(rule, (struct value_rule){.slot = SLOT_PC, .kind = VALUE_AT_CFA, .offset = -8});
    if (has_frame && (prologue.pushes || offset > prologue.end))
        rule_save(rule,
                  (struct value_rule){.slot = arch->fp_slot, .kind = VALUE_AT_CFA, .offset = -16});
    return true;
}

/* A compiled method's stack pointer is aligned from its first push to its last pop. Outside that,
 * it points at the return address. */
static bool is_frameless(const struct frame_query *query, unsigned *offset)
{
    enum code_role caller;
    *offset = 0;
    return query->name.size && (query->role == CODE_COMPILED || query->role == CODE_DISPATCH) &&
           query->sp % STACK_ALIGNMENT == 8 &&
           query->is_return_address(query, stack_word(query->dump, query->sp), &caller);
}

/* If the frame pointer is stale, its owner called a compiled method, whose frame starts with a copy
 * of it. A method's unused stack slots may hold such a pair too, left by the callees of an earlier
 * method at the same depth. Those that return into compiled code do not count, nor those that
 * return into the interpreter where the frame is not the interpreter's. */
static bool has_record_between(const struct frame_query *query, bool has_sender_sp)
{
    const struct stack_dump *dump = query->dump;
    unsigned word = dump->arch->word_size;
    uint64_t end = min_u64(query->fp, dump->start + dump->bytes.size);
    for (uint64_t at = query->sp; at + word < end; at += word) {
        enum code_role role;
        if (stack_word(dump, at) != query->fp ||
            !query->is_return_address(query, stack_word(dump, at + word), &role))
            continue;

        bool is_live =
            role == CODE_INTERPRETER ? end < query->fp || has_sender_sp : role != CODE_COMPILED;
        if (is_live || (at == query->sp && !query->in_call))
            return true;
    }
    return false;
}

static enum record_owner record_owner(const struct frame_query *query, struct unwind_rule *rule)
{
    if (query->role != CODE_COMPILED && query->role != CODE_INTERPRETER)
        return query->in_call ? OWNER_THIS_FRAME : OWNER_UNDECIDED;
    const struct arch *arch = query->dump->arch;
    int word = arch->word_size;
    /* An interpreter frame holds its caller's stack pointer just below its record. That is not its
     * CFA, since the callee's local variables are pushed under the return address. */
    uint64_t above = stack_word(query->dump, query->fp - word) - query->fp;
    bool has_sender_sp =
        above >= 2ULL * word && above <= (uint64_t)MAX_LOCALS * word && above % word == 0;
    bool is_interpreter = query->role == CODE_INTERPRETER;
    bool is_unaligned = !is_interpreter && !query->in_call && query->sp % STACK_ALIGNMENT;
    /* The flag holds for all methods or for none, so one record of a method's own settles it. */
    bool is_settled = query->in_call && (is_interpreter || query->compiler_keeps_records);
    bool is_stale = !is_settled && has_record_between(query, has_sender_sp);
    if (has_sender_sp && (is_interpreter || is_stale))
        rule_save(rule, (struct value_rule){.slot = arch->sp_slot,
                                            .kind = VALUE_AT_REGISTER,
                                            .base = arch->fp_slot,
                                            .offset = -word});
    bool is_past_dump = query->fp - query->dump->start >= query->dump->bytes.size;
    if (is_stale || is_unaligned || (is_interpreter && !has_sender_sp && !is_past_dump))
        return OWNER_FURTHER_OUT;
    bool may_be_in_prologue =
        !is_interpreter && !query->in_call && query->offset < LEAF_PROLOGUE_BYTES;
    return may_be_in_prologue ? OWNER_UNDECIDED : OWNER_THIS_FRAME;
}

/* A command line that asks for the map shows the JVM's options, and so also one that it lacks. */
static enum compiled_records records_by_option(const char *argument)
{
    return strstr(argument, "-XX:+PreserveFramePointer") ? RECORDS_KEPT
           : strstr(argument, "-XX:+DumpPerfMapAtExit")  ? RECORDS_NOT_KEPT
                                                         : RECORDS_NOT_KNOWN;
}

const struct runtime hotspot_runtime = {
    .role_of_generated = role_of_generated,
    .is_own_file = is_own_file,
    .records_by_option = records_by_option,
    .find_rule = find_rule,
    .is_frameless = is_frameless,
    .record_owner = record_owner,
};
