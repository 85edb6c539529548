/* What identifies an object: its own constant facts, and the mapping that a recording shows. */
#pragma once

#include "base/build_id.h"

enum object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_SPECIAL, /* Other code from the kernel in a process: [sigpage], [vsyscall] and such. */
    OBJECT_JIT,     /* All the anonymous executable memory of one process. */
    OBJECT_KERNEL,
    OBJECT_MODULE,        /* A kernel module. */
    OBJECT_KERNEL_SYMBOL, /* One BPF program or trampoline. */
};

/* These members never change. */
struct object {
    uint32_t index; /* Small, and unique in the store. A released object's is given out again. */
    enum object_kind kind;
    const char *path;         /* As recorded. For generated code, /tmp/perf-PID.map. */
    const char *name;         /* What stands in brackets: "libc.so.6", "vdso", "kernel". */
    struct build_id build_id; /* As recorded. */
    bool needs_time;          /* Addresses are reused: see object_address_at(). */
};

/* An executable mapping as it was recorded. Zero means not known. */
struct recorded_mapping {
    const char *path; /* With is_symbol, the symbol's name. */
    struct build_id build_id;
    uint32_t device_major, device_minor;
    uint64_t inode, inode_generation;
    uint32_t pid;
    uint64_t start, length, offset;
    uint64_t time; /* Of the record. */
    bool is_kernel;
    bool is_symbol; /* From a KSYMBOL record. */
};
