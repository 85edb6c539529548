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
    RECORD_DEBUG_INFO = 2,
    RECORD_UNWINDING_INFO = 4,
};

/* What V8 writes in the header's padding. */
#define V8_PADDING UINT32_C(0xdeadbeef)

/* The records of lines and of unwinding come before the load that they describe. */
struct jitdump_reader {
    struct code_map *map;
    struct map loads; /* From the compiler's number for a function to its place in the map. */
    struct jit_details pending;
};

static void skip_pid_tid_and_vma(struct cursor *body)
{
    cursor_skip(body, 2 * sizeof(uint32_t) + sizeof(uint64_t));
}

static bool read_load(struct jitdump_reader *reader, struct cursor body, uint64_t time)
{
    skip_pid_tid_and_vma(&body);
    uint64_t start = cursor_u64(&body);
    uint64_t size = cursor_u64(&body);
    uint64_t number = cursor_u64(&body);
    const char *name = cursor_string(&body);
    struct code_map *map = reader->map;
    struct jit_details details = reader->pending;
    reader->pending = (struct jit_details){0};
    if (body.failed ||
        !code_map_add(map, start, size, time, (struct bytes){(const uint8_t *)name, strlen(name)}))
        return false;
    /* Some compilers leave the instructions out. */
    details.instructions = cursor_bytes(&body, size);
    if (details.first_address != start)
        details.line_entries = (struct bytes){0};
    details.first_address = start;
    VECTOR_PUSH(&map->details, details);
    VECTOR_LAST(&map->codes).details = map->details.count;
    map_insert(&reader->loads, number)->number = map->codes.count - 1;
    return true;
}

static bool read_move(struct jitdump_reader *reader, struct cursor body, uint64_t time)
{
    skip_pid_tid_and_vma(&body);
    cursor_skip(&body, sizeof(uint64_t)); /* The old address. */
    uint64_t start = cursor_u64(&body);
    uint64_t size = cursor_u64(&body);
    const union map_value *load = map_find(&reader->loads, cursor_u64(&body));
    if (body.failed || !load)
        return false;
    struct jit_code moved = reader->map->codes.items[load->number];
    if (!code_map_add(reader->map, start, size, time, moved.name))
        return false;
    VECTOR_LAST(&reader->map->codes).details = moved.details;
    return true;
}

static bool read_debug_info(struct jitdump_reader *reader, struct cursor body)
{
    reader->pending.first_address = cursor_u64(&body);
    cursor_skip(&body, sizeof(uint64_t)); /* The number of entries, which the size implies. */
    reader->pending.line_entries = cursor_bytes(&body, cursor_left(&body));
    return !body.failed;
}

/* The record holds .eh_frame and then .eh_frame_hdr, which one function can do without. */
static bool read_unwinding_info(struct jitdump_reader *reader, struct cursor body)
{
    uint64_t size = cursor_u64(&body);
    uint64_t header_size = cursor_u64(&body);
    cursor_skip(&body, sizeof(uint64_t)); /* How much of it is mapped in the process. */
    if (header_size > size)
        return false;
    reader->pending.eh_frame = cursor_bytes(&body, size - header_size);
    return !body.failed;
}

static bool read_record(struct jitdump_reader *reader, uint32_t type, struct cursor body,
                        uint64_t time)
{
    switch (type) {
    case RECORD_LOAD:
        return read_load(reader, body, time);
    case RECORD_MOVE:
        return read_move(reader, body, time);
    case RECORD_DEBUG_INFO:
        return read_debug_info(reader, body);
    case RECORD_UNWINDING_INFO:
        return read_unwinding_info(reader, body);
    default:
        return true;
    }
}

static void read_records(struct code_map *map, struct cursor *file)
{
    struct jitdump_reader reader = {.map = map};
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
        if (!read_record(&reader, type, body, time))
            code_map_note_bad_entry(map, offset);
    }
    map_free(&reader.loads);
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
    uint32_t elf_machine = cursor_u32(&file);
    uint32_t padding = cursor_u32(&file);
    cursor_seek(&file, FILE_HEADER_SIZE - sizeof(uint64_t));
    uint64_t flags = cursor_u64(&file);
    cursor_seek(&file, header_size);
    if (file.failed || header_size < FILE_HEADER_SIZE)
        return error_create(ERROR_CORRUPT, "its jitdump header is damaged");
    if (version > NEWEST_VERSION)
        return error_create(ERROR_UNSUPPORTED, "jitdump version %u is not known", version);
    map->has_clock_times = !(flags & FLAG_ARCH_TIMESTAMP);
    map->elf_machine = elf_machine;
    map->big_endian = file.big_endian;
    map->is_from_v8 = padding == V8_PADDING;
    read_records(map, &file);
    code_map_finish(map);
    return NULL;
}
