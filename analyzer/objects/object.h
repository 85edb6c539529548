/* One thing that code runs from: a binary, the kernel, a module, or a process's generated code.
 *
 * Any thread may call these functions. Files are looked for once, by the first call that needs
 * them, and what is found does not depend on which thread that is.
 *
 * An "object address" identifies code within an object, whichever process runs it: the ELF virtual
 * address in a binary, the file offset if the binary is missing, and the runtime address in the
 * kernel and in generated code. */
#pragma once

#include "base/build_id.h"
#include "base/cause.h"
#include "base/frame.h"
#include "formats/dwarf/linked_files.h"

enum object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_SPECIAL, /* Other code from the kernel in a process: [sigpage], [vsyscall] and such. */
    OBJECT_JIT,     /* All the anonymous executable memory of one process. */
    OBJECT_KERNEL,
    OBJECT_MODULE,
    OBJECT_KERNEL_SYMBOL, /* One BPF program or trampoline. */
};

/* These members never change. */
struct object {
    uint32_t index; /* Counts up from 0 within the store. */
    enum object_kind kind;
    const char *path;         /* As recorded. For generated code, /tmp/perf-PID.map. */
    const char *name;         /* What stands in brackets: "libc.so.6", "vdso", "kernel". */
    struct build_id build_id; /* As recorded. */
    bool needs_time;          /* Addresses are reused: see object_address_at(). */
};

/* The binary with the code and .eh_frame of a file or the vDSO. NULL if it is missing or refused,
 * and for the other kinds. */
const struct elf_image *object_image(struct object *object);
/* The separate file with its DWARF or symbols. NULL if there is none, or the binary has DWARF. */
const struct elf_image *object_debug_image(struct object *object);
/* Finds the files that its DWARF refers to. For one thread at a time. */
struct dwarf_file_finder object_dwarf_finder(struct object *object);

/* Object address = runtime address - bias, throughout a mapping. Give the mapping as it was
 * recorded: the bias also holds for what is left of it after others were mapped over it. */
uint64_t object_bias(struct object *object, uint64_t start, uint64_t length, uint64_t offset);
/* If needs_time is set, call this for each frame in place of subtracting a bias. It tells apart
 * code that lay at one address at different times. The result is only good for naming, so take one
 * from a return address before, not after. */
uint64_t object_address_at(struct object *object, uint64_t runtime_address, uint64_t time);

/* The functions that symbols delimit. They are read when first asked for. object_each_function()
 * reports those of a file or the vDSO, in any order. */
bool object_function_at(struct object *object, uint64_t address, struct range *function);
void object_each_function(struct object *object, void (*found)(void *sink, struct range function),
                          void *sink);

/* Does ahead of time the slow part of naming, such as reading the kernel's symbols. Call it on a
 * spare thread once a sample has hit the object. */
void object_prefetch(struct object *object);

struct named_address {
    const struct object_frame *frames; /* Outermost first; at least one. */
    size_t frame_count;
    uint64_t offset; /* From the function's start; 0 if that is not known. */
    enum frame_kind kind;
    enum cause cause; /* Why the name is in brackets; CAUSE_NONE if it is not. */
};

struct naming_request {
    const uint64_t *addresses; /* Object addresses, ascending and distinct. */
    size_t count;
    bool no_inline, lines, symbol_versions;
    unsigned threads; /* 0 counts as 1. */
    /* Optional: the start of the function around an address that no symbol covers. */
    bool (*function_start)(void *context, uint64_t address, uint64_t *start);
    /* Called once for each address, in order, on the caller's thread. What it is given lasts only
     * for the call. */
    void (*deliver)(void *context, size_t index, const struct named_address *named);
    void *context;
};

/* Different objects may be named at the same time, one object by one thread at a time. */
void object_name_addresses(struct object *object, const struct naming_request *request);

enum search_goal {
    GOAL_BINARY,
    GOAL_DEBUG_FILE,
    GOAL_ALT_DWARF,   /* What dwz moved out. */
    GOAL_SPLIT_DWARF, /* A .dwo or .dwp file. */
    GOAL_KALLSYMS,
    GOAL_JIT_MAP,
    GOAL_JIT_DUMP,
    GOAL_COUNT
};

enum search_outcome {
    SEARCH_USED,
    SEARCH_ABSENT,
    SEARCH_OTHER_BUILD, /* It has another build id, or none. */
    SEARCH_CHANGED,     /* No build id was recorded, and something else shows another file. */
    SEARCH_UNUSABLE,    /* No regular file, not readable, damaged, or without what is wanted. */
};

struct search_step {
    enum search_goal goal;
    enum search_outcome outcome;
    const char *place;
    const char *reason;       /* Plain words; "" for a file that was used. */
    struct build_id build_id; /* Of the file that was there. */
};

struct object_status {
    /* CAUSE_NONE, or what is wrong with the object as a whole. With CAUSE_BUILD_ID_UNRECORDED, a
     * file was either refused, or used (found_at is set) with nothing to show that it is right. */
    enum cause cause;
    const char *found_at, *debug_found_at; /* NULL if not found. */
    const struct search_step *steps;       /* Every place tried, grouped by goal, in order. */
    size_t step_count;
    bool is_unverified; /* Also set for a file in the sysroot, where that is no cause. */
};

/* What the searches so far came to; it starts none. Call it while no other thread uses the store.
 * The result lasts until the object is next used. */
struct object_status object_status(struct object *object);
