/* A record, and decoders for those that are not samples. All are pure and thread-safe. A decoder
 * returns false if the record is too short; strings point into the record. */
#pragma once

#include "base/build_id.h"
#include "formats/perf/event.h"

struct perf_record {
    const uint8_t *body;            /* What follows the 8-byte header, at any alignment. */
    const struct perf_event *event; /* Never NULL: the first event if the record names none. */
    uint64_t time;                  /* 0 if it has none, as for what existed before recording. */
    uint32_t size;                  /* Of the body. */
    uint16_t type, misc;
};

static inline enum perf_cpumode perf_record_cpumode(const struct perf_record *record)
{
    return (enum perf_cpumode)(record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

/* When `perf record --off-cpu` ends, it writes the sums of short waits under made-up times near
 * the largest there is. The reader hands them out with the time of the last real sample. */
static inline bool perf_is_off_cpu_summary(const struct perf_record *record)
{
    return record->event->is_off_cpu && record->time >= (uint64_t)UINT32_MAX << 32;
}

/* A pid, tid or cpu that was not recorded. It is also the pid of the kernel's own maps. */
#define PERF_UNKNOWN UINT32_MAX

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
