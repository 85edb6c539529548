/* What a language runtime is known to do with its stack. Each runtime has one small file that fills
 * in this interface, and runtimes.c lists them.
 *
 * A runtime is recognized by the names that it gives its code, never by a version number. Its hooks
 * check what they assume, and decline where a check fails. Every hook but one of the first two is
 * optional, and any thread may call them. */
#pragma once

#include "analyzer/objects/generated.h"
#include "analyzer/unwind/dump/stack_dump.h"

struct elf_image;

enum code_role {
    CODE_FOREIGN,      /* It is not this runtime's. */
    CODE_PLAIN,        /* A builtin or a stub. */
    CODE_DISPATCH,     /* It passes a call on to its target, mostly with no frame. */
    CODE_COMPILED,     /* A function of the script or the Java program. */
    CODE_INTERPRETER,  /* Each of its frames stands for a function of the script. */
    CODE_HANDLER,      /* The interpreter calls it to run one bytecode, often with no frame. */
    CODE_STACK_SWITCH, /* Its callees run on another stack than its callers. */
    /* As a caller of generated code it is no frame, but stands for frames that are on the heap. */
    CODE_RETURN_BARRIER,
};

/* One frame of a stack dump. */
struct frame_query {
    const struct stack_dump *dump;
    uint64_t sp, fp; /* `sp` may be only a lower bound. `fp` is 0 if it is lost. */
    bool in_call;
    enum code_role role;
    struct bytes name;           /* Of a generated function, or empty. */
    uint64_t offset;             /* Of the instruction in its function. */
    bool compiler_keeps_records; /* A compiled frame further in was found to have its own record. */
    /* Whether a word of the stack can be a return address. If so, also sets the role of its
     * code. */
    bool (*is_return_address)(const struct frame_query *query, uint64_t word, enum code_role *role);
    const void *context; /* For that function. */
};

/* Whose frame record the frame pointer points at. */
enum record_owner {
    OWNER_THIS_FRAME,
    OWNER_INTERPRETER, /* The interpreter frame that this code runs for, with no frame between. */
    OWNER_FURTHER_OUT, /* Perhaps a frame further out, so that callers may be missing. */
    OWNER_UNDECIDED,   /* OWNER_FURTHER_OUT if any return address lies between the two pointers. */
};

/* Whether a process's CODE_COMPILED has frame records. Each value overrides those before it. */
enum compiled_records {
    RECORDS_NOT_KNOWN,
    RECORDS_NOT_KEPT,
    RECORDS_KEPT,
};

struct runtime {
    /* The role of a function, by its name in a JIT map or a jitdump, or by its symbol in a file. */
    enum code_role (*role_of_generated)(struct bytes name);
    enum code_role (*role_of_symbol)(struct bytes name);

    /* Whether an image may have functions with CODE_STACK_SWITCH. Others are spared the search. */
    bool (*switches_stacks_in)(const struct elf_image *image);
    /* Whether a file of this base name holds the runtime. Its process's JIT map is then read even
     * before any code is generated, and generated code without a name is taken to be this
     * runtime's. */
    bool (*is_own_file)(const char *name);

    /* Only for a runtime whose compiled code has frame records by option: what one argument of the
     * recorded command shows of that. A call chain has no stack to check them by. */
    enum compiled_records (*records_by_option)(const char *argument);

    /* The instructions of a generated function, where the runtime always writes the same. */
    struct bytes (*known_instructions)(const struct arch *arch,
                                       const struct generated_function *function);
    /* The rule at an offset in a generated function. It goes before code analysis, and a rule with
     * TRUST_GUESS keeps that from being tried. */
    bool (*find_rule)(const struct arch *arch, const struct generated_function *function,
                      uint64_t offset, bool in_call, struct unwind_rule *rule);

    /* Whether the frame is not made yet or already gone, where the stack shows that beyond doubt.
     * If so, sets the offset of the return address from the stack pointer. It is asked first, and
     * only on machines whose calls push the return address. */
    bool (*is_frameless)(const struct frame_query *query, unsigned *offset);
    /* Asked last, with `fp` at or above `sp`. `rule` follows the frame record, and may be amended.
     * Without this hook, the answer is OWNER_UNDECIDED. */
    enum record_owner (*record_owner)(const struct frame_query *query, struct unwind_rule *rule);
    /* The script function of the interpreter frame at `fp`, as an address in `generated`. */
    bool (*script_function)(const struct stack_dump *dump, uint64_t fp, struct object *generated,
                            uint64_t *address);
};

/* The runtime that a function belongs to, or NULL with CODE_FOREIGN. */
struct runtime_code {
    const struct runtime *runtime;
    enum code_role role;
};

static inline bool name_starts_with(struct bytes name, const char *prefix)
{
    size_t length = strlen(prefix);
    return name.size >= length && memcmp(name.data, prefix, length) == 0;
}

static inline bool name_ends_with(struct bytes name, const char *suffix)
{
    size_t length = strlen(suffix);
    return name.size >= length && memcmp(name.data + name.size - length, suffix, length) == 0;
}

static inline bool name_is(struct bytes name, const char *text)
{
    return name.size == strlen(text) && name_starts_with(name, text);
}

/* The word at an address of the stack, or 0 outside the dump. */
static inline uint64_t stack_word(const struct stack_dump *dump, uint64_t address)
{
    uint64_t word = 0;
    stack_load(dump, address, dump->arch->word_size, &word);
    return word;
}
