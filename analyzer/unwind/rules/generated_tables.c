#include "analyzer/unwind/rules/generated_tables.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/runtimes/runtimes.h"
#include "base/parallel.h"
#include "formats/elf/image.h"
#include "formats/jit/code_map.h"

/* Either may be NULL. */
struct opened_function {
    struct cfi_table *cfi;
    struct code *code;
};

void generated_tables_free(struct generated_tables *tables)
{
    for (size_t i = 0; i < tables->functions.count; i++) {
        struct opened_function *opened = tables->functions.entries[i].value.pointer;
        cfi_table_destroy(opened->cfi);
        if (opened->code)
            code_destroy(opened->code);
        free(opened);
    }
    map_free(&tables->functions);
}

const struct arch *generated_tables_arch(const struct generated_tables *tables)
{
    const struct elf_image *image = tables->program ? object_image(tables->program) : NULL;
    return image ? arch_of_elf(image->machine, image->word_size) : tables->kernel_arch;
}

static struct opened_function *open_function(const struct arch *arch,
                                             const struct generated_function *function)
{
    struct opened_function *opened = NEW(struct opened_function);
    uint64_t size = function->range.end - function->range.start;
    if (function->eh_frame.size) {
        struct cfi_section section = {
            .frames = function->eh_frame,
            .address = function->runtime_start + size + -size % JIT_EH_FRAME_ALIGNMENT,
            .big_endian = function->big_endian,
            .word_size = arch->word_size,
        };
        opened->cfi = cfi_table_create(&section);
    }
    const struct runtime *runtime = runtime_of_generated(function->name).runtime;
    struct bytes instructions = runtime && runtime->known_instructions
                                    ? runtime->known_instructions(arch, function)
                                    : function->instructions;
    if (instructions.size)
        opened->code = code_create_from_bytes(arch, function->big_endian, function->runtime_start,
                                              instructions);
    return opened;
}

static const struct opened_function *opened_function(struct generated_tables *tables,
                                                     const struct arch *arch,
                                                     const struct generated_function *function)
{
    SCOPED_LOCK(&tables->lock);
    union map_value *known = map_insert(&tables->functions, function->range.start);
    if (!known->pointer)
        known->pointer = open_function(arch, function);
    return known->pointer;
}

bool generated_tables_query(struct generated_tables *tables, uint64_t address, bool in_call,
                            struct generated_function *function, struct cfi_entry *fde,
                            struct rule_query *query)
{
    const struct arch *arch = generated_tables_arch(tables);
    if (!arch ||
        !generated_function_at(tables->object, instruction_address(address, in_call), function))
        return false;
    const struct opened_function *opened = opened_function(tables, arch, function);
    *query = (struct rule_query){
        .arch = arch,
        .generated = function,
        .code = opened->code,
        .address = function->runtime_start + (address - function->range.start),
        .in_call = in_call,
    };
    if (opened->cfi && cfi_table_find(opened->cfi, query_instruction(query), fde))
        query->fde = fde;
    return true;
}
