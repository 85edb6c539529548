/* The objects of a run: everything that recordings show code in, and the search for their files.
 *
 * The functions here belong to the one thread that reads records. An object's files are looked for
 * when they are first wanted: see object.h. */
#pragma once

#include "analyzer/objects/identity.h"
#include "analyzer/objects/origin_facts.h"
#include "analyzer/objects/prefetch.h"
#include "analyzer/objects/search/options.h"
#include "base/error.h"

struct archive_contents;
struct object_store;

/* Fails if a file or folder that the options name is not there. */
MUST_USE struct error *object_store_create(const struct object_store_options *options,
                                           struct object_store **store);
/* One of `child_count` stores that read inputs side by side. Each has objects of its own, but what
 * must be read or asked only once is the parent's: lists of kernel symbols, which may be a pipe,
 * the --symbol-dir folders and the debuginfod servers. The parent must outlive it. */
struct object_store *object_store_create_child(struct object_store *parent,
                                               const struct reporter *reporter,
                                               unsigned child_count);
/* Accepts NULL. */
void object_store_destroy(struct object_store *store);
DEFINE_CLEANUP(struct object_store *, object_store_destroy)

/* Objects in the order in which they were first mapped. */
size_t object_store_count(const struct object_store *store);
struct object *object_store_get(const struct object_store *store, size_t index);

/* An object for a file that the user names: any ELF file, perhaps compressed. It is read at once,
 * and its debug file is looked for as usual. An error starts with the path. */
MUST_USE struct error *object_store_open_file(struct object_store *store, const char *path,
                                              struct object **object);

/* Told of an object that is about to be released. */
typedef void object_forgetter(void *context, struct object *object);

/* Call between recordings, while no other thread uses the store. It lets the next recording share
 * the binaries of earlier ones even where it has no build ids. Unless `forget` is NULL, it also
 * releases what no later recording is likely to share, so that memory does not grow with their
 * number. */
void object_store_begin_input(struct object_store *store, object_forgetter *forget, void *context);

/* Between these two calls, objects that samples hit are prefetched. The second waits for the tasks
 * that have begun, and drops the rest. */
void object_store_start_prefetching(struct object_store *store, struct prefetch_options options);
void object_store_stop_prefetching(struct object_store *store);

/* One for each recording. It copies the facts, and lasts until the next input begins. */
struct origin *object_store_add_origin(struct object_store *store,
                                       const struct origin_facts *facts);

/* The origins added from now on take their files from this archive, and what it lacks only from
 * places that the user named; or with NULL from the usual places again. The store takes over the
 * archive. */
void object_store_use_archive(struct object_store *store, struct archive_contents *archive);
bool object_store_uses_archive(const struct object_store *store);

/* The object that a mapping shows. Give it every executable mapping, in order, sampled or not: one
 * may tell about another, as a jitdump file's does. It is one hash lookup. */
struct object *origin_intern(struct origin *origin, const struct recorded_mapping *mapping);

/* The object for kernel addresses that lie in no mapping. It is the one that the kernel's own
 * mapping gave, if there was one. */
struct object *origin_kernel(struct origin *origin);
