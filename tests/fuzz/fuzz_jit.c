#include "formats/jit/code_map.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/jitdump_builder.h"

void fuzz_make_seeds(void)
{
    static const char text[] = "1000 20 first one\n0x1010 0x8 second\r\n\nbad\n";
    fuzz_add_seed((struct bytes){(const uint8_t *)text, sizeof text - 1});
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(big_endian, 0);
        jitdump_load(&dump, 10, 0x1000, 1, "first");
        jitdump_move(&dump, 20, 0x1008, 1);
        fuzz_add_seed(written_bytes(&dump.bytes));
    }
}

void fuzz_one(struct bytes input)
{
    CLEANUP(code_map_free) struct code_map map = {0};
    CLEANUP(error_destroy_cleanup) struct error *error = code_map_read_jitdump(&map, input);
    if (error)
        code_map_read_text(&map, input);
    for (size_t i = 0; i < min_u64(map.codes.count, 16); i++) {
        const struct jit_code *code = &map.codes.items[i];
        const struct jit_code *found = code_map_find(&map, code->range.start, code->time);
        if (code->range.end > code->range.start && (!found || found->order < code->order))
            abort();
    }
}
