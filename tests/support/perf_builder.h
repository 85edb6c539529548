/* Builds perf.data for tests, in any byte order and word size. It shares no code with the reader.
 *
 *     CLEANUP(perf_builder_free) struct perf_builder perf = {.big_endian = true};
 *     build_event(&perf, "cycles", (struct perf_attr){.sample_type = BUILT_FIELDS});
 *     build_sample(&perf, (struct built_sample){.at = {.tid = 7, .time = 100}, .ip = 0x1000});
 *     struct bytes recording = perf_builder_finish(&perf);
 */
#pragma once

#include "base/vector.h"
#include "base/writer.h"
#include "formats/perf/header.h"
#include "formats/perf/record.h"

enum {
    BUILT_FIELDS = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
    BUILT_FIRST_ID = 100, /* Event n has the id BUILT_FIRST_ID + n. */
};

struct built_event {
    const char *name;
    struct perf_attr attr;
};

/* Zeroed is a little-endian 64-bit file. Choose the form before building anything. */
struct perf_builder {
    bool big_endian, word_32, pipe, old_magic;
    uint32_t attr_size; /* 0: 128. */
    uint32_t padding;   /* Bytes after the fields of each sample, as a later kernel may add. */

    /* These may change until it is finished. */
    bool killed; /* As perf leaves a file until it ends. */
    uint32_t
        compressed; /* PERF_RECORD_COMPRESSED or _COMPRESSED2: the kernel's records go there. */
    uint32_t slice_size;                      /* The most that one of those holds. 0: 4096. */
    const char *arch, *host, *kernel_release; /* NULL: not recorded. */
    const char *const *command;               /* Ends with NULL. */
    uint32_t cpus;
    bool grouped, has_data_files; /* All events are one group; `perf record --threads`. */
    VECTOR(struct perf_build_id) build_ids;

    VECTOR(struct built_event) events;
    struct writer records, file;
    size_t records_at; /* Where they begin in the finished file. */
};

struct words {
    const uint64_t *items;
    size_t count;
};

#define WORDS(...)                                   \
    ((struct words){(const uint64_t[]){__VA_ARGS__}, \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)})

/* What identifies a record. A pid of 0 stands for the tid. */
struct built_at {
    uint32_t event, pid, tid, cpu;
    uint64_t time;
};

/* Only the fields that the event asks for are written. */
struct built_sample {
    struct built_at at;
    uint16_t misc; /* 0: user mode. */
    uint64_t ip, address, period;
    struct words counters; /* One value for each event of the group. */
    struct words callchain;
    struct words branches; /* From, to, from, to... */
    struct words regs;     /* None gives PERF_SAMPLE_REGS_ABI_NONE. */
    bool vector_regs;
    struct bytes raw, stack, aux; /* The stack is padded to the event's sample_stack_user. */
};

/* Returns the event's index. */
uint32_t build_event(struct perf_builder *perf, const char *name, struct perf_attr attr);
void build_sample(struct perf_builder *perf, struct built_sample sample);
/* MMAP2, of the task in `at`. A mapping without a cpumode is the user's. */
void build_mmap(struct perf_builder *perf, struct built_at at, struct perf_mmap mmap);
void build_comm(struct perf_builder *perf, struct built_at at, const char *name, bool exec);
/* FORK or EXIT. */
void build_task(struct perf_builder *perf, struct built_at at, uint32_t type, uint32_t parent);
/* Any of the kernel's records that consists of 64-bit numbers. */
void build_words(struct perf_builder *perf, struct built_at at, uint32_t type, uint16_t misc,
                 struct words words);
/* Any record, exactly as given. */
void build_raw(struct perf_builder *perf, uint32_t type, uint16_t misc, struct bytes body);
void build_round(struct perf_builder *perf);

/* The recording. It lasts until the builder is finished again or freed. */
struct bytes perf_builder_finish(struct perf_builder *perf);
/* Only the records, as in a file data.N. */
struct bytes perf_builder_finish_records(struct perf_builder *perf);
void perf_builder_free(struct perf_builder *perf);
#define BUILDER CLEANUP(perf_builder_free) struct perf_builder

/* A number of 1 to 8 bytes, in the builder's byte order. */
void put_number(const struct perf_builder *perf, struct writer *out, uint64_t value, size_t size);
void put_zeros(struct writer *out, size_t count);
/* A record header, and the body, which is then freed. */
void put_record(const struct perf_builder *perf, struct writer *out, uint32_t type, uint16_t misc,
                struct writer *body);
