/* CPython 3.12 and later, with `-X perf` or `-X perf_jit`. Each Python function gets its own copy
 * of one trampoline, named "py::NAME:FILE", which calls the interpreter.
 *
 * The trampoline's forms (Python/asm_trampoline.S) differ in size, so the size in the map tells the
 * instructions. Code analysis does the rest, and gives no rule for a return address that does not
 * follow the call in them. */
#include <elf.h>

#include "analyzer/unwind/runtimes/runtime.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
/* sub $8,%rsp; call *%rcx; add $8,%rsp; ret */
#define X86_WITHOUT_RECORD "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"
/* push %rbp; mov %rsp,%rbp; call *%rcx; pop %rbp; ret */
#define X86_WITH_RECORD "\x55\x48\x89\xe5\xff\xd1\x5d\xc3"

/* stp x29,x30,[sp,#-16]!; mov x29,sp; blr x3; ldp x29,x30,[sp],#16 */
#define AARCH64_BODY "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x60\x00\x3f\xd6\xfd\x7b\xc1\xa8"
#define AARCH64_RET "\xc0\x03\x5f\xd6"
#define PACIASP "\x3f\x23\x03\xd5"
#define AUTIASP "\xbf\x23\x03\xd5"

#define TRAMPOLINE(machine, code)                                                       \
    {                                                                                   \
        .elf_machine = (machine), .bytes = {(const uint8_t *)(code), sizeof(code) - 1 } \
    }

static const struct {
    unsigned elf_machine;
    struct bytes bytes;
} trampolines[] = {
    TRAMPOLINE(EM_X86_64, X86_WITHOUT_RECORD),
    TRAMPOLINE(EM_X86_64, ENDBR64 X86_WITHOUT_RECORD),
    TRAMPOLINE(EM_X86_64, X86_WITH_RECORD),
    TRAMPOLINE(EM_X86_64, ENDBR64 X86_WITH_RECORD),
    TRAMPOLINE(EM_AARCH64, AARCH64_BODY AARCH64_RET),
    TRAMPOLINE(EM_AARCH64, PACIASP AARCH64_BODY AARCH64_RET),
    TRAMPOLINE(EM_AARCH64, PACIASP AARCH64_BODY AUTIASP AARCH64_RET),
};

static enum code_role role_of_generated(struct bytes name)
{
    return name_starts_with(name, "py::") ? CODE_PLAIN : CODE_FOREIGN;
}

static struct bytes known_instructions(const struct arch *arch,
                                       const struct generated_function *function)
{
    for (size_t i = 0; i < COUNT_OF(trampolines); i++)
        if (trampolines[i].elf_machine == arch->elf_machine &&
            trampolines[i].bytes.size == function->range.end - function->range.start)
            return trampolines[i].bytes;
    /* What the jitdump has is not used either: CPython 3.15 writes a hash in place of the code. */
    return (struct bytes){0};
}

const struct runtime cpython_runtime = {
    .role_of_generated = role_of_generated,
    .known_instructions = known_instructions,
};
