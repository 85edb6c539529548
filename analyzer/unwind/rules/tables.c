#include "analyzer/unwind/rules/tables.h"

#include "formats/dwarf/cfi_sections.h"
#include "formats/elf/go_module.h"
#include "formats/elf/image.h"

/* Finding the debug file can be slow, so it waits for an address that .eh_frame lacks. */
static const struct cfi_table *debug_frame(struct unwind_tables *tables)
{
    if (once_begin(&tables->debug_frame_opened)) {
        tables->debug_frame = cfi_open_debug_frame(tables->image)
                                  ?: cfi_open_debug_frame(object_debug_image(tables->object));
        once_end(&tables->debug_frame_opened);
    }
    return tables->debug_frame;
}

bool unwind_tables_find_cfi(struct unwind_tables *tables, uint64_t address, struct cfi_entry *entry)
{
    if (tables->eh_frame && cfi_table_find(tables->eh_frame, address, entry))
        return true;
    return debug_frame(tables) && cfi_table_find(tables->debug_frame, address, entry);
}

/* A damaged table is as good as none here. Naming reports it. */
static const struct go_functions *go_functions(struct unwind_tables *tables)
{
    if (once_begin(&tables->go_functions_opened)) {
        error_destroy(go_functions_open(tables->image, &tables->go_functions));
        once_end(&tables->go_functions_opened);
    }
    return tables->go_functions.count ? &tables->go_functions : NULL;
}

struct rule_query unwind_tables_query(struct unwind_tables *tables, uint64_t address, bool in_call,
                                      struct cfi_entry *fde)
{
    bool has_fde = unwind_tables_find_cfi(tables, instruction_address(address, in_call), fde);
    return (struct rule_query){
        .arch = tables->arch,
        .image = tables->image,
        .go_functions = has_fde ? NULL : go_functions(tables),
        .code = tables->code,
        .address = address,
        .in_call = in_call,
        .fde = has_fde ? fde : NULL,
    };
}

static bool known_function_at(void *context, uint64_t address, struct range *function)
{
    struct unwind_tables *tables = context;
    struct cfi_entry entry;
    if (!unwind_tables_find_cfi(tables, address, &entry))
        return object_function_at(tables->object, address, function);
    *function = entry.range;
    return true;
}

static void each_known_function(void *context, void (*found)(void *sink, struct range function),
                                void *sink)
{
    struct unwind_tables *tables = context;
    const struct cfi_table *sections[] = {tables->eh_frame, debug_frame(tables)};
    for (size_t section = 0; section < COUNT_OF(sections); section++) {
        struct cfi_entry entry;
        for (size_t i = 0; sections[section] && i < cfi_table_count(sections[section]); i++)
            if (cfi_table_get(sections[section], i, &entry))
                found(sink, entry.range);
    }
    object_each_function(tables->object, found, sink);
}

bool unwind_tables_function_at(struct unwind_tables *tables, uint64_t address,
                               struct range *function)
{
    return known_function_at(tables, address, function) ||
           code_function_at(tables->code, address, function);
}

bool unwind_tables_open(struct unwind_tables *tables)
{
    if (once_begin(&tables->opened)) {
        const struct elf_image *image = tables->image = object_image(tables->object);
        tables->arch = image ? arch_of_elf(image->machine, image->word_size) : NULL;
        if (tables->arch) {
            tables->eh_frame = cfi_open_eh_frame(image);
            struct known_functions functions = {
                .function_at = known_function_at,
                .each_function = each_known_function,
                .context = tables,
            };
            tables->code = code_create(tables->arch, image, functions);
        }
        once_end(&tables->opened);
    }
    return tables->arch;
}

void unwind_tables_free(struct unwind_tables *tables)
{
    if (tables->code)
        code_destroy(tables->code);
    cfi_table_destroy(tables->eh_frame);
    cfi_table_destroy(tables->debug_frame);
}
