#include "analyzer/unwind/runtimes/runtimes.h"
#include "formats/jit/lines.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/jitdump_builder.h"

void fuzz_make_seeds(void)
{
    static const char text[] =
        "1000 20 int A.first(int)\n0x1010 0x8 JS:^second a.js:1:2\r\n\nbad\n";
    fuzz_add_seed((struct bytes){(const uint8_t *)text, sizeof text - 1});
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        CLEANUP(jitdump_builder_free) struct jitdump_builder dump = jitdump_begin(big_endian, 0);
        jitdump_lines(&dump, 0x1000, WORDS(0x1040, 0x1004), (const char *[]){"a.js", "\0.js"}, 4);
        jitdump_record(&dump, 4, 0, 32);
        put_zeros(&dump.bytes, 32);
        jitdump_load(&dump, 10, 0x1000, 1, big_endian ? "JS:*first a.js:1:2" : "LA;first()V");
        /* A HotSpot prologue and epilogue. */
        memcpy(dump.bytes.data + dump.bytes.size - JITDUMP_CODE_SIZE,
               "\x55\x48\x83\xec\x20\x48\x83\xc4\x20\x5d\xc3", 11);
        jitdump_move(&dump, 20, 0x1008, 1);
        fuzz_add_seed(written_bytes(&dump.bytes));
        memcpy(dump.bytes.data + 16, "\xef\xbe\xad\xde", 4); /* V8's mark. */
        fuzz_add_seed(written_bytes(&dump.bytes));
    }
}

static void ask_runtime(const struct code_map *map, const struct jit_code *code)
{
    const struct runtime *runtime = runtime_of_generated(code->name).runtime;
    struct generated_function function = {.range = code->range,
                                          .name = code->name,
                                          .instructions =
                                              code_map_details(map, code)->instructions};
    struct unwind_rule rule;
    for (uint64_t offset = 0; runtime && runtime->find_rule && offset < 64; offset++)
        runtime->find_rule(arch_of_isa(ISA_X86_64), &function, offset, false, &rule);
}

void fuzz_one(struct bytes input)
{
    CLEANUP(code_map_free) struct code_map map = {0};
    CLEANUP(error_destroy_cleanup) struct error *error = code_map_read_jitdump(&map, input);
    if (error)
        code_map_read_text(&map, input);
    AUTO_VECTOR jit_lines lines = {0};
    for (size_t i = 0; i < min_u64(map.codes.count, 16); i++) {
        const struct jit_code *code = &map.codes.items[i];
        const struct jit_code *found = code_map_find(&map, code->range.start, code->time);
        if (code->range.end > code->range.start && (!found || found < code))
            abort();
        jit_lines_read(&map, code, &lines);
        ask_runtime(&map, code);
    }
}
