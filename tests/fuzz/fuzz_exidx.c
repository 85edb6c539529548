/* .ARM.exidx. The first half of the input is the table, and the rest is what it may point to. */
#include "analyzer/unwind/rules/exidx.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/code_builder.h"

void fuzz_one(struct bytes input)
{
    CLEANUP(test_binary_free)
    struct test_binary binary = {ISA_ARM, input.size % 2,
                                 .exidx = {CODE_ADDRESS, CODE_ADDRESS + input.size / 2}};
    test_binary_add_bytes(&binary, input);
    test_binary_open(&binary);
    struct unwind_rule rule;
    for (uint64_t at = CODE_ADDRESS; at <= binary.exidx.end; at += 4)
        if (exidx_rule(binary.image, at, &rule) && rule.count > SLOT_COUNT)
            abort();
}

void fuzz_make_seeds(void)
{
    CLEANUP(test_binary_free) struct test_binary seed = {ISA_ARM};
    test_binary_add(&seed,
                    "00000000 8002a9b0 00000000 00000004 8102b108 c981b201 8400b0b0 00000000");
    fuzz_add_seed((struct bytes){seed.text.items, seed.text.count});
}
