#include "analyzer/objects/jit.h"

#include <stdio.h>

#include "analyzer/objects/pack/packed.h"
#include "analyzer/objects/search.h"
#include "base/text.h"
#include "formats/jit/code_map.h"
#include "formats/names/demangle.h"

/* The object address of code that was later overwritten is this bit, then the code's index in the
 * dump, then 32 bits of offset. No address of a process has the bit. */
#define OVERWRITTEN (UINT64_C(1) << 63)

struct jit_names {
    /* Set once, while other threads may be asking: first the time, then the path. */
    uint64_t dump_time;
    _Atomic(const char *) dump_path;
    struct once dump_read;
    struct code_map map, dump;
};

struct jit_search {
    struct search search;
    struct code_map *map;
};

void jit_prepare(struct object_state *state, struct arena *arena)
{
    state->jit = ARENA_NEW(arena, struct jit_names);
}

void jit_announce_dump(struct object_state *state, const struct recorded_mapping *mapping)
{
    if (state->jit->dump_path)
        return;
    state->jit->dump_time = mapping->time;
    state->jit->dump_path = object_keep_text(state, mapping->path);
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
        report(options_of(search->search.state)->reporter, REPORT_WARNING,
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
        object_possess(base->state, release_code_map, search->map);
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

static void find_code_map(struct jit_search search, const char *path)
{
    struct search *base = &search.search;
    const struct object_state *state = base->state;
    base->examine = examine_code_map;
    search_archive(base);
    search_symbol_dirs(base, path_base_name(path));
    search_recorded(base, false, "%s", path);
    search_beside_recording(base, path_base_name(path));
    if (base->over || !host_is_in_recorded_boot(&state->origin->store->host, &state->origin->facts))
        return;
    AUTO_FREE char *own_map =
        mem_format("/tmp/perf-%u.map", pid_in_own_namespace(state->mapping.pid));
    search_live_root(base, base->goal == GOAL_JIT_MAP ? own_map : path);
}

static const struct code_map *dump_of(struct object_state *state)
{
    struct jit_names *jit = state->jit;
    if (jit->dump_path && once_begin(&jit->dump_read)) {
        find_code_map((struct jit_search){{state, GOAL_JIT_DUMP, MEMBER_JIT_DUMP}, &jit->dump},
                      jit->dump_path);
        once_end(&jit->dump_read);
    }
    return &jit->dump;
}

uint64_t jit_address_at(struct object_state *state, uint64_t address, uint64_t time)
{
    /* Whether an earlier sample finds the dump announced would depend on the threads' timing. */
    if (!state->origin->facts.monotonic_clock || !state->jit->dump_path ||
        time <= state->jit->dump_time)
        return address;
    const struct code_map *dump = dump_of(state);
    if (!dump->has_overlaps || !dump->has_clock_times)
        return address;
    const struct jit_code *then = code_map_find(dump, address, time);
    if (!then || then == code_map_find(dump, address, UINT64_MAX))
        return address;
    uint64_t index = then - dump->codes.items;
    return OVERWRITTEN | index << 32 | (uint32_t)(address - then->range.start);
}

static const struct jit_code *code_at(struct jit_names *jit, uint64_t address, uint64_t *offset)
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

static void read_names(struct object_state *state)
{
    dump_of(state);
    if (once_begin(&state->names_read)) {
        find_code_map((struct jit_search){{state, GOAL_JIT_MAP, MEMBER_JIT_MAP}, &state->jit->map},
                      state->object.path);
        once_end(&state->names_read);
    }
}

bool jit_function_at(struct object_state *state, uint64_t address, struct range *range)
{
    read_names(state);
    uint64_t offset;
    const struct jit_code *code = code_at(state->jit, address, &offset);
    if (code)
        *range = (struct range){address - offset,
                                address - offset + (code->range.end - code->range.start)};
    return code;
}

void jit_name_addresses(struct object_state *state, const struct naming_request *request)
{
    read_names(state);
    CLEANUP(writer_free) struct writer name = {0};
    for (size_t i = 0; i < request->count; i++) {
        struct object_frame frame = {0};
        struct named_address named = {&frame, 1, .kind = FRAME_JIT};
        const struct jit_code *code = code_at(state->jit, request->addresses[i], &named.offset);
        name.size = 0;
        if (code && code->name.size) {
            write_demangled(&name, (const char *)code->name.data, code->name.size);
        } else {
            write_format(&name, "[%s]", state->object.name);
            named.cause = CAUSE_JIT_MAP_MISSING;
        }
        frame.name = writer_text(&name);
        request->deliver(request->context, i, &named);
    }
}

enum cause jit_cause(struct object_state *state)
{
    bool has_names = state->jit->map.codes.count || state->jit->dump.codes.count;
    return has_names || !once_is_done(&state->names_read) ? CAUSE_NONE : CAUSE_JIT_MAP_MISSING;
}
