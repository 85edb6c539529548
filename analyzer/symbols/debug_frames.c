#include "analyzer/symbols/debug_frames.h"

#include "analyzer/symbols/unit_frames.h"
#include "base/parallel.h"
#include "formats/dwarf/debug_file.h"
#include "formats/dwarf/split.h"
#include "formats/dwarf/units.h"

enum {
    /* Each thread opens a libdw handle of its own, which reads the headers of all units again. A
     * thread is only started for enough units to repay that. */
    UNITS_PER_THREAD = 4,
    /* In a .debug_info below this size, such as libc's, units are so small that it takes more. */
    SMALL_DWARF = 8 << 20,
    SMALL_UNITS_PER_THREAD = 64,
};

struct lookup {
    const struct resolver_options *options;
    struct resolution *resolution;
    const struct function_table *symbols;
    struct c_definitions c_definitions;
    struct debug_file file;
    struct map problem_ids; /* From the hash of a problem's text to its index plus one. */

    /* The wanted addresses that have a unit, grouped by it. */
    uint64_t *addresses;
    struct resolved_address **results;
    VECTOR(struct unit_job) jobs;
    atomic_size_t next_job;
    VECTOR(struct unit_reader) readers;
};

static uint32_t add_problem(struct lookup *lookup, enum dwarf_problem_kind kind, const char *detail)
{
    struct resolution *resolution = lookup->resolution;
    uint64_t hash = hash_combine(hash_bytes(detail, strlen(detail)), kind);
    union map_value *id = map_insert(&lookup->problem_ids, hash);
    if (!id->number) {
        VECTOR_PUSH(&resolution->problems,
                    (struct dwarf_problem){.kind = kind,
                                           .detail = arena_strdup(&resolution->arena, detail)});
        id->number = resolution->problems.count;
    }
    return id->number - 1;
}

struct address_in_unit {
    uint64_t root;
    struct wanted_address wanted;
};

static int compare_by_unit(const void *left, const void *right)
{
    const struct address_in_unit *a = left, *b = right;
    return a->root != b->root ? COMPARE(a->root, b->root)
                              : COMPARE(a->wanted.address, b->wanted.address);
}

static void make_jobs(struct lookup *lookup, const struct wanted_address *wanted,
                      const uint64_t *roots, size_t count)
{
    AUTO_VECTOR VECTOR(struct address_in_unit) sorted = {0};
    for (size_t i = 0; i < count; i++)
        if (roots[i] != NO_UNIT)
            VECTOR_PUSH(&sorted, (struct address_in_unit){.root = roots[i], .wanted = wanted[i]});
    VECTOR_SORT(&sorted, compare_by_unit);
    for (size_t i = 0; i < sorted.count; i++) {
        lookup->addresses[i] = sorted.items[i].wanted.address;
        lookup->results[i] = sorted.items[i].wanted.result;
        if (!i || sorted.items[i].root != sorted.items[i - 1].root)
            VECTOR_PUSH(&lookup->jobs,
                        (struct unit_job){.root = sorted.items[i].root,
                                          .targets = {.addresses = &lookup->addresses[i],
                                                      .code = lookup->file.code},
                                          .results = &lookup->results[i]});
        VECTOR_LAST(&lookup->jobs).targets.count++;
    }
}

static void find_units(struct lookup *lookup, const struct dwarf_handle *handle,
                       const struct wanted_address *wanted, size_t count)
{
    struct dwarf_targets targets = {
        .addresses = lookup->addresses, .count = count, .code = lookup->file.code};
    AUTO_FREE uint64_t *roots = NEW_ARRAY(uint64_t, count);
    CLEANUP(error_destroy_cleanup) struct error *error = dwarf_find_units(handle, &targets, roots);
    for (size_t i = 0; error && i < count; i++)
        if (roots[i] == NO_UNIT)
            wanted[i].result->problem = add_problem(lookup, DWARF_CORRUPT, error->message);
    make_jobs(lookup, wanted, roots, count);
}

/* Done before the threads start, so that files are looked for in the same order in every run. */
static void find_split_file(struct lookup *lookup, const struct dwarf_handle *handle,
                            struct unit_job *job)
{
    struct dwarf_unit unit;
    struct split_unit_link link;
    CLEANUP(error_destroy_cleanup) struct error *error = dwarf_unit_open(handle, job->root, &unit);
    if (error || !dwarf_skeleton_link(&unit, &link))
        return;
    const struct dwarf_file_finder *finder = &lookup->options->finder;
    job->split_name = link.name;
    job->split_file = finder->find_split ? finder->find_split(finder->context, &link) : NULL;
    if (job->split_file)
        return;
    bool is_whole = *link.name == '/' || !*link.directory;
    AUTO_FREE char *path =
        mem_format("%s%s%s", is_whole ? "" : link.directory, is_whole ? "" : "/", link.name);
    uint32_t problem = add_problem(lookup, DWARF_SPLIT_FILE_MISSING, path);
    for (size_t i = 0; i < job->targets.count; i++)
        job->results[i]->problem = problem;
}

static void read_units(void *context, size_t thread)
{
    struct lookup *lookup = context;
    struct unit_reader *reader = &lookup->readers.items[thread];
    reader->namer = (struct dwarf_namer){.handle = reader->handle,
                                         .arena = &reader->arena,
                                         .signatures = lookup->options->signatures};
    for (size_t i; (i = atomic_fetch_add(&lookup->next_job, 1)) < lookup->jobs.count;)
        unit_job_run(&lookup->jobs.items[i], reader);
    dwarf_namer_free(&reader->namer);
    dwarf_handle_close(TAKE(reader->handle));
}

static void record_problem(struct lookup *lookup, struct unit_job *job)
{
    uint32_t problem;
    if (job->damage)
        problem = add_problem(lookup, DWARF_CORRUPT, job->damage->message);
    else if (job->lacks_names && lookup->file.missing_shared)
        problem = add_problem(lookup, DWARF_SHARED_FILE_MISSING, lookup->file.missing_shared);
    else if (job->lacks_names)
        problem = add_problem(lookup, DWARF_CORRUPT, "an inlined function's name is damaged");
    else
        return;
    for (size_t i = 0; i < job->targets.count; i++)
        if (job->results[i]->problem == UNIT_PROBLEM)
            job->results[i]->problem = problem;
    error_destroy(job->damage);
}

static struct error *add_reader(struct lookup *lookup)
{
    struct unit_reader reader = {.options = lookup->options,
                                 .symbols = lookup->symbols,
                                 .c_definitions = &lookup->c_definitions};
    TRY(debug_file_open(&lookup->file, &reader.handle));
    VECTOR_PUSH(&lookup->readers, reader);
    return NULL;
}

static size_t useful_threads(const struct lookup *lookup)
{
    bool small = lookup->file.sections.contents[DEBUG_INFO].size < SMALL_DWARF &&
                 !(lookup->jobs.count && lookup->jobs.items[0].split_file);
    return min_u64(lookup->options->threads,
                   lookup->jobs.count / (small ? SMALL_UNITS_PER_THREAD : UNITS_PER_THREAD));
}

static struct error *look_up(struct lookup *lookup, const struct elf_image *image,
                             const struct wanted_address *wanted, size_t count)
{
    const struct resolver_options *options = lookup->options;
    for (size_t i = 0; i < count; i++)
        lookup->addresses[i] = wanted[i].address;
    struct dwarf_sections_request request = {
        .lines = options->lines,
        .threads = options->threads,
        .sparse_info = options->sparse_info,
        .targets = &(struct dwarf_targets){.addresses = lookup->addresses, .count = count},
    };
    TRY(debug_file_load(image, &options->finder, request, &lookup->file));
    TRY(add_reader(lookup));
    const struct dwarf_handle *handle = lookup->readers.items[0].handle;
    find_units(lookup, handle, wanted, count);
    VECTOR_EACH (job, &lookup->jobs)
        find_split_file(lookup, handle, job);
    for (size_t i = 1; i < useful_threads(lookup); i++)
        error_destroy(add_reader(lookup));
    parallel_for(lookup->readers.count, lookup->readers.count, read_units, lookup);
    VECTOR_EACH (job, &lookup->jobs)
        record_problem(lookup, job);
    VECTOR_EACH (reader, &lookup->readers)
        VECTOR_PUSH(&lookup->resolution->thread_arenas, reader->arena);
    return NULL;
}

void add_debug_frames(const struct function_table *table, const struct wanted_address *wanted,
                      size_t count, const struct resolver_options *options,
                      struct resolution *resolution)
{
    AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, count);
    AUTO_FREE struct resolved_address **results = NEW_ARRAY(struct resolved_address *, count);
    struct lookup lookup = {.options = options,
                            .symbols = table,
                            .resolution = resolution,
                            .addresses = addresses,
                            .results = results};
    CLEANUP(error_destroy_cleanup)
    struct error *error = look_up(&lookup, function_table_dwarf(table), wanted, count);
    for (size_t i = 0; error && i < count; i++)
        wanted[i].result->problem = add_problem(&lookup, DWARF_CORRUPT, error->message);
    VECTOR_FREE(&lookup.readers);
    VECTOR_FREE(&lookup.jobs);
    map_free(&lookup.problem_ids);
    map_free(&lookup.c_definitions.names);
    debug_file_free(&lookup.file);
}
