#include "analyzer/objects/jit.h"

#include <stdio.h>

#include "analyzer/objects/generated.h"
#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/search/search.h"
#include "base/text.h"
#include "formats/jit/lines.h"
#include "formats/names/demangle.h"

/* A pinned address (see generated.h) is this bit, which no address of a process has, and then the
 * file's number, the function's index in that file, and the offset in the function. */
#define PINNED (UINT64_C(1) << 63)

enum {
    OFFSET_BITS = 30,
    INDEX_BITS = 26,
    /* File 0 is the map. A process has one jitdump for each JIT compiler in it. */
    MAX_DUMPS = 127,
};
_Static_assert(MAX_JIT_CODES <= 1 << INDEX_BITS, "an index fits its field");

struct jit_dump {
    const char *path;
    uint64_t announced_at;
    unsigned number; /* From 1. */
    _Atomic(struct jit_dump *) next;
    struct once read;
    struct code_map codes;
};

struct jit_object {
    struct object_base base;
    _Atomic(struct jit_dump *) dumps; /* In order. The list grows while other threads read it. */
    bool has_too_many_dumps;
    struct once map_read;
    struct code_map map;
};

/* A function in one of the files. `code` is NULL if none was found. */
struct jit_entry {
    const struct code_map *file;
    unsigned file_number;
    const struct jit_code *code;
};

struct jit_search {
    struct search search;
    struct code_map *map;
};

static struct jit_object *jit_of(struct object_base *base)
{
    return (struct jit_object *)base;
}

void jit_announce_dump(struct object_base *base, const struct recorded_mapping *mapping)
{
    struct jit_object *jit = jit_of(base);
    _Atomic(struct jit_dump *) *end = &jit->dumps;
    unsigned count = 0;
    for (struct jit_dump *dump; (dump = *end); end = &dump->next, count++)
        if (strcmp(dump->path, mapping->path) == 0)
            return;
    if (count == MAX_DUMPS) {
        if (!jit->has_too_many_dumps)
            report(search_options(&base->target)->reporter, REPORT_WARNING,
                   "process %u has more than %d jitdump files; the rest are not read", mapping->pid,
                   MAX_DUMPS);
        jit->has_too_many_dumps = true;
        return;
    }
    struct jit_dump *dump = NEW(struct jit_dump);
    dump->path = search_log_keep(&base->target.log, mapping->path);
    dump->announced_at = mapping->time;
    dump->number = count + 1;
    search_target_own(&base->target, free, dump);
    *end = dump;
}

static void release_code_map(void *map)
{
    code_map_free(map);
}

static struct error *read_code_map(struct jit_search *search, const struct candidate *file)
{
    struct bytes bytes;
    bool is_dump = search->search.goal == GOAL_JIT_DUMP;
    TRY(search_map(&search->search, file, &bytes));
    if (is_dump)
        TRY(code_map_read_jitdump(search->map, bytes));
    else
        code_map_read_text(search->map, bytes);
    if (!search->map->codes.count)
        return error_create(ERROR_CORRUPT, "it lists no code");
    if (search->map->bad_entries)
        report(search_options(search->search.target)->reporter, REPORT_WARNING,
               "%s: %s %" PRIu64 " cannot be read; %zu such entries were left out", file->place,
               is_dump ? "the record at byte" : "line", search->map->first_bad_entry,
               search->map->bad_entries);
    search_accept(&search->search, file, NULL, bytes);
    return NULL;
}

static void examine_code_map(struct search *base, const struct candidate *file)
{
    struct jit_search *search = (struct jit_search *)base;
    struct error *error = read_code_map(search, file);
    base->over = !error;
    if (error) {
        code_map_free(search->map);
        search_fail(base, file->place, error);
    } else {
        search_target_own(base->target, release_code_map, search->map);
    }
}

/* A process in a container names its map after the pid that it has there. */
static uint32_t pid_in_own_namespace(uint32_t pid)
{
    AUTO_FREE char *path = mem_format("/proc/%u/status", pid);
    FILE *status = fopen(path, "re");
    char line[256];
    while (status && fgets(line, sizeof line, status))
        if (text_starts_with(line, "NSpid:\t"))
            pid = strtoul(strrchr(line, '\t'), NULL, 10);
    if (status)
        fclose(status);
    return pid;
}

static void find_code_map(struct search_target *target, enum search_goal goal, const char *member,
                          struct code_map *map, const char *path)
{
    struct jit_search search = {
        .search = {.target = target, .goal = goal, .member = member, .examine = examine_code_map},
        .map = map,
    };
    struct search *base = &search.search;
    search_archive(base);
    search_symbol_dirs(base, path_base_name(path));
    search_recorded(base, false, "%s", path);
    search_beside_recording(base, path_base_name(path));
    if (base->over ||
        !host_is_in_recorded_boot(&target->origin->places->shared->host, &target->origin->facts))
        return;
    AUTO_FREE char *own_map =
        mem_format("/tmp/perf-%u.map", pid_in_own_namespace(target->mapping.pid));
    search_live_root(base, base->goal == GOAL_JIT_MAP ? own_map : path);
}

static const struct code_map *codes_of_dump(struct jit_object *jit, struct jit_dump *dump)
{
    if (once_begin(&dump->read)) {
        AUTO_FREE char *member = dump->number == 1
                                     ? mem_strdup(MEMBER_JIT_DUMP)
                                     : mem_format(MEMBER_JIT_DUMP_FORMAT, dump->number);
        find_code_map(&jit->base.target, GOAL_JIT_DUMP,
                      search_log_keep(&jit->base.target.log, member), &dump->codes, dump->path);
        once_end(&dump->read);
    }
    return &dump->codes;
}

static const struct code_map *codes_of_map(struct jit_object *jit)
{
    if (once_begin(&jit->map_read)) {
        find_code_map(&jit->base.target, GOAL_JIT_MAP, MEMBER_JIT_MAP, &jit->map,
                      jit->base.object.path);
        once_end(&jit->map_read);
    }
    return &jit->map;
}

/* What the dumps that were announced before `time` had at an address then. */
static struct jit_entry entry_in_dumps(struct jit_object *jit, uint64_t address, uint64_t time)
{
    struct jit_entry best = {0};
    bool best_is_current = false;
    for (struct jit_dump *dump = jit->dumps; dump && dump->announced_at < time; dump = dump->next) {
        const struct code_map *file = codes_of_dump(jit, dump);
        bool shares_clock = file->has_clock_times && jit->base.target.origin->facts.monotonic_clock;
        const struct jit_code *code =
            code_map_find(file, address, shares_clock ? time : UINT64_MAX);
        bool is_current = code;
        /* The JVM tells its agent of a method a moment after the method began to run. */
        if (!code && shares_clock)
            code = code_map_find(file, address, UINT64_MAX);
        if (code &&
            (!best.code || (is_current && (!best_is_current || code->time >= best.code->time)))) {
            best = (struct jit_entry){.file = file, .file_number = dump->number, .code = code};
            best_is_current = is_current;
        }
    }
    return best;
}

static struct jit_entry entry_in_map(struct jit_object *jit, uint64_t address)
{
    const struct code_map *file = codes_of_map(jit);
    return (struct jit_entry){.file = file, .code = code_map_find(file, address, UINT64_MAX)};
}

/* What lay at a runtime address when the recording ended. */
static struct jit_entry last_entry(struct jit_object *jit, uint64_t address)
{
    struct jit_entry entry = entry_in_dumps(jit, address, UINT64_MAX);
    return entry.code ? entry : entry_in_map(jit, address);
}

/* The pinned address of a function's start. False if the function is too large to have one. */
static bool pin(struct jit_entry entry, uint64_t *start)
{
    uint64_t index = entry.code - entry.file->codes.items;
    *start = PINNED | ((uint64_t)entry.file_number << INDEX_BITS | index) << OFFSET_BITS;
    return entry.code->range.end - entry.code->range.start < 1 << OFFSET_BITS;
}

static uint64_t pinned_offset(uint64_t address)
{
    return address % (1 << OFFSET_BITS);
}

static struct jit_entry pinned_entry(struct jit_object *jit, uint64_t address)
{
    struct jit_entry entry = {.file_number = (address & ~PINNED) >> (INDEX_BITS + OFFSET_BITS)};
    if (!entry.file_number)
        entry.file = codes_of_map(jit);
    for (struct jit_dump *dump = jit->dumps; dump && !entry.file; dump = dump->next)
        if (dump->number == entry.file_number)
            entry.file = codes_of_dump(jit, dump);
    uint64_t index = (address >> OFFSET_BITS) % (1 << INDEX_BITS);
    if (entry.file && index < entry.file->codes.count)
        entry.code = &entry.file->codes.items[index];
    return entry;
}

static uint64_t address_at(struct object_base *base, uint64_t address, uint64_t time)
{
    struct jit_entry entry = entry_in_dumps(jit_of(base), address, time);
    uint64_t start;
    return entry.code && pin(entry, &start) ? start + (address - entry.code->range.start) : address;
}

/* The object address where an entry starts, in the same form as an address within it. */
static uint64_t start_of(struct jit_entry entry, uint64_t address)
{
    return address & PINNED ? address - pinned_offset(address) : entry.code->range.start;
}

static bool describe_function(struct jit_entry entry, uint64_t address,
                              struct generated_function *function)
{
    if (!entry.code)
        return false;
    const struct jit_details *details = code_map_details(entry.file, entry.code);
    uint64_t start = start_of(entry, address);
    *function = (struct generated_function){
        .range = {start, start + (entry.code->range.end - entry.code->range.start)},
        .runtime_start = entry.code->range.start,
        .name = entry.code->name,
        .instructions = details->instructions,
        .eh_frame = details->eh_frame,
        .elf_machine = entry.file->elf_machine,
        .big_endian = entry.file->big_endian,
    };
    return range_contains(function->range, address);
}

bool generated_function_at(struct object *object, uint64_t address,
                           struct generated_function *function)
{
    struct jit_object *jit = jit_of(object_base_of(object));
    return describe_function(address & PINNED ? pinned_entry(jit, address)
                                              : entry_in_map(jit, address),
                             address, function);
}

static struct jit_entry entry_of_location(struct jit_object *jit, uint64_t address)
{
    return address & PINNED ? pinned_entry(jit, address) : last_entry(jit, address);
}

bool generated_function_of_location(struct object *object, uint64_t address,
                                    struct generated_function *function)
{
    return describe_function(entry_of_location(jit_of(object_base_of(object)), address), address,
                             function);
}

size_t generated_map_entries_at(struct object *object, uint64_t runtime_address,
                                struct generated_function *entries, size_t room)
{
    struct jit_entry entry = entry_in_map(jit_of(object_base_of(object)), runtime_address);
    size_t count = 0;
    for (; entry.code; entry.code = code_map_find_before(entry.file, runtime_address, entry.code)) {
        uint64_t start;
        if (count == room || !pin(entry, &start))
            return room + 1;
        describe_function(entry, start, &entries[count++]);
    }
    return count;
}

uint64_t generated_location_address(struct object *object, uint64_t address)
{
    if (object->kind != OBJECT_JIT || !(address & PINNED))
        return address;
    struct jit_object *jit = jit_of(object_base_of(object));
    const struct jit_code *code = pinned_entry(jit, address).code;
    uint64_t runtime_address = code ? code->range.start + pinned_offset(address) : address;
    return last_entry(jit, runtime_address).code == code ? runtime_address : address;
}

static bool function_at(struct object_base *base, uint64_t address, struct range *range)
{
    struct generated_function function;
    if (!generated_function_of_location(&base->object, address, &function))
        return false;
    *range = function.range;
    return true;
}

/* Every file is read, even if no address needs it, so that `pack` and `doctor` know of it. */
static void read_all_files(struct jit_object *jit)
{
    for (struct jit_dump *dump = jit->dumps; dump; dump = dump->next)
        codes_of_dump(jit, dump);
    codes_of_map(jit);
}

/* The lines of the function that was last asked for. */
struct line_cache {
    const struct jit_code *code;
    jit_lines lines;
    struct writer file;
};

static void set_line(struct line_cache *cache, struct jit_entry entry, uint64_t offset,
                     struct object_frame *frame)
{
    if (cache->code != entry.code)
        jit_lines_read(entry.file, entry.code, &cache->lines);
    cache->code = entry.code;
    const struct jit_line *line = jit_lines_find(&cache->lines, offset);
    if (!line || !line->file.size || !line->line)
        return;
    cache->file.size = 0;
    write_bytes(&cache->file, line->file.data, line->file.size);
    frame->file = writer_text(&cache->file);
    frame->line = line->line;
}

static void name_addresses(struct object_base *base, const struct naming_request *request)
{
    struct jit_object *jit = jit_of(base);
    read_all_files(jit);
    CLEANUP(writer_free) struct writer name = {0};
    struct line_cache cache = {0};
    for (size_t i = 0; i < request->count; i++) {
        struct object_frame frame = {0};
        struct named_address named = {.frames = &frame, .frame_count = 1, .kind = FRAME_JIT};
        struct jit_entry entry = entry_of_location(jit, request->addresses[i]);
        const struct jit_code *code = entry.code;
        if (code)
            named.offset = request->addresses[i] - start_of(entry, request->addresses[i]);
        name.size = 0;
        if (code && code->name.size) {
            write_demangled(&name, (const char *)code->name.data, code->name.size,
                            request->signatures);
        } else {
            write_format(&name, "[%s]", base->object.name);
            named.cause = CAUSE_JIT_MAP_MISSING;
        }
        frame.name = writer_text(&name);
        if (code && request->lines)
            set_line(&cache, entry, named.offset, &frame);
        request->deliver(request->context, i, &named);
    }
    VECTOR_FREE(&cache.lines);
    writer_free(&cache.file);
}

static void describe(struct object_base *base, struct object_status *status)
{
    struct jit_object *jit = jit_of(base);
    bool has_names = jit->map.codes.count;
    for (const struct jit_dump *dump = jit->dumps; dump; dump = dump->next)
        has_names |= dump->codes.codes.count > 0;
    if (once_is_done(&jit->map_read) && !has_names)
        status->cause = CAUSE_JIT_MAP_MISSING;
}

const struct object_ops jit_object_ops = {
    .size = sizeof(struct jit_object),
    .address_at = address_at,
    .function_at = function_at,
    .name_addresses = name_addresses,
    .describe = describe,
};
