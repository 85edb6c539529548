#include "analyzer/unwind/unwind_info.h"

#include "analyzer/unwind/rules/cfi_rule.h"
#include "analyzer/unwind/rules/sources.h"
#include "analyzer/unwind/runtimes/runtimes.h"
#include "formats/elf/image.h"

struct unwind_info *unwind_info_table_get(struct unwind_info_table *table, struct object *object)
{
    VECTOR_EXTEND_TO(&table->by_object, object->index);
    struct unwind_info **info = &table->by_object.items[object->index];
    if (!*info) {
        *info = NEW(struct unwind_info);
        (*info)->object = (*info)->tables.object = object;
        (*info)->path_hash = hash_bytes(object->path, strlen(object->path));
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
    if (info->generated)
        generated_tables_free(info->generated);
    free(info->generated);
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

void unwind_info_set_process(struct unwind_info *info, struct generating_process process)
{
    if (info->generated)
        return;
    info->process = process;
    info->generated = NEW(struct generated_tables);
    *info->generated = (struct generated_tables){.object = info->object,
                                                 .program = process.program,
                                                 .kernel_arch = process.kernel_arch,
                                                 .lock = PTHREAD_MUTEX_INITIALIZER};
}

uint64_t unwind_info_hash(struct unwind_info *info)
{
    return hash_combine(info->path_hash,
                        open_info(info) ? load_u64(info->tables.image->build_id.bytes, false) : 0);
}

const struct arch *unwind_info_rule_arch(struct unwind_info *info)
{
    return info->generated ? generated_tables_arch(info->generated) : unwind_info_arch(info);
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
    struct cfi_entry fde;
    struct rule_query query;
    if (info->generated) {
        struct generated_function generated;
        return generated_tables_query(info->generated, address, in_call, &generated, &fde,
                                      &query) &&
               sources_find_rule(&query, rule);
    }
    if (!open_info(info))
        return false;
    query = unwind_tables_query(&info->tables, address, in_call, &fde);
    if (query.fde)
        *function = fde.range;
    return sources_find_rule(&query, rule);
}

bool unwind_info_any_rule(struct unwind_info *info, uint64_t address, rule_acceptor *accept,
                          void *context)
{
    if (!open_info(info))
        return false;
    struct cfi_entry fde;
    struct rule_query query = unwind_tables_query(&info->tables, address, false, &fde);
    return sources_offer_rules(&query, accept, context);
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
    if (info->generated) {
        struct generated_function generated;
        bool found = generated_function_at(info->object, address, &generated);
        if (found)
            *function = generated.range;
        return found;
    }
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

/* Hands the name of the function around an address to `deliver`. This is slow. */
static void look_up_name(struct unwind_info *info, uint64_t address,
                         void (*deliver)(void *context, size_t index,
                                         const struct named_address *named),
                         void *context)
{
    if (!open_info(info) && info->object->kind != OBJECT_KERNEL)
        return;
    struct naming_request request = {
        .addresses = &address,
        .count = 1,
        .no_inline = true,
        .deliver = deliver,
        .context = context,
    };
    SCOPED_LOCK(&info->naming_lock);
    object_name_addresses(info->object, &request);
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
    struct name_test test = {.names = names};
    look_up_name(info, address, test_name, &test);
    return test.passed;
}

static void find_runtime(void *context, size_t index, const struct named_address *named)
{
    (void)index;
    const char *name = named->frames[0].name;
    *(struct runtime_code *)context =
        runtime_of_symbol((struct bytes){(const uint8_t *)name, strlen(name)});
}

struct runtime_code unwind_info_runtime_at(struct unwind_info *info, uint64_t address)
{
    struct runtime_code code = {.role = CODE_FOREIGN};
    struct generated_function function;
    if (!info->generated)
        look_up_name(info, address, find_runtime, &code);
    else if (generated_function_at(info->object, address, &function))
        code = runtime_of_generated(function.name);
    return code;
}

bool unwind_info_in_entry_point(struct unwind_info *info, uint64_t address)
{
    /* The entry point of the i386 vDSO is the function that makes system calls. */
    if (info->object->kind != OBJECT_FILE)
        return false;
    struct range function;
    return open_info(info) && unwind_info_function_at(info, address, &function) &&
           info->tables.image->entry &&
           function.start == (info->tables.image->entry & info->tables.arch->code_mask);
}
