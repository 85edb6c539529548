/* Names every function of an ELF file, with inlines and lines, and audits it. */
// Seeds: symbols/seeds.tar.xz/*
#include "analyzer/symbols/audit.h"
#include "analyzer/symbols/name_search.h"
#include "analyzer/symbols/resolver.h"
#include "tests/fuzz/fuzz.h"

enum {
    ADDRESS_COUNT = 128
};

/* The input stands in for the files that it refers to. */
static const struct elf_image *find_shared(void *image, const char *path, const struct build_id *id)
{
    return *path && id->size ? image : NULL;
}

static const struct elf_image *find_split(void *image, const struct split_unit_link *link)
{
    return split_file_holds(image, link->id) ? image : NULL;
}

static void check_frames(const struct resolution *resolution, const struct resolved_address *found)
{
    if (!found->frame_count || found->frames->inlined ||
        (found->problem != NO_ID && found->problem >= resolution->problems.count))
        abort();
    for (size_t i = 1; i < found->frame_count; i++)
        if (!*found->frames[i].name || !found->frames[i].inlined)
            abort();
}

void fuzz_one(struct bytes input)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    CLEANUP(error_destroy_cleanup) struct error *error = elf_image_from_memory(input, &image);
    if (error)
        return;
    CLEANUP(function_table_destroy_cleanup)
    struct function_table *table = function_table_create(image, NULL);
    struct dwarf_file_finder finder = {find_shared, find_split, image};

    const struct elf_section *text = elf_image_section(image, ".text");
    uint64_t addresses[ADDRESS_COUNT];
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        addresses[i] = (text ? min_u64(text->address, INT64_MAX) : 0) + i;
    CLEANUP(resolution_free) struct resolution resolution;
    resolve_addresses(table, addresses, ADDRESS_COUNT,
                      &(struct resolver_options){.lines = true, .finder = finder}, &resolution);
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        check_frames(&resolution, &resolution.addresses[i]);

    AUTO_VECTOR function_list found = {0};
    find_functions_named(table, "*@*", &found);
    CLEANUP(audit_free) struct audit audit;
    audit_run(&(struct audit_request){table, image, image, finder}, &audit);
}
