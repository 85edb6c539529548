/* The format is in the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#include "base/cursor.h"
#include "base/hash.h"
#include "formats/jit/code_map.h"

enum {
    JITDUMP_MAGIC = 0x4a695444,
    NEWEST_VERSION = 2,
    FILE_HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    FLAG_ARCH_TIMESTAMP = 1,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
};

struct reading {
    struct code_map *map;
    struct map loads; /* From the compiler's number for a piece of code to its place in the map. */
};

static void skip_pid_tid_and_vma(struct cursor *body)
{
    cursor_skip(body, 2 * sizeof(uint32_t) + sizeof(uint64_t));
}

static bool read_load(struct reading *reading, struct cursor body, uint64_t time)
{
    skip_pid_tid_and_vma(&body);
    uint64_t start = cursor_u64(&body);
    uint64_t size = cursor_u64(&body);
    uint64_t number = cursor_u64(&body);
    const char *name = cursor_string(&body);
    if (body.failed)
        return false;
    code_map_add(reading->map, start, size, time,
                 (struct bytes){(const uint8_t *)name, strlen(name)});
    map_insert(&reading->loads, number)->number = reading->map->codes.count - 1;
    return true;
}

static bool read_move(struct reading *reading, struct cursor body, uint64_t time)
{
    skip_pid_tid_and_vma(&body);
    cursor_skip(&body, sizeof(uint64_t)); /* The old address. */
    uint64_t start = cursor_u64(&body);
    uint64_t size = cursor_u64(&body);
    const union map_value *load = map_find(&reading->loads, cursor_u64(&body));
    if (body.failed || !load)
        return false;
    code_map_add(reading->map, start, size, time, reading->map->codes.items[load->number].name);
    return true;
}

static void read_records(struct code_map *map, struct cursor *file)
{
    struct reading reading = {map};
    while (cursor_left(file) >= RECORD_HEADER_SIZE) {
        size_t offset = file->offset;
        uint32_t type = cursor_u32(file);
        uint32_t size = cursor_u32(file);
        uint64_t time = cursor_u64(file);
        if (size < RECORD_HEADER_SIZE) {
            /* Some compilers grow the file ahead of what they write, which leaves zeros. */
            if (type || size || time)
                code_map_note_bad_entry(map, offset);
            break;
        }
        struct cursor body = cursor_split(file, size - RECORD_HEADER_SIZE);
        if (body.failed)
            break;
        if ((type == RECORD_LOAD && !read_load(&reading, body, time)) ||
            (type == RECORD_MOVE && !read_move(&reading, body, time)))
            code_map_note_bad_entry(map, offset);
    }
    map_free(&reading.loads);
}

struct error *code_map_read_jitdump(struct code_map *map, struct bytes dump)
{
    struct cursor file = cursor_over(dump, false);
    uint32_t magic = cursor_u32(&file);
    file.big_endian = magic == __builtin_bswap32(JITDUMP_MAGIC);
    if (magic != JITDUMP_MAGIC && !file.big_endian)
        return error_create(ERROR_CORRUPT, "not a jitdump file");
    uint32_t version = cursor_u32(&file);
    uint32_t header_size = cursor_u32(&file);
    cursor_seek(&file, FILE_HEADER_SIZE - sizeof(uint64_t));
    uint64_t flags = cursor_u64(&file);
    cursor_seek(&file, header_size);
    if (file.failed || header_size < FILE_HEADER_SIZE)
        return error_create(ERROR_CORRUPT, "its jitdump header is damaged");
    if (version > NEWEST_VERSION)
        return error_create(ERROR_UNSUPPORTED, "jitdump version %u is not known", version);
    map->has_clock_times = !(flags & FLAG_ARCH_TIMESTAMP);
    read_records(map, &file);
    code_map_finish(map);
    return NULL;
}
