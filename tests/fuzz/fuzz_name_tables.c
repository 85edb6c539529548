/* The tables that naming reads without libdw, each straight from the input. */
// Seeds: symbols/seeds.tar.xz/table-*
#include <stdlib.h>

#include "formats/dwarf/line_program.h"
#include "formats/dwarf/package_index.h"
#include "formats/elf/go_frames.h"
#include "formats/kernel/btf.h"
#include "tests/fuzz/fuzz.h"

static void check_name(void *context, const char *name)
{
    const struct bytes *input = context;
    if (strlen(name) > input->size)
        abort();
}

static void read_btf(struct bytes input)
{
    struct btf btf;
    struct error *error = btf_open(input, &btf);
    if (!error)
        error = btf_each_function(&btf, btf_needs_base(&btf) ? &btf : NULL, check_name, &input);
    error_destroy(error);
}

static void read_go(struct bytes input)
{
    struct go_functions table;
    error_destroy(go_functions_parse(input, false, &table));
    table.funcdata = input;
    go_inline_trees_are_sound(&table);
    CLEANUP(go_function_frames_free) struct go_function_frames function = {0};
    for (size_t i = 0; i < table.count; i++) {
        check_name(&input, go_function_name(&table, i));
        struct object_frame frames[GO_MAX_FRAMES];
        go_function_frames_read(&table, i, &function);
        size_t count = go_frames_at(&function, function.range.start + i, frames);
        struct go_stack_use use = {0};
        go_stack_use_at(&table, function.range.start + i, &use);
        VECTOR_FREE(&use.sizes);
        for (size_t frame = 0; frame + 1 < count; frame++)
            check_name(&input, frames[frame].name);
    }
}

void fuzz_one(struct bytes input)
{
    read_btf(input);
    read_go(input);

    const uint64_t addresses[] = {1, 0x300, 0x320, 0x1000, UINT64_MAX};
    struct line_row rows[COUNT_OF(addresses)] = {0};
    struct dwarf_targets targets = {addresses, COUNT_OF(addresses), {1, UINT64_MAX}};
    line_program_run(cursor_over(input, false), &targets, rows);

    struct dwarf_sections sections = {.contents = {[DEBUG_INFO] = input, [DEBUG_ABBREV] = input}};
    package_index_narrow(input, 0, &sections);
}
