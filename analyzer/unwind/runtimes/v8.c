/* V8, in Node and Deno. All its code has a frame record while it makes a call. Its builtins, which
 * include the interpreter, are in the executable and have no unwind tables.
 *
 * A frame of the interpreter (src/execution/frame-constants.h) holds, from the record downward: the
 * context, the function, the argument count, the bytecode array, and the offset in that array. The
 * frame of a builtin that is no JavaScript function has a small integer in place of the context. */
#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/runtimes/runtime.h"
#include "base/text.h"

enum {
    /* In words below the frame pointer. */
    CONTEXT_SLOT = 1,
    BYTECODE_ARRAY_SLOT = 4,
    BYTECODE_OFFSET_SLOT = 5,
    /* From the pointer to a bytecode array to its first bytecode, where its entry in the map
     * starts. The header's size varies by version and by pointer compression, between these
     * bounds. */
    MIN_HEADER = 32,
    MAX_HEADER = 72,
    MAX_BYTECODE_OFFSET = 1 << 28,
    /* An address with more entries in the map than this is reused too much to trust any. */
    MAX_ENTRIES = 8,
    /* An optimized function checks for deoptimization before it makes its frame. */
    PROLOGUE_BYTES = 64,
    /* Baseline code has called the builtin that makes its frame by this offset. */
    BASELINE_PROLOGUE_BYTES = 24,
};

static enum code_role role_of_builtin(struct bytes name)
{
    if (name_starts_with(name, "InterpreterEntryTrampoline"))
        return CODE_INTERPRETER;
    if (name_starts_with(name, "Call_Receiver") || name_starts_with(name, "CallFunction_"))
        return CODE_DISPATCH;
    /* It makes its caller's frame, so nothing below holds for it. */
    if (name_starts_with(name, "BaselineOutOfLinePrologue"))
        return CODE_FOREIGN;
    /* Handlers jump to the InterpreterPushArgs builtins to make a call. */
    return name_starts_with(name, "InterpreterPushArgs") ? CODE_HANDLER : CODE_PLAIN;
}

static bool is_script_code(struct bytes name)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Eval:", "Script:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (name_starts_with(name, kinds[i]))
            return true;
    return false;
}

static enum code_role role_of_generated(struct bytes name)
{
    if (name_starts_with(name, "Builtin:"))
        return role_of_builtin(bytes_from(name, strlen("Builtin:")));
    if (name_starts_with(name, "BytecodeHandler:"))
        return CODE_HANDLER;
    if (is_script_code(name))
        return CODE_COMPILED;
    return name_starts_with(name, "RegExp") ? CODE_PLAIN : CODE_FOREIGN;
}

static enum code_role role_of_symbol(struct bytes name)
{
    if (!name_starts_with(name, "Builtins_"))
        return CODE_FOREIGN;
    bool is_handler = name_ends_with(name, "Handler") && !name_ends_with(name, "ExceptionHandler");
    return is_handler ? CODE_HANDLER : role_of_builtin(bytes_from(name, strlen("Builtins_")));
}

/* Under any other name, V8 is noticed when it first compiles a function. */
static bool is_own_file(const char *name)
{
    return strcmp(name, "node") == 0 || strcmp(name, "nodejs") == 0 ||
           text_starts_with(name, "node-") || text_starts_with(name, "libnode.") ||
           strcmp(name, "deno") == 0;
}

static bool find_rule(const struct arch *arch, const struct generated_function *function,
                      uint64_t offset, bool in_call, struct unwind_rule *rule)
{
    (void)offset;
    /* Baseline code has a builtin make its frame, and code for on-stack replacement takes over the
     * interpreter's. Analysis would take both for frameless. */
    struct bytes start = function->instructions;
    start.size = min_u64(start.size, PROLOGUE_BYTES);
    bool can_analyze = !is_script_code(function->name) || frame_record_is_made(arch, start);
    if ((!in_call && can_analyze) || !frame_record_rule(arch, rule))
        return false;
    rule->trust = in_call ? TRUST_CHECKED : TRUST_GUESS;
    return true;
}

static bool is_heap_pointer(uint64_t word)
{
    return word & 1;
}

/* The two slots of an interpreter frame that say where in the bytecode it stands. The offset counts
 * from the array's pointer, and is a small integer: in the upper half of a word, or doubled. */
static bool read_bytecode_position(const struct stack_dump *dump, uint64_t fp, uint64_t *array,
                                   uint64_t *offset)
{
    uint64_t word = dump->arch->word_size,
             tagged = stack_word(dump, fp - BYTECODE_OFFSET_SLOT * word);
    *array = stack_word(dump, fp - BYTECODE_ARRAY_SLOT * word);
    *offset = (uint32_t)tagged ? (uint32_t)tagged >> 1 : tagged >> 32;
    return is_heap_pointer(stack_word(dump, fp - CONTEXT_SLOT * word)) && is_heap_pointer(*array) &&
           !is_heap_pointer(tagged) && *offset >= MIN_HEADER && *offset < MAX_BYTECODE_OFFSET;
}

/* With --perf-basic-prof the map lists each function's bytecode. It has no times, so a name is
 * given only if no other function's bytecode ever started at that place. */
static bool script_function(const struct stack_dump *dump, uint64_t fp, struct object *generated,
                            uint64_t *address)
{
    uint64_t array, offset;
    if (!read_bytecode_position(dump, fp, &array, &offset))
        return false;
    /* The check of the stack's size at a function's entry has an offset just before the bytecode.
     */
    struct generated_function entries[MAX_ENTRIES];
    size_t count =
        generated_map_entries_at(generated, array + offset, entries, MAX_ENTRIES)
            ?: generated_map_entries_at(generated, array + offset + 1, entries, MAX_ENTRIES);
    const struct generated_function *found = NULL;
    for (size_t i = 0; count <= MAX_ENTRIES && i < count; i++) {
        uint64_t header = entries[i].runtime_start - array;
        if (header < MIN_HEADER || header > MAX_HEADER || !is_script_code(entries[i].name))
            continue;
        if (found && (found->name.size != entries[i].name.size ||
                      memcmp(found->name.data, entries[i].name.data, found->name.size) != 0))
            return false;
        found = found ?: &entries[i];
    }
    if (found)
        *address = found->range.start;
    return found;
}

/* The character after the kind: '~' for interpreted, '^' for baseline, '+' or '*' for optimized. */
static char tier_of(struct bytes name)
{
    const uint8_t *colon = name.size ? memchr(name.data, ':', name.size - 1) : NULL;
    return colon && is_script_code(name) ? (char)colon[1] : '\0';
}

/* Before the frame is made and after it is gone, the return address is on top of the stack, or
 * under the frame pointer that was just pushed. */
static bool has_return_address_on_top(const struct frame_query *query, unsigned *offset,
                                      enum code_role *caller)
{
    *offset = stack_word(query->dump, query->sp) == query->fp ? query->dump->arch->word_size : 0;
    return query->sp + *offset < query->fp &&
           query->is_return_address(query, stack_word(query->dump, query->sp + *offset), caller);
}

/* An optimized frame has slots that are not yet written, and may hold an old return address on top.
 * The others write each slot as they push it. */
static bool is_frameless(const struct frame_query *query, unsigned *offset)
{
    enum code_role caller;
    bool writes_all_slots = query->role == CODE_INTERPRETER || query->role == CODE_DISPATCH ||
                            tier_of(query->name) == '~' || tier_of(query->name) == '^';
    return writes_all_slots && has_return_address_on_top(query, offset, &caller);
}

static enum record_owner record_owner(const struct frame_query *query, struct unwind_rule *rule)
{
    (void)rule;
    if (query->in_call && (tier_of(query->name) != '^' || query->offset > BASELINE_PROLOGUE_BYTES))
        return OWNER_THIS_FRAME;
    uint64_t word = query->dump->arch->word_size, array, bytecode;
    bool is_interpreted = read_bytecode_position(query->dump, query->fp, &array, &bytecode);
    if (query->role == CODE_HANDLER && is_interpreted)
        return OWNER_INTERPRETER;
    if (query->role == CODE_HANDLER)
        return is_heap_pointer(stack_word(query->dump, query->fp - word * CONTEXT_SLOT))
                   ? OWNER_FURTHER_OUT
                   : OWNER_THIS_FRAME;
    unsigned offset;
    enum code_role caller;
    /* Compiled code that replaced an interpreter frame still has that frame's slots. */
    if (has_return_address_on_top(query, &offset, &caller))
        return caller == CODE_INTERPRETER && is_interpreted && query->role != CODE_COMPILED
                   ? OWNER_INTERPRETER
                   : OWNER_FURTHER_OUT;
    if (query->role == CODE_DISPATCH)
        return OWNER_FURTHER_OUT;
    if (query->role != CODE_INTERPRETER || query->fp - query->sp < BYTECODE_OFFSET_SLOT * word)
        return OWNER_THIS_FRAME;
    return is_interpreted ? OWNER_INTERPRETER : OWNER_FURTHER_OUT;
}

const struct runtime v8_runtime = {
    .role_of_generated = role_of_generated,
    .role_of_symbol = role_of_symbol,
    .is_own_file = is_own_file,
    .find_rule = find_rule,
    .is_frameless = is_frameless,
    .record_owner = record_owner,
    .script_function = script_function,
};
