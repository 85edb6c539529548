#include "formats/elf/go_frames.h"

#include "base/sorted.h"

enum {
    PCDATA_INLINE_INDEX = 2, /* internal/abi/symtab.go numbers these. */
    FUNCDATA_INLINE_TREE = 3,
    FLAG_TOP_FRAME = 1,
    /* Other memory passes for one tree now and then, zeros above all, but not for this many. */
    TREES_TO_CHECK = 32,
};

#define NO_FUNCDATA UINT32_MAX

/* The fields of a _func that matter here. Tables are offsets into `pc_values`, or 0. */
struct go_record {
    uint32_t sp_table, file_table, line_table, inline_table, first_file;
    uint32_t inline_tree; /* An offset into `funcdata`, or NO_FUNCDATA. */
    uint8_t flags;
};

static uint32_t u32_at(const struct go_functions *table, struct bytes array, uint64_t index,
                       uint32_t otherwise)
{
    struct bytes item = bytes_slice(array, index * sizeof(uint32_t), sizeof(uint32_t));
    return item.size ? load_u32(item.data, table->big_endian) : otherwise;
}

static struct go_record read_record(const struct go_functions *table, size_t index)
{
    struct cursor cursor = go_function_record(table, index);
    struct go_record record;
    cursor_skip(&cursor, 3 * sizeof(uint32_t)); /* nameOff, args, deferreturn */
    record.sp_table = cursor_u32(&cursor);
    record.file_table = cursor_u32(&cursor);
    record.line_table = cursor_u32(&cursor);
    uint32_t pcdata_count = cursor_u32(&cursor);
    record.first_file = cursor_u32(&cursor);
    cursor_skip(&cursor, table->has_start_lines * sizeof(uint32_t) + 1); /* startLine, funcID */
    record.flags = cursor_u8(&cursor);
    cursor_skip(&cursor, 1);
    uint8_t funcdata_count = cursor_u8(&cursor);
    struct bytes pcdata = cursor_array(&cursor, pcdata_count, sizeof(uint32_t));
    struct bytes funcdata = cursor_array(&cursor, funcdata_count, sizeof(uint32_t));
    record.inline_table = u32_at(table, pcdata, PCDATA_INLINE_INDEX, 0);
    record.inline_tree = u32_at(table, funcdata, FUNCDATA_INLINE_TREE, NO_FUNCDATA);
    return cursor.failed || !table->relative ? (struct go_record){.inline_tree = NO_FUNCDATA}
                                             : record;
}

/* A table is pairs of varints: a zigzag change of the value, which starts at -1, and the number of
 * instructions for which it holds. */
static void decode_runs(const struct go_function_frames *frames, uint32_t offset, go_pc_runs *runs)
{
    const struct go_functions *table = frames->table;
    struct cursor cursor = cursor_over(bytes_from(table->pc_values, offset), table->big_endian);
    uint32_t value = UINT32_MAX;
    runs->count = 0;
    for (uint64_t end = 0; offset && end < frames->range.end - frames->range.start;) {
        uint32_t change = cursor_uleb(&cursor);
        uint64_t length = (uint64_t)(uint32_t)cursor_uleb(&cursor) * table->instruction_size;
        if (!length || (!change && end))
            return;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += length;
        VECTOR_PUSH(runs, (struct go_pc_run){.end = end, .value = (int32_t)value});
    }
}

/* -1 where there is none. */
static int32_t value_at(const go_pc_runs *runs, uint64_t offset)
{
    size_t index = COUNT_UP_TO(runs, offset);
    return index < runs->count ? runs->items[index].value : -1;
}

void go_function_frames_read(const struct go_functions *table, size_t index,
                             struct go_function_frames *frames)
{
    struct go_record record = read_record(table, index);
    frames->table = table;
    frames->range = go_function_range(table, index);
    frames->first_file = record.first_file;
    frames->inline_tree = bytes_from(table->funcdata, record.inline_tree);
    decode_runs(frames, record.file_table, &frames->files);
    decode_runs(frames, record.line_table, &frames->lines);
    decode_runs(frames, record.inline_table, &frames->inline_indices);
}

void go_function_frames_free(struct go_function_frames *frames)
{
    VECTOR_FREE(&frames->files);
    VECTOR_FREE(&frames->lines);
    VECTOR_FREE(&frames->inline_indices);
}

/* Reads a runtime.inlinedCall. Returns the callee's name, or NULL if the entry is not sound.
 * `call_site` is the offset of an instruction that has the position of the call. */
static const char *read_call(const struct go_functions *table, struct bytes tree, uint32_t index,
                             uint32_t *call_site)
{
    uint64_t size = table->has_start_lines ? 4 : 5, name_field = table->has_start_lines ? 1 : 3;
    uint32_t offset = u32_at(table, tree, index * size + name_field, UINT32_MAX);
    *call_site = u32_at(table, tree, index * size + name_field + 1, UINT32_MAX);
    const char *name = go_name_at(table, offset);
    return *name && (!offset || !name[-1]) ? name : NULL;
}

static struct object_frame position_at(const struct go_function_frames *frames, uint64_t offset)
{
    const struct go_functions *table = frames->table;
    int32_t file = value_at(&frames->files, offset), line = value_at(&frames->lines, offset);
    if (file < 0 || line <= 0)
        return (struct object_frame){0};
    uint32_t name =
        u32_at(table, table->unit_files, (uint64_t)frames->first_file + file, UINT32_MAX);
    const char *path = bytes_string_at(table->file_names, name);
    return *path ? (struct object_frame){.file = path, .line = line} : (struct object_frame){0};
}

size_t go_frames_at(const struct go_function_frames *frames, uint64_t address,
                    struct object_frame found[static GO_MAX_FRAMES])
{
    uint32_t offset = address - frames->range.start;
    for (size_t count = 0; count < GO_MAX_FRAMES; count++) {
        found[count] = position_at(frames, offset);
        int32_t call = value_at(&frames->inline_indices, offset);
        if (call < 0)
            return count + 1;
        found[count].name = read_call(frames->table, frames->inline_tree, call, &offset);
        found[count].inlined = true;
        if (!found[count].name || offset >= frames->range.end - frames->range.start)
            break;
    }
    return 0;
}

bool go_stack_use_at(const struct go_functions *table, uint64_t address, struct go_stack_use *use)
{
    size_t index = 0;
    for (size_t span = table->count; span > 1; span -= span / 2)
        index += go_function_range(table, index + span / 2).start <= address ? span / 2 : 0;
    if (!table->count || !range_contains(go_function_range(table, index), address))
        return false;
    struct go_record record = read_record(table, index);
    struct go_function_frames frames = {.table = table, .range = go_function_range(table, index)};
    decode_runs(&frames, record.sp_table, &use->sizes);
    use->start = frames.range.start;
    use->is_top_frame = record.flags & FLAG_TOP_FRAME;
    return use->sizes.count;
}

bool go_inline_trees_are_sound(const struct go_functions *table)
{
    size_t checked = 0;
    bool any_call_site = false;
    for (size_t i = 0; i < table->count && checked < TREES_TO_CHECK; i++) {
        uint32_t tree = read_record(table, i).inline_tree, call_site;
        if (tree == NO_FUNCDATA)
            continue;
        struct range range = go_function_range(table, i);
        if (!read_call(table, bytes_from(table->funcdata, tree), 0, &call_site) ||
            call_site >= range.end - range.start)
            return false;
        any_call_site |= call_site != 0;
        checked++;
    }
    return any_call_site;
}
