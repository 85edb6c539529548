#include <errno.h>
#include <inttypes.h>

#include "analyzer/objects/object.h"
#include "analyzer/objects/store.h"
#include "analyzer/symbols/name_search.h"
#include "base/address_set.h"
#include "base/sorted.h"
#include "tools/reflame/load.h"
#include "tools/reflame/output.h"
#include "tools/reflame/symbols_output.h"

struct symbols_options {
    bool audit, lines, no_inline, symbol_versions, signatures;
};

static const struct option_spec specs[] = {
    {"audit", OPTION_FLAG(struct symbols_options, audit),
     .help = "Check the symbols against the file's DWARF, ftrace sites and BTF. For a kernel "
             "module's BTF, name the kernel in `--vmlinux`."},
    {"lines", OPTION_FLAG(struct symbols_options, lines),
     .help = "Show where in the source each function starts. Addresses always have their lines."},
    {"no-inline", OPTION_FLAG(struct symbols_options, no_inline),
     .help = "Leave out the frames of inlined functions."},
    {"signatures", OPTION_FLAG(struct symbols_options, signatures),
     .help = "Show the parameters of C++ and D functions."},
    {"symbol-versions", OPTION_FLAG(struct symbols_options, symbol_versions),
     .help = "Show every version suffix, as in `memcpy@@GLIBC_2.14`."},
    {0},
};

static const struct option_group symbols_group = {"Looking up symbols", specs,
                                                  sizeof(struct symbols_options)};

struct subject {
    struct run *run;
    const struct symbols_options *options;
    const char *path;
    struct object *object;
    const struct function_table *table;
    struct symbols_output out;
};

/* Addresses in any order, resolved in one pass over the debug info. */
struct batch {
    address_set addresses;
    struct resolution resolution;
};

static void batch_free(struct batch *batch)
{
    VECTOR_FREE(&batch->addresses);
    resolution_free(&batch->resolution);
}

static void warn_of_problems(const struct subject *subject, const struct resolution *resolution)
{
    VECTOR_EACH (problem, &resolution->problems)
        report(subject->run->reporter, REPORT_WARNING,
               problem->kind == DWARF_CORRUPT ? "%s: its DWARF is damaged: %s"
                                              : "%s: inlined frames need %s, which is missing",
               subject->path, problem->detail);
}

static void batch_resolve(const struct subject *subject, struct batch *batch, bool no_inline)
{
    address_set *addresses = &batch->addresses;
    address_set_finish(addresses);
    unsigned threads = subject->run->general->threads;
    struct resolver_options options = {.no_inline = no_inline,
                                       .lines = true,
                                       .symbol_versions = subject->options->symbol_versions,
                                       .signatures = subject->options->signatures,
                                       .threads = threads,
                                       .finder = object_dwarf_finder(subject->object)};
    resolve_addresses(subject->table, addresses->items, addresses->count, &options,
                      &batch->resolution);
    warn_of_problems(subject, &batch->resolution);
}

/* NULL if the address is not in the batch. */
static const struct resolved_address *batch_result(const struct batch *batch, uint64_t address)
{
    const address_set *all = &batch->addresses;
    size_t at = COUNT_BELOW(all, address);
    return at < all->count && all->items[at] == address ? &batch->resolution.addresses[at] : NULL;
}

static void print_functions(const struct subject *subject, const struct symbols_output *out,
                            const function_list *functions)
{
    CLEANUP(batch_free) struct batch starts = {0};
    if (subject->options->lines) {
        VECTOR_EACH (function, functions)
            VECTOR_PUSH(&starts.addresses, function->range.start);
        batch_resolve(subject, &starts, true);
    }
    if (out->json)
        json_begin_array(out->json, "functions");
    VECTOR_EACH (function, functions) {
        const struct resolved_address *start = batch_result(&starts, function->range.start);
        print_function(out, function, start ? start->frames : NULL);
    }
    if (out->json)
        json_end_array(out->json);
}

static bool collect(void *context, const struct function *function)
{
    VECTOR_PUSH((function_list *)context, *function);
    return true;
}

static bool list_functions(const struct subject *subject)
{
    AUTO_VECTOR function_list functions = {0};
    function_table_each(subject->table, collect, &functions);
    VECTOR_SORT(&functions, compare_leading_addresses);
    print_functions(subject, &subject->out, &functions);
    if (!function_table_is_complete(subject->table))
        report(subject->run->reporter, REPORT_NOTE,
               "%s is stripped, so only exported functions have names; -v tells where its debug "
               "file was looked for",
               subject->path);
    return true;
}

static bool look_up_name(const struct subject *subject, const char *query)
{
    AUTO_VECTOR function_list found = {0};
    find_functions_named(subject->table, query, &found);
    struct symbols_output out = subject->out;
    out.all_versions = true;
    print_functions(subject, &out, &found);
    if (found.count)
        return true;
    AUTO_FREE char *any_version = mem_format("%s@*", query);
    find_functions_named(subject->table, any_version, &found);
    if (found.count)
        report(subject->run->reporter, REPORT_WARNING,
               "%s has %s only as an old version or a stub: try '%s'", subject->path, query,
               any_version);
    else
        report(subject->run->reporter, REPORT_WARNING, "%s has no function named %s", subject->path,
               query);
    return false;
}

static bool look_up_address(const struct subject *subject, const struct batch *batch,
                            uint64_t address)
{
    const struct resolved_address *resolved = batch_result(batch, address);
    struct range unwound;
    bool named = resolved->frames->name;
    bool delimited = !named && function_table_unwind_entry(subject->table, address, &unwound);
    AUTO_FREE char *stand_in =
        delimited ? mem_format("[%s+0x%" PRIx64 "]", subject->object->name, unwound.start)
                  : mem_format("[%s]", subject->object->name);
    print_address(&subject->out, address, resolved, stand_in);
    if (!named && !delimited)
        report(subject->run->reporter, REPORT_WARNING, "%s has no function at 0x%" PRIx64,
               subject->path, address);
    return named || delimited;
}

static bool is_address(const char *query)
{
    return strncasecmp(query, "0x", 2) == 0;
}

static uint64_t address_in(const char *query)
{
    return strtoull(query, NULL, 16);
}

static struct error *check_queries(const struct subject *subject)
{
    const text_list *operands = &subject->run->operands;
    if (subject->options->audit && operands->count > 1)
        return error_create(ERROR_USAGE, "--audit checks the whole file, and takes no names or "
                                         "addresses");
    for (size_t i = 1; i < operands->count; i++) {
        const char *query = operands->items[i];
        char *end;
        errno = 0;
        (void)strtoull(query, &end, 16);
        if (is_address(query) && (*end || errno))
            return error_create(ERROR_USAGE, "%s is not a hexadecimal address of at most 64 bits",
                                query);
    }
    return NULL;
}

static bool look_up_queries(const struct subject *subject)
{
    const text_list *operands = &subject->run->operands;
    CLEANUP(batch_free) struct batch batch = {0};
    for (size_t i = 1; i < operands->count; i++)
        if (is_address(operands->items[i]))
            VECTOR_PUSH(&batch.addresses, address_in(operands->items[i]));
    batch_resolve(subject, &batch, subject->options->no_inline);
    struct json *json = subject->out.json;
    bool any = false;
    if (json)
        json_begin_array(json, "lookups");
    for (size_t i = 1; i < operands->count; i++) {
        const char *query = operands->items[i];
        if (json) {
            json_begin_object(json, NULL);
            json_string(json, "query", query);
        }
        any |= is_address(query) ? look_up_address(subject, &batch, address_in(query))
                                 : look_up_name(subject, query);
        if (json)
            json_end_object(json);
    }
    if (json)
        json_end_array(json);
    return any;
}

static bool audit_file(const struct subject *subject, const struct elf_image *kernel)
{
    struct audit_request request = {.table = subject->table,
                                    .image = object_image(subject->object),
                                    .kernel = kernel,
                                    .finder = object_dwarf_finder(subject->object)};
    CLEANUP(audit_free) struct audit audit;
    audit_run(&request, &audit);
    print_audit(&subject->out, &audit);
    return true;
}

static void begin_json(const struct subject *subject)
{
    struct json *json = subject->out.json;
    struct bytes id = object_image(subject->object)->full_build_id;
    CLEANUP(writer_free) struct writer text = {0};
    for (size_t i = 0; i < id.size; i++)
        write_format(&text, "%02x", id.data[i]);
    json_begin_object(json, NULL);
    json_string(json, "file", subject->path);
    json_string(json, "build_id", id.size ? writer_text(&text) : NULL);
}

static struct error *run_symbols(struct run *run)
{
    struct subject subject = {
        .run = run, .options = run_options(run, &symbols_group), .path = run->operands.items[0]};
    TRY(check_queries(&subject));
    TRY(output_open(run, (struct output_request){0}, &subject.out.text));
    struct object_store *store;
    TRY(load_object_store(run, &store));
    TRY(object_store_open_file(store, subject.path, &subject.object));
    const struct symbol_options *places = run_options(run, &symbol_group);
    struct object *kernel = NULL;
    if (subject.options->audit && places->vmlinux)
        TRY(object_store_open_file(store, places->vmlinux, &kernel));

    const struct elf_image *image = object_image(subject.object);
    CLEANUP(function_table_destroy_cleanup)
    struct function_table *table = function_table_create(image, object_debug_image(subject.object));
    subject.table = table;
    if (function_table_damage(table))
        report(run->reporter, REPORT_WARNING, "%s: %s", subject.path, function_table_damage(table));

    struct json json = {.writer = subject.out.text, .indent = true};
    subject.out.json = run->general->json ? &json : NULL;
    subject.out.address_digits = 2 * image->word_size;
    subject.out.signatures = subject.options->signatures;
    subject.out.all_versions = subject.options->symbol_versions;
    if (subject.out.json)
        begin_json(&subject);
    bool found = subject.options->audit ? audit_file(&subject, kernel ? object_image(kernel) : NULL)
                 : run->operands.count > 1 ? look_up_queries(&subject)
                                           : list_functions(&subject);
    if (subject.out.json)
        json_end_object(&json);
    run->status = found ? STATUS_RESULT : STATUS_NO_RESULT;
    return NULL;
}

const struct command symbols_command = {
    .name = "symbols",
    .operands = OPERANDS_FILE_FIRST,
    .operand_names = "FILE [NAME|0xADDRESS...]",
    .summary = "Show what a binary's names and addresses resolve to",
    .description =
        "With only a FILE, lists its functions with their address, size and binding. An address "
        "gives its frames, innermost first, with inlined functions and source lines. It is an ELF "
        "virtual address, as in a frame like `[libver.so+0x1100]`.\n"
        "A bare name gives the default version of a function, `name@VER` that version, and "
        "`name@*` or another glob every match. The status is 1 if nothing that was asked for is "
        "there.",
    .examples = EXAMPLES(
        {"reflame symbols libver.so 0x1100", "Name an address."},
        {"reflame symbols /usr/lib/x86_64-linux-gnu/libc.so.6 'realpath@*'",
         "Find every version of a function."},
        {"reflame symbols --audit vmlinux.zst", "Find the functions that DWARF or BTF lacks."}),
    .groups = GROUPS(&symbols_group, &json_group, &symbol_group),
    .run = run_symbols,
};
