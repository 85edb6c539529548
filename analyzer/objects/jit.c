#include "analyzer/objects/jit.h"

#include <stdio.h>

#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/search/search.h"
#include "base/text.h"
#include "formats/jit/code_map.h"
#include "formats/names/demangle.h"

/* The object address of code that was later overwritten is this bit, then the code's index in the
 * dump, then 32 bits of offset. No address of a process has the bit. */
#define OVERWRITTEN (UINT64_C(1) << 63)

struct jit_object {
    struct object_base base;
    /* Set once, while other threads may be asking: first the time, then the path. */
    uint64_t dump_time;
    _Atomic(const char *) dump_path;
    struct once dump_read, map_read;
    struct code_map map, dump;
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
    if (jit->dump_path)
        return;
    jit->dump_time = mapping->time;
    jit->dump_path = search_log_keep(&base->target.log, mapping->path);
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
        !host_is_in_recorded_boot(&target->origin->places->host, &target->origin->facts))
        return;
    AUTO_FREE char *own_map =
        mem_format("/tmp/perf-%u.map", pid_in_own_namespace(target->mapping.pid));
    search_live_root(base, base->goal == GOAL_JIT_MAP ? own_map : path);
}

static const struct code_map *dump_of(struct jit_object *jit)
{
    if (jit->dump_path && once_begin(&jit->dump_read)) {
        find_code_map(&jit->base.target, GOAL_JIT_DUMP, MEMBER_JIT_DUMP, &jit->dump,
                      jit->dump_path);
        once_end(&jit->dump_read);
    }
    return &jit->dump;
}

static uint64_t address_at(struct object_base *base, uint64_t address, uint64_t time)
{
    struct jit_object *jit = jit_of(base);
    /* Whether an earlier sample finds the dump announced would depend on the threads' timing. */
    if (!base->target.origin->facts.monotonic_clock || !jit->dump_path || time <= jit->dump_time)
        return address;
    const struct code_map *dump = dump_of(jit);
    if (!dump->has_overlaps || !dump->has_clock_times)
        return address;
    const struct jit_code *then = code_map_find(dump, address, time);
    if (!then || then == code_map_find(dump, address, UINT64_MAX))
        return address;
    uint64_t index = then - dump->codes.items;
    return OVERWRITTEN | index << 32 | (uint32_t)(address - then->range.start);
}

static const struct jit_code *code_at(struct jit_object *jit, uint64_t address, uint64_t *offset)
{
    bool has_dump = once_is_done(&jit->dump_read);
    uint64_t index = (address & ~OVERWRITTEN) >> 32;
    if (has_dump && (address & OVERWRITTEN) && index < jit->dump.codes.count) {
        *offset = (uint32_t)address;
        return &jit->dump.codes.items[index];
    }
    const struct jit_code *code = has_dump ? code_map_find(&jit->dump, address, UINT64_MAX) : NULL;
    if (!code)
        code = code_map_find(&jit->map, address, UINT64_MAX);
    *offset = code ? address - code->range.start : 0;
    return code;
}

static void read_names(struct jit_object *jit)
{
    dump_of(jit);
    if (once_begin(&jit->map_read)) {
        find_code_map(&jit->base.target, GOAL_JIT_MAP, MEMBER_JIT_MAP, &jit->map,
                      jit->base.object.path);
        once_end(&jit->map_read);
    }
}

static bool function_at(struct object_base *base, uint64_t address, struct range *range)
{
    struct jit_object *jit = jit_of(base);
    read_names(jit);
    uint64_t offset;
    const struct jit_code *code = code_at(jit, address, &offset);
    if (code)
        *range = (struct range){address - offset,
                                address - offset + (code->range.end - code->range.start)};
    return code;
}

static void name_addresses(struct object_base *base, const struct naming_request *request)
{
    struct jit_object *jit = jit_of(base);
    read_names(jit);
    CLEANUP(writer_free) struct writer name = {0};
    for (size_t i = 0; i < request->count; i++) {
        struct object_frame frame = {0};
        struct named_address named = {.frames = &frame, .frame_count = 1, .kind = FRAME_JIT};
        const struct jit_code *code = code_at(jit, request->addresses[i], &named.offset);
        name.size = 0;
        if (code && code->name.size) {
            write_demangled(&name, (const char *)code->name.data, code->name.size,
                            request->signatures);
        } else {
            write_format(&name, "[%s]", base->object.name);
            named.cause = CAUSE_JIT_MAP_MISSING;
        }
        frame.name = writer_text(&name);
        request->deliver(request->context, i, &named);
    }
}

static void describe(struct object_base *base, struct object_status *status)
{
    struct jit_object *jit = jit_of(base);
    if (once_is_done(&jit->map_read) && !jit->map.codes.count && !jit->dump.codes.count)
        status->cause = CAUSE_JIT_MAP_MISSING;
}

const struct object_ops jit_object_ops = {
    .size = sizeof(struct jit_object),
    .address_at = address_at,
    .function_at = function_at,
    .name_addresses = name_addresses,
    .describe = describe,
};
