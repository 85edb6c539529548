#include "analyzer/unwind/unwind_info.h"

#include "analyzer/unwind/rules/cfi_rule.h"
#include "analyzer/unwind/rules/sources.h"
#include "formats/elf/image.h"

struct unwind_info *unwind_info_table_get(struct unwind_info_table *table, struct object *object)
{
    VECTOR_EXTEND_TO(&table->by_object, object->index);
    struct unwind_info **info = &table->by_object.items[object->index];
    if (!*info) {
        *info = NEW(struct unwind_info);
        (*info)->object = (*info)->tables.object = object;
        pthread_mutex_init(&(*info)->naming_lock, NULL);
        site_table_init(&(*info)->sites);
    }
    return *info;
}

static void destroy_info(struct unwind_info *info)
{
    if (!info)
        return;
    unwind_tables_free(&info->tables);
    site_table_free(&info->sites);
    free(info);
}

void unwind_info_table_forget(struct unwind_info_table *table, const struct object *object)
{
    if (object->index < table->by_object.count)
        destroy_info(TAKE(table->by_object.items[object->index]));
}

void unwind_info_table_free(struct unwind_info_table *table)
{
    VECTOR_EACH (info, &table->by_object)
        destroy_info(*info);
    VECTOR_FREE(&table->by_object);
}

static bool open_info(struct unwind_info *info)
{
    return unwind_tables_open(&info->tables);
}

const struct arch *unwind_info_arch(struct unwind_info *info)
{
    return open_info(info) ? info->tables.arch : NULL;
}

struct code *unwind_info_code(struct unwind_info *info)
{
    return open_info(info) ? info->tables.code : NULL;
}

bool unwind_info_rule_at(struct unwind_info *info, uint64_t address, bool in_call,
                         struct unwind_rule *rule, struct range *function)
{
    return open_info(info) && sources_find_rule(&info->tables, address, in_call, rule, function);
}

bool unwind_info_any_rule(struct unwind_info *info, uint64_t address, rule_acceptor *accept,
                          void *context)
{
    return open_info(info) && sources_offer_rules(&info->tables, address, accept, context);
}

bool unwind_info_cfi_is_outermost(struct unwind_info *info, uint64_t address)
{
    struct cfi_entry entry;
    struct unwind_rule rule;
    return open_info(info) && unwind_tables_find_cfi(&info->tables, address, &entry) &&
           cfi_rule_at(info->tables.arch, &entry, address, &rule) && rule.flags & RULE_OUTERMOST;
}

bool unwind_info_function_at(struct unwind_info *info, uint64_t address, struct range *function)
{
    return open_info(info) ? unwind_tables_function_at(&info->tables, address, function)
                           : object_function_at(info->object, address, function);
}

struct bytes unwind_info_code_before(struct unwind_info *info, uint64_t address)
{
    struct range function;
    if (!open_info(info) || !unwind_info_function_at(info, address, &function))
        return (struct bytes){0};
    return bytes_slice(elf_image_code_at(info->tables.image, function.start), 0,
                       address - function.start);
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
    if (!open_info(info) && info->object->kind != OBJECT_KERNEL)
        return false;
    struct name_test test = {.names = names};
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
           info->tables.image->entry &&
           function.start == (info->tables.image->entry & info->tables.arch->code_mask);
}
