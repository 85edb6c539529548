/* Where a JIT compiler put which function, from either of the two files that it may write for perf.
 * Addresses get reused, so pieces of code may overlap. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct jit_code {
    struct range range;
    uint64_t time;     /* When it was put there; 0 if the file does not say. */
    struct bytes name; /* In the file's bytes. */
    uint32_t order;    /* Its place in the file. */
    uint64_t reach;    /* The highest end in its part of the search tree. */
};

/* Zeroed is empty. The file's bytes must outlive it. */
struct code_map {
    VECTOR(struct jit_code) codes;
    bool has_overlaps;
    bool has_clock_times; /* They are CLOCK_MONOTONIC, and not a processor's counter. */
    size_t bad_entries;
    uint64_t first_bad_entry; /* A line number, or a byte offset in a jitdump file. */
};

/* perf-PID.map: lines of "START SIZE name" in hexadecimal. Other lines count as bad entries. */
void code_map_read_text(struct code_map *map, struct bytes text);
/* jit-PID.dump. A record that is cut off ends it quietly: the process may have been killed. */
MUST_USE struct error *code_map_read_jitdump(struct code_map *map, struct bytes dump);
void code_map_free(struct code_map *map);

/* Of the code that was put over an address no later than `time`, the last in the file; or NULL. */
const struct jit_code *code_map_find(const struct code_map *map, uint64_t address, uint64_t time);

/* For the readers. */
void code_map_add(struct code_map *map, uint64_t start, uint64_t size, uint64_t time,
                  struct bytes name);
void code_map_note_bad_entry(struct code_map *map, uint64_t place);
void code_map_finish(struct code_map *map);
