#include "formats/kernel/kallsyms.h"
#include "tests/fuzz/fuzz.h"

void fuzz_make_seeds(void)
{
    static const char text[] = "0 A zero\nffffffff81000000 T _text\nffffffff81000000 t startup\n"
                               "ffffffff81000300 D _etext\nffffffffc0000040 t b\t[module]\n"
                               "ffffffffc0000000 W a\t[module]\r\n# comment\n1 t $x";
    fuzz_add_seed((struct bytes){(const uint8_t *)text, sizeof text - 1});
}

void fuzz_one(struct bytes input)
{
    CLEANUP(kallsyms_free) struct kallsyms symbols = {0};
    size_t cut = input.size / 2;
    kallsyms_add_text(&symbols, bytes_slice(input, 0, cut));
    kallsyms_add_text(&symbols, bytes_slice(input, cut, input.size - cut));
    kallsyms_finish(&symbols);
    for (size_t i = 0; i < min_u64(symbols.entries.count, 16); i++) {
        struct kallsyms_function function;
        uint64_t address = symbols.entries.items[i].address + i % 2;
        if (!kallsyms_find(&symbols, address, &function))
            continue;
        if (!range_contains(function.range, address))
            abort();
        kallsyms_module_start(&symbols, function.module);
    }
}
