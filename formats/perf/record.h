/* Decoders for the records that are not samples. All are pure and thread-safe. A decoder
 * returns false if the record is too short; strings point into the record. */
#pragma once

#include "base/build_id.h"
#include "formats/perf/raw_record.h"

struct perf_origin {
    uint32_t pid, tid, cpu;
};

/* Where any record, sample or not, was taken. Cheap: it reads only those fields. */
struct perf_origin perf_record_origin(const struct perf_record *record);

/* MMAP and MMAP2. */
struct perf_mmap {
    uint32_t pid, tid;
    uint64_t start, size, file_offset;
    const char *path;
    enum perf_cpumode cpumode;
    bool executable;
    uint32_t prot, flags;     /* MMAP2 only. */
    struct build_id build_id; /* MMAP2 has either this or the next four. */
    uint32_t device_major, device_minor;
    uint64_t inode, inode_generation;
};
bool perf_decode_mmap(const struct perf_record *record, struct perf_mmap *mmap);

struct perf_comm {
    uint32_t pid, tid;
    const char *name;
    bool exec;
};
bool perf_decode_comm(const struct perf_record *record, struct perf_comm *comm);

/* FORK and EXIT. */
struct perf_task {
    uint32_t pid, parent_pid, tid, parent_tid;
    bool synthesized; /* A FORK that perf made up for a thread that already ran. */
};
bool perf_decode_task(const struct perf_record *record, struct perf_task *task);

struct perf_ksymbol {
    uint64_t address;
    uint32_t size;
    const char *name;
    bool removed;
};
bool perf_decode_ksymbol(const struct perf_record *record, struct perf_ksymbol *ksymbol);

/* SWITCH and SWITCH_CPU_WIDE. */
struct perf_switch {
    struct perf_origin origin; /* The thread that leaves or enters the CPU. */
    bool out;
    bool preempted; /* It leaves although it could run. Linux says so since 4.17. */
};
bool perf_decode_switch(const struct perf_record *record, struct perf_switch *change);

/* LOST (records of any type) and LOST_SAMPLES. For sums, see struct perf_totals. */
bool perf_decode_lost(const struct perf_record *record, uint64_t *count);
