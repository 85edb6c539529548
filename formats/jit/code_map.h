/* Where a JIT compiler put which function, from either of the two files that it may write for perf.
 * Addresses get reused, so functions may overlap. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct jit_code {
    struct range range;
    uint64_t time;     /* When it was put there; 0 if the file does not say. */
    struct bytes name; /* In the file's bytes. */
    uint32_t order;    /* Its place in the file. */
    uint32_t details;  /* Its index in the map's details, plus one; 0 for a line of a text map. */
};

/* What a jitdump adds to a function's name. All of it lies in the file's bytes, and may be
 * empty. */
struct jit_details {
    struct bytes instructions;
    /* As if it lay after the instructions, at the next multiple of JIT_EH_FRAME_ALIGNMENT. */
    struct bytes eh_frame;
    struct bytes line_entries; /* For jit_lines_read(). */
    uint64_t first_address;    /* Where the function was before any move. */
};

enum {
    JIT_EH_FRAME_ALIGNMENT = 8
};

/* Zeroed is empty. The file's bytes must outlive it. */
struct code_map {
    VECTOR(struct jit_code) codes; /* By time, and then in the file's order. */
    VECTOR(struct jit_details) details;
    size_t bad_entries;
    uint64_t first_bad_entry; /* A line number, or a byte offset in a jitdump file. */

    /* From a jitdump's header. */
    bool has_clock_times; /* They are CLOCK_MONOTONIC, and not a processor's counter. */
    uint32_t elf_machine;
    bool big_endian;
    bool is_from_v8;

    /* The index by address. Private to code_map.c. */
    VECTOR(uint64_t) bounds;
    uint32_t *node_ends, *node_codes;
    unsigned levels;
};

/* perf-PID.map: lines of "START SIZE name" in hexadecimal. Other lines count as bad entries. */
void code_map_read_text(struct code_map *map, struct bytes text);
/* jit-PID.dump. A record that is cut off ends it quietly: the process may have been killed. */
MUST_USE struct error *code_map_read_jitdump(struct code_map *map, struct bytes dump);
void code_map_free(struct code_map *map);

/* The last function that was put over an address no later than `time`; or NULL. Both searches take
 * logarithmic time, however often the address was reused. */
const struct jit_code *code_map_find(const struct code_map *map, uint64_t address, uint64_t time);
/* The function that lay at an address before `later` did; or NULL. */
const struct jit_code *code_map_find_before(const struct code_map *map, uint64_t address,
                                            const struct jit_code *later);

/* Never NULL. */
const struct jit_details *code_map_details(const struct code_map *map, const struct jit_code *code);

/* For the readers. Adding fails past MAX_JIT_CODES. */
enum {
    /* A hundred times what a large JVM writes in a day. It keeps the index within 32 bits. */
    MAX_JIT_CODES = 1 << 26
};
bool code_map_add(struct code_map *map, uint64_t start, uint64_t size, uint64_t time,
                  struct bytes name);
void code_map_note_bad_entry(struct code_map *map, uint64_t place);
void code_map_finish(struct code_map *map);
