/* What the files that read a stored profile share. */
#pragma once

#include "formats/svg/columns.h"
#include "formats/text/text.h"

/* The id in the profile of each row of a table, or NO_ID for a row that is left out. */
typedef VECTOR(uint32_t) id_list;

/* Reads one side of a comparison. A plain graph has no baseline. */
struct stored_reader {
    struct column_reader columns;
    const struct text_options *options;
    struct profile *profile;
    const char *file_name;
    bool wants_baseline, has_baseline, counts_samples;
    id_list strings, inputs, events, threads, objects, locations, stacks, entries;
    const char *bad_column; /* The first column that held an impossible value. */
    string_id naming, default_event;
    bool has_single_samples, has_coarse_times;
    VECTOR(struct profile_entry) stack_rows; /* Only the stack and flags are set. */
};

#define EACH_ROW(reader, column) \
    for (uint64_t row = 0; row < (reader)->columns.rows[column] && !(reader)->bad_column; row++)

static inline uint64_t next(struct stored_reader *reader, enum column column)
{
    return column_next(&reader->columns, column);
}

static inline void reject(struct stored_reader *reader, enum column column)
{
    reader->bad_column = reader->bad_column ?: column_name(column);
}

static inline uint32_t look_up(struct stored_reader *reader, enum column column, const id_list *ids,
                               uint64_t row)
{
    if (row < ids->count)
        return ids->items[row];
    reject(reader, column);
    return NO_ID;
}

static inline uint32_t next_id(struct stored_reader *reader, enum column column, const id_list *ids)
{
    return look_up(reader, column, ids, next(reader, column));
}
