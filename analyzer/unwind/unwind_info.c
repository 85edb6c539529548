#include "analyzer/unwind/unwind_info.h"

#include "analyzer/unwind/rules/cfi_rule.h"
#include "analyzer/unwind/rules/exidx.h"
#include "formats/dwarf/cfi_sections.h"
#include "formats/elf/image.h"

enum {
    /* Without CFI, a function's rules are looked for at this many of its first bytes. */
    PROBED_BYTES = 256,
    /* A signal trampoline that an ordinary entry covers is no further than this from its end. */
    TRAMPOLINE_BYTES = 64,
};

struct unwind_info *unwind_info_table_get(struct unwind_info_table *table, struct object *object)
{
    VECTOR_EXTEND_TO(&table->unwind_infos, object->index);
    struct unwind_info **info = &table->unwind_infos.items[object->index];
    if (!*info) {
        *info = NEW(struct unwind_info);
        (*info)->object = object;
        pthread_mutex_init(&(*info)->naming_lock, NULL);
        site_table_init(&(*info)->sites);
    }
    return *info;
}

void unwind_info_table_free(struct unwind_info_table *table)
{
    VECTOR_EACH (entry, &table->unwind_infos) {
        struct unwind_info *info = *entry;
        if (!info)
            continue;
        if (info->code)
            code_destroy(info->code);
        cfi_table_destroy(info->eh_frame);
        cfi_table_destroy(info->debug_frame);
        site_table_free(&info->sites);
        free(info);
    }
    VECTOR_FREE(&table->unwind_infos);
}

/* Finding the debug file can be slow, so it waits for an address that .eh_frame lacks. */
static const struct cfi_table *debug_frame(struct unwind_info *info)
{
    if (once_begin(&info->debug_frame_opened)) {
        info->debug_frame = cfi_open_debug_frame(info->image)
                                ?: cfi_open_debug_frame(object_debug_image(info->object));
        once_end(&info->debug_frame_opened);
    }
    return info->debug_frame;
}

static bool find_cfi(struct unwind_info *info, uint64_t address, struct cfi_entry *entry)
{
    if (info->eh_frame && cfi_table_find(info->eh_frame, address, entry))
        return true;
    return debug_frame(info) && cfi_table_find(info->debug_frame, address, entry);
}

static bool known_function_at(void *context, uint64_t address, struct range *function)
{
    struct unwind_info *info = context;
    struct cfi_entry entry;
    if (!find_cfi(info, address, &entry))
        return object_function_at(info->object, address, function);
    *function = entry.range;
    return true;
}

static void each_known_function(void *context, void (*found)(void *sink, struct range function),
                                void *sink)
{
    struct unwind_info *info = context;
    const struct cfi_table *tables[] = {info->eh_frame, debug_frame(info)};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        struct cfi_entry entry;
        for (size_t i = 0; tables[table] && i < cfi_table_count(tables[table]); i++)
            if (cfi_table_get(tables[table], i, &entry))
                found(sink, entry.range);
    }
    object_each_function(info->object, found, sink);
}

static bool open_info(struct unwind_info *info)
{
    if (once_begin(&info->opened)) {
        const struct elf_image *image = info->image = object_image(info->object);
        info->arch = image ? arch_of_elf(image->machine, image->word_size) : NULL;
        if (info->arch) {
            info->eh_frame = cfi_open_eh_frame(image);
            struct known_functions functions = {known_function_at, each_known_function, info};
            info->code = code_create(info->arch, image, functions);
        }
        once_end(&info->opened);
    }
    return info->arch;
}

const struct arch *unwind_info_arch(struct unwind_info *info)
{
    return open_info(info) ? info->arch : NULL;
}

struct code *unwind_info_code(struct unwind_info *info)
{
    return open_info(info) ? info->code : NULL;
}

/* Assembly sometimes has an entry that says nothing, or that misplaces the CFA. The loader's binder
 * has the first on RISC-V and the second on AArch64. On x86 such entries are nearly all those of
 * plain leaves, and not worth the time. */
static bool is_doubtful(const struct arch *arch, const struct cfi_entry *entry,
                        const struct unwind_rule *rule)
{
    if (arch->link_slot == NO_SLOT || rule->flags)
        return false;
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    if (link)
        return arch->isa != ISA_PPC64 && link->kind == VALUE_AT_CFA && link->offset >= 0;
    for (size_t i = 0; i < entry->instructions.size; i++)
        if (entry->instructions.data[i]) /* Anything but DW_CFA_nop. */
            return false;
    return true;
}

static bool rule_of_entry(struct unwind_info *info, const struct cfi_entry *entry, uint64_t address,
                          bool in_call, struct unwind_rule *rule)
{
    const struct arch *arch = info->arch;
    if (!cfi_rule_at(arch, entry, address - in_call, rule))
        return false;
    struct unwind_rule analyzed;
    if (is_doubtful(arch, entry, rule) && code_analyze(info->code, address, in_call, &analyzed))
        memcpy(rule, &analyzed, sizeof analyzed);
    /* A leaf may keep the frame register below the dump. PowerPC's back chain is always there. */
    if (in_call && arch->isa == ISA_PPC64 && rule->cfa.kind == VALUE_REGISTER &&
        rule->cfa.base != arch->sp_slot && rule->cfa.offset > 0)
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER, .base = arch->sp_slot};
    return true;
}

bool unwind_info_rule_at(struct unwind_info *info, uint64_t address, bool in_call,
                         struct unwind_rule *rule, struct range *function)
{
    if (!open_info(info))
        return false;
    /* A call can be a function's last instruction, so the row is that of the byte before. */
    uint64_t inside = address - in_call;
    struct cfi_entry entry;
    bool has_entry = find_cfi(info, inside, &entry);
    /* Looking at the code takes a page fault and a cache miss, which most sites can do without. */
    bool is_amid_function =
        has_entry && !entry.is_signal_frame && entry.range.end - address > TRAMPOLINE_BYTES;
    if (!is_amid_function && code_signal_rule(info->code, address, rule))
        return true;
    if (has_entry && rule_of_entry(info, &entry, address, in_call, rule)) {
        *function = entry.range;
        return true;
    }
    /* .ARM.exidx is right during a call, but says nothing of prologues and epilogues. */
    return (in_call && exidx_rule(info->image, inside, rule)) ||
           code_analyze(info->code, address, in_call, rule) ||
           (!in_call && exidx_rule(info->image, inside, rule));
}

bool unwind_info_any_rule(struct unwind_info *info, uint64_t address,
                          bool (*accept)(void *context, const struct unwind_rule *rule),
                          void *context)
{
    if (!open_info(info))
        return false;
    struct unwind_rule rule;
    struct cfi_entry entry;
    if (find_cfi(info, address, &entry)) {
        struct cfi_rows rows;
        for (cfi_rows_begin(&rows, &entry); cfi_rows_next(&rows);)
            if (cfi_rule_of_row(info->arch, &entry, &rows.row, &rule) && accept(context, &rule))
                return true;
        return false;
    }
    struct range function;
    if (!code_function_at(info->code, address, &function))
        return false;
    for (uint64_t at = function.start; at < function.end && at - function.start < PROBED_BYTES;
         at++)
        if (code_analyze(info->code, at, false, &rule) && accept(context, &rule))
            return true;
    return false;
}

bool unwind_info_function_at(struct unwind_info *info, uint64_t address, struct range *function)
{
    if (!open_info(info))
        return object_function_at(info->object, address, function);
    return known_function_at(info, address, function) ||
           code_function_at(info->code, address, function);
}

struct bytes unwind_info_code_before(struct unwind_info *info, uint64_t address)
{
    struct range function;
    if (!open_info(info) || !unwind_info_function_at(info, address, &function))
        return (struct bytes){0};
    return bytes_slice(elf_image_code_at(info->image, function.start), 0, address - function.start);
}

struct name_test {
    const char *const *names;
    bool passed;
};

static void test_name(void *context, size_t index, const struct named_address *named)
{
    (void)index;
    struct name_test *test = context;
    for (const char *const *name = test->names; *name; name++)
        test->passed |= strcmp(*name, named->frames[0].name) == 0;
}

bool unwind_info_function_is(struct unwind_info *info, uint64_t address, const char *const *names)
{
    if (!open_info(info))
        return false;
    struct name_test test = {names};
    struct naming_request request = {
        .addresses = &address,
        .count = 1,
        .no_inline = true,
        .deliver = test_name,
        .context = &test,
    };
    SCOPED_LOCK(&info->naming_lock);
    object_name_addresses(info->object, &request);
    return test.passed;
}

bool unwind_info_is_entry(struct unwind_info *info, uint64_t address)
{
    /* The entry point of the i386 vDSO is the function that makes system calls. */
    if (info->object->kind != OBJECT_FILE)
        return false;
    struct range function;
    return open_info(info) && unwind_info_function_at(info, address, &function) &&
           info->image->entry && function.start == (info->image->entry & info->arch->code_mask);
}
