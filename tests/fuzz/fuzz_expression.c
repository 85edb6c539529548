/* The first byte chooses the architecture. The rest is an expression, and also the stack. */
#include <dwarf.h>
#include <stdlib.h>

#include "analyzer/unwind/dump/expression.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(struct bytes input)
{
    if (!input.size)
        return;
    uint8_t kind = input.data[0];
    struct stack_dump dump = {arch_of_isa(kind / 4 % ISA_COUNT), kind & 1, 16, input};
    struct registers registers = {0};
    for (unsigned slot = 1; slot < SLOT_COUNT; slot++)
        register_set(&registers, slot, slot);
    uint64_t cfa = 24, result;
    if (expression_run(input, 1, &dump, &registers, kind & 2 ? &cfa : NULL, &result) == STEP_OK &&
        result != arch_word(dump.arch, result))
        abort();
}

void fuzz_make_seeds(void)
{
    for (unsigned operation = DW_OP_deref; operation <= DW_OP_nop; operation++) {
        const uint8_t seed[] = {operation, 6, DW_OP_breg7, 9, DW_OP_lit3, operation, 0, 0};
        fuzz_add_seed((struct bytes){seed, sizeof seed});
    }
}
