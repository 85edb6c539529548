/* One search for one of an object's files: it tries places, and logs what came of each.
 *
 * The caller lists the places in order. Once the search is over, trying another does nothing, and
 * no place is tried twice. */
#pragma once

#include "analyzer/objects/search/target.h"
#include "formats/file.h"

/* A file that was found: open if fd is not -1, and otherwise in memory. */
struct candidate {
    const char *place;
    const char *root, *path; /* The path is this machine's, and starts with the root, if any. */
    int fd;
    struct stat status;
    struct bytes bytes;
    bool is_packed; /* It is from an archive, and so was checked when that was made. */
};

struct search {
    struct search_target *target;
    enum search_goal goal;
    const char *member; /* The file's name in an archive. */
    /* Calls search_accept() or search_reject(), and sets `over` if nothing better can come. */
    void (*examine)(struct search *search, const struct candidate *candidate);
    bool over;
    bool is_guessing;  /* Another build at the place now being tried would be no surprise. */
    bool is_on_server; /* The file now being tried was downloaded. */
    size_t step_count;
    /* Indices into the target's log: of this search's first step, and of the file that it uses. */
    size_t first_step, accepted_step;
    bool has_accepted;
};

/* Tries a path inside a root, or on this machine if the root is NULL. */
void search_in(struct search *search, const char *root, const char *format, ...) PRINTF_LIKE(3, 4);
/* Tries a path of the recorded machine: in the sysroot, and on this machine if there is no sysroot
 * or if the search can tell the right file from others. */
void search_recorded(struct search *search, bool is_checked, const char *format, ...)
    PRINTF_LIKE(3, 4);
void search_memory(struct search *search, const char *place, struct bytes bytes);
/* If the recording came in an archive, tries that. The other functions here then leave out
 * the places that the user did not name, so that it gives the same result on every machine. */
void search_archive(struct search *search);
/* Tries the files of this name under the --symbol-dir folders. */
void search_symbol_dirs(struct search *search, const char *name);
/* Tries a file in the folder of the recording. */
void search_beside_recording(struct search *search, const char *name);
/* Tries a path as the recorded process sees it, if that may still be running here. */
void search_live_root(struct search *search, const char *path);
/* Tries the entry for a build id in perf's cache, and in what `perf archive` packed. */
void search_perf_caches(struct search *search, const struct build_id *id, const char *entry);
/* Asks the debuginfod servers, if any are named. It sets the request's name. */
void search_debuginfod(struct search *search, struct debuginfod_request request);

/* The id may be NULL. */
void search_reject(struct search *search, const char *place, enum search_outcome outcome,
                   const struct build_id *id, const char *format, ...) PRINTF_LIKE(5, 6);
/* Rejects with the error's message, and destroys the error. */
void search_fail(struct search *search, const char *place, struct error *error);
/* The bytes are the whole file, and last as long as the object; with none, the candidate's path is
 * remembered. A file that this search accepted before is no longer used. */
void search_accept(struct search *search, const struct candidate *candidate,
                   const struct build_id *id, struct bytes bytes);

/* The candidate's bytes, which last as long as the object. */
MUST_USE struct error *search_map(struct search *search, const struct candidate *candidate,
                                  struct bytes *bytes);

/* "ab/cdef...", to be freed. */
char *build_id_path(struct bytes id);
/* Without the zeros that older perf pads an id of 8 or 16 bytes with. */
struct bytes build_id_unpadded(const struct build_id *id);
