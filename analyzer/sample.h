/* A sample on its way through the analyzer. */
#pragma once

#include "analyzer/process/address_space.h"
#include "formats/perf/record.h"

/* Whose stack a sample shows. An exec starts a new one. */
struct lineage {
    uint32_t id;
    uint32_t process; /* The same for all threads that share an address space. */
    uint32_t parent;  /* The `process` whose memory a fork copied to make this one, or 0. */
    uint64_t forked_at;
};

enum sample_use {
    USE_NONE,
    USE_PERIOD,     /* It weighs its period. */
    USE_WEIGHT,     /* Its weight was set when it was read. */
    USE_SWITCH,     /* It weighs the time until its thread next runs. */
    USE_EVIDENCE,   /* It is not shown, but its stack may help to stitch those that are. */
    USE_SWITCH_OUT, /* These three are no samples, and have no stack. */
    USE_SWITCH_IN,
    USE_EXIT,
};

/* What is left of a sample once its record is released. */
struct sample_facts {
    uint64_t time, weight;
    struct lineage lineage;
    struct unwind_info
        *program;    /* The process's lowest mapping, which is its executable; or NULL. */
    uint32_t thread; /* In the profile. */
    uint32_t tid;
    int32_t cpu;
    uint32_t dump_room; /* The size of stack dump that was asked for; 0 if there is none. */
    uint16_t event;     /* In the recording's header. */
    uint16_t choice; /* The default event so far. When it changes, earlier samples are dropped. */
    uint8_t use;     /* enum sample_use */
};

static inline bool sample_is_shown(const struct sample_facts *facts)
{
    return facts->use < USE_EVIDENCE;
}

static inline bool sample_has_stack(const struct sample_facts *facts)
{
    return facts->use < USE_SWITCH_OUT;
}

/* The kernel announces an exec early, and changes the thread's registers last. */
enum exec_stage {
    EXEC_DONE,
    EXEC_LOADING,   /* The registers are still the old program's. */
    EXEC_FINISHING, /* The kernel has made its last mapping, so they may be either's. */
};

/* The code that a thread could run at one moment. */
struct surroundings {
    const struct arch *arch; /* The kernel's, or NULL if the recording does not say. */
    struct address_space *user, *kernel;
    struct address_space *before_exec; /* While an exec may still be under way. */
    struct unwind_info *kernel_info;   /* For kernel addresses in no mapping. */
    struct unwind_info *generated;     /* The process's generated code, or NULL if it has none. */
    enum exec_stage exec_stage;
};

struct sample {
    struct perf_record record;
    struct surroundings surroundings; /* It holds a reference to each space. */
    struct sample_facts facts;
};
