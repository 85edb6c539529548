/* What the store, an origin and an object hold. Private to analyzer/objects/. */
#pragma once

#include <string.h>

#include "analyzer/objects/host.h"
#include "analyzer/objects/object.h"
#include "analyzer/objects/store.h"
#include "analyzer/objects/symbol_dirs.h"
#include "analyzer/objects/uncompressed.h"
#include "base/arena.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "formats/elf/image.h"

enum {
    MIN_PAGE_SIZE = 4096,
    MAX_PAGE_SIZE = 65536,
};

struct object_store {
    struct object_store_options options;
    struct host host;
    struct symbol_dirs symbol_dirs;
    struct debuginfod *debuginfod;
    struct kallsyms_cache *kallsyms;
    struct uncompressed_files uncompressed;

    /* These belong to the thread that reads records. */
    struct arena arena;
    VECTOR(struct object_state *) objects;
    struct id_index index;
    uint64_t origin_count;
    struct archive_contents *archive;
    VECTOR(struct archive_contents *) archives;
};

struct origin {
    struct object_store *store;
    struct origin_facts facts;
    uint64_t number; /* From 1. */
    const struct archive_contents *archive;
    enum host_relation relation;
    /* The first mapping of a file. Set before any object that looks at it is made. */
    const struct recorded_mapping *first_file;
    struct object_state *kernel;
};

/* Zeroed is none. */
struct found_elf {
    const struct elf_image *image;
    const char *place;
    const char *root, *path; /* Where it lies, if it is a file. The root may be NULL. */
};

/* A step of a search, and the file if it was used: its bytes, or else its path on this machine. */
struct logged_step {
    struct search_step step;
    const char *member; /* Its name within the object's folder of an archive. */
    struct bytes bytes;
    const char *path;
    bool is_guess; /* See struct search. */
};

/* Something to release with the object. */
struct possession {
    void (*release)(void *item);
    void *item;
};

/* Mappings show the same object if these, the kind, the path and the build id are the same. */
struct object_scope {
    uint64_t owner; /* The origin's number, or 0 if several may share the object. */
    uint64_t values[3];
};

struct object_state {
    struct object object; /* First, so that a pointer to one is a pointer to the other. */
    struct object_scope scope;
    /* The origin and the mapping that showed it first. */
    const struct origin *origin;
    struct recorded_mapping mapping;
    const char *file_path; /* The recorded path without the kernel's " (deleted)". */

    struct once binary_sought, debug_sought, functions_read, names_read, warned;
    struct found_elf binary, debug;
    struct function_table *functions;
    bool id_is_doubted; /* perf took the build id from another file of the same path. */
    bool unverified;    /* Nothing shows that the binary is the right one. */
    bool is_in_sysroot; /* But the user says so. */
    struct once shared_sought, package_sought;
    const struct elf_image *shared_dwarf, *split_package;
    struct map split_units; /* From a unit's id to the image that holds it, or NULL. */
    bool lacks_debug_info;

    struct object_state *kernel;       /* Of a module. */
    struct kernel_names *kernel_names; /* Of the kernel or a module. */
    struct jit_names *jit;

    pthread_mutex_t lock; /* For the rest. */
    struct arena arena;
    VECTOR(struct logged_step) log;
    VECTOR(struct search_step) steps;
    VECTOR(struct possession) possessions;
};

static inline struct object_state *state_of(struct object *object)
{
    return (struct object_state *)object;
}

static inline const struct object_store_options *options_of(const struct object_state *state)
{
    return &state->origin->store->options;
}

/* A copy that lasts as long as the object. Passes NULL through. Any thread may call these two. */
const char *object_keep_text(struct object_state *state, const char *text);
/* Possessions are released in reverse order. */
void object_possess(struct object_state *state, void (*release)(void *item), void *item);
void object_state_free(struct object_state *state);

/* The functions of the binary and its debug file; NULL if there is neither. */
const struct function_table *object_functions(struct object_state *state);
/* Warns that the file of an option, which was the last place tried, is not used. */
void object_warn_of_last_step(struct object_state *state, const char *option);
/* Why no file was found, if none was. */
enum cause object_absence_cause(struct object_state *state);
