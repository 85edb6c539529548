/* Go runs its scheduler, its collector and C code on the thread's system stack, and goroutines on
 * stacks of their own. A few functions in runtime/asm_ARCH.s move between the two. Most keep the
 * chain of frame pointers, but a stack dump holds only the stack that was in use. */
#include "analyzer/unwind/runtimes/runtime.h"
#include "formats/elf/image.h"

static enum code_role role_of_symbol(struct bytes name)
{
    static const char *const switches[] = {
        "runtime.systemstack", "runtime.asmcgocall", "runtime.morestack", "runtime.mcall",
        "runtime.nanotime1",   "runtime.walltime",   "time.now"};
    /* The symbol table has this suffix on functions in assembly. .gopclntab does not. */
    if (name_ends_with(name, ".abi0"))
        name.size -= strlen(".abi0");
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (name_is(name, switches[i]))
            return CODE_STACK_SWITCH;
    return CODE_FOREIGN;
}

static bool is_go_program(const struct elf_image *image)
{
    return elf_image_section(image, ".go.buildinfo") || elf_image_section(image, ".gopclntab");
}

const struct runtime go_runtime = {
    .role_of_symbol = role_of_symbol,
    .switches_stacks_in = is_go_program,
};
