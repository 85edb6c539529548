/* The container of the profile inside an SVG or a page: named columns of numbers and one of
 * strings, deflated and spelled in base64. docs/stored-profile.md specifies it.
 *
 * It is a released format. A column may be added at any time, since readers pass over those that
 * they do not know and take a missing one as zeros. Any other change needs a new version. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/string_pool.h"
#include "base/writer.h"

#define STORED_NAMESPACE "urn:reflame"

enum {
    FIRST_STORED_VERSION = 1,
    STORED_VERSION = 2,
};

/* The first column of each table gives its number of rows. Version 1 has the tables `entry` and
 * `sample`, and version 2 has `stack`, `run` and `record` in their place. The tables from `range`
 * to `line` are those of a page's code, which is in a container of its own. */
#define COLUMNS(X)                                        \
    X(STRINGS, "strings")                                 \
    X(PROFILE_DECIMALS, "profile.decimals")               \
    X(PROFILE_NAMING, "profile.naming")                   \
    X(PROFILE_SINGLE_SAMPLES, "profile.single_samples")   \
    X(PROFILE_COARSE_TIMES, "profile.coarse_times")       \
    X(PROFILE_DEFAULT_EVENT, "profile.default_event")     \
    X(INPUT_NAME, "input.name")                           \
    X(INPUT_HOST, "input.host")                           \
    X(INPUT_ARCH, "input.arch")                           \
    X(INPUT_KERNEL, "input.kernel")                       \
    X(INPUT_COMMAND, "input.command")                     \
    X(INPUT_CALL_GRAPH, "input.call_graph")               \
    X(INPUT_FIRST_TIME, "input.first_time")               \
    X(INPUT_LAST_TIME, "input.last_time")                 \
    X(INPUT_LOST_SAMPLES, "input.lost_samples")           \
    X(INPUT_BASELINE, "input.baseline")                   \
    X(INPUT_DAMAGED, "input.damaged")                     \
    X(INPUT_EXHAUSTIVE, "input.exhaustive")               \
    X(EVENT_NAME, "event.name")                           \
    X(EVENT_UNIT, "event.unit")                           \
    X(THREAD_INPUT, "thread.input")                       \
    X(THREAD_PID, "thread.pid")                           \
    X(THREAD_TID, "thread.tid")                           \
    X(THREAD_NAME, "thread.name")                         \
    X(OBJECT_PATH, "object.path")                         \
    X(OBJECT_BUILD_ID, "object.build_id")                 \
    X(OBJECT_LOAD_BIAS, "object.load_bias")               \
    X(OBJECT_CODE_START, "object.code_start")             \
    X(OBJECT_CODE_END, "object.code_end")                 \
    X(LOCATION_NAME, "location.name")                     \
    X(LOCATION_ROOT, "location.root")                     \
    X(LOCATION_KIND, "location.kind")                     \
    X(LOCATION_METHOD, "location.method")                 \
    X(LOCATION_CAUSE, "location.cause")                   \
    X(LOCATION_INLINED, "location.inlined")               \
    X(LOCATION_OBJECT, "location.object")                 \
    X(LOCATION_ADDRESS, "location.address")               \
    X(LOCATION_OFFSET, "location.offset")                 \
    X(LOCATION_FILE, "location.file")                     \
    X(LOCATION_LINE, "location.line")                     \
    X(NODE_CALLER, "node.caller")                         \
    X(NODE_LOCATION, "node.location")                     \
    X(ENTRY_NODE, "entry.node")                           \
    X(ENTRY_THREAD, "entry.thread")                       \
    X(ENTRY_EVENT, "entry.event")                         \
    X(ENTRY_FLAGS, "entry.flags")                         \
    X(ENTRY_WEIGHT, "entry.weight")                       \
    X(ENTRY_SAMPLES, "entry.samples")                     \
    X(SAMPLE_ENTRY, "sample.entry")                       \
    X(SAMPLE_TIME, "sample.time")                         \
    X(SAMPLE_WEIGHT, "sample.weight")                     \
    X(SAMPLE_CPU, "sample.cpu")                           \
    X(STACK_NODE, "stack.node")                           \
    X(STACK_FLAGS, "stack.flags")                         \
    X(RUN_THREAD, "run.thread")                           \
    X(RUN_EVENT, "run.event")                             \
    X(RUN_RECORDS, "run.records")                         \
    X(RECORD_STACK, "record.stack")                       \
    X(RECORD_WEIGHT, "record.weight")                     \
    X(RECORD_SAMPLES, "record.samples")                   \
    X(RECORD_TIME, "record.time")                         \
    X(RECORD_CPU, "record.cpu")                           \
    X(SWITCH_THREAD, "switch.thread")                     \
    X(SWITCH_TIME, "switch.time")                         \
    X(SWITCH_KIND, "switch.kind")                         \
    X(LOSS_THREAD, "loss.thread")                         \
    X(LOSS_TIME, "loss.time")                             \
    X(LOSS_COUNT, "loss.count")                           \
    X(LOSS_CPU, "loss.cpu")                               \
    X(VIEWER_EVENT_ROOT, "viewer.event_root")             \
    X(VIEWER_INPUT_ROOT, "viewer.input_root")             \
    X(VIEWER_THREAD_ROOT, "viewer.thread_root")           \
    X(VIEWER_EMPTY_STACK, "viewer.empty_stack")           \
    X(VIEWER_IN_KERNEL, "viewer.in_kernel")               \
    X(VIEWER_ROLE, "viewer.role")                         \
    X(VIEWER_WITHOUT_RUNTIME, "viewer.without_runtime")   \
    X(RANGE_ADDRESS, "range.address")                     \
    X(RANGE_INSTRUCTIONS, "range.instructions")           \
    X(INSTRUCTION_STEP, "instruction.step")               \
    X(INSTRUCTION_TEXT, "instruction.text")               \
    X(INSTRUCTION_FRAME, "instruction.frame")             \
    X(INSTRUCTION_TARGET, "instruction.target")           \
    X(INSTRUCTION_LOOP, "instruction.loop")               \
    X(FRAME_NAME, "frame.name")                           \
    X(FRAME_SHOWN_NAME, "frame.shown_name")               \
    X(FRAME_FILE, "frame.file")                           \
    X(FRAME_LINE, "frame.line")                           \
    X(FRAME_CALLER, "frame.caller")                       \
    X(FILE_PATH, "file.path")                             \
    X(FILE_PROBLEM, "file.problem")                       \
    X(LINE_FILE, "line.file")                             \
    X(LINE_NUMBER, "line.number")                         \
    X(LINE_TEXT, "line.text")                             \
    X(INSTRUCTION_OF_LOCATION, "instruction.of_location") \
    X(VIEWER_NAME, "viewer.name")                         \
    X(VIEWER_PAINT, "viewer.paint")

enum column {
#define DECLARE(id, name) COLUMN_##id,
    COLUMNS(DECLARE)
#undef DECLARE
    COLUMN_COUNT
};

/* Zeroed is empty. */
struct column_writer {
    struct writer data[COLUMN_COUNT];
    uint64_t rows[COLUMN_COUNT];
};

static inline void column_add(struct column_writer *writer, enum column column, uint64_t value)
{
    write_uleb(&writer->data[column], value);
    writer->rows[column]++;
}

/* Adds the pool's strings under their ids. */
void column_add_strings(struct column_writer *writer, const struct string_pool *strings);
void column_writer_finish(const struct column_writer *writer, struct writer *base64);
void column_writer_free(struct column_writer *writer);

/* Copy it to read the columns twice. A column has at least a byte for each of its rows. */
struct column_reader {
    struct cursor data[COLUMN_COUNT];
    uint64_t rows[COLUMN_COUNT];
};

/* Undoes base64 and deflate. */
MUST_USE struct error *columns_unpack(struct bytes base64, struct writer *unpacked);
/* The bytes must outlive the reader. */
MUST_USE struct error *column_reader_open(struct column_reader *reader, struct bytes unpacked);
uint64_t column_next(struct column_reader *reader, enum column column);
struct bytes column_next_string(struct column_reader *reader);
/* Fails if a column was read past its end. */
MUST_USE struct error *column_reader_check(const struct column_reader *reader);
const char *column_name(enum column column);

/* Differences as small numbers: 0, -1, 1, -2 and so on. They wrap around. */
static inline uint64_t zigzag_encode(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}
