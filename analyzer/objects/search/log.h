/* Every place where one object's files were looked for. `doctor` shows the log, and `pack` stores
 * the files that it lists as used. Any thread may call these functions. */
#pragma once

#include "analyzer/objects/status.h"
#include "base/arena.h"
#include "base/parallel.h"
#include "base/vector.h"

/* Whose file it is, from the most trusted to the least. */
enum file_provenance {
    FILE_LOCAL,      /* This machine's, or under --symbol-dir. */
    FILE_IN_PROCESS, /* Reached through /proc/PID, so perhaps a container's. */
    FILE_FOREIGN,    /* From an archive, the sysroot or a server. */
};

struct logged_step {
    struct search_step step;
    /* The place was only a guess, so another build there says nothing about the object. */
    bool is_guess;
    /* The recording is another machine's, so another build here is worth no warning. */
    bool is_expected;

    /* For a file that was used: */
    const char *member; /* Its name within the object's folder of an archive. */
    struct bytes bytes; /* All of it, if it is in memory. */
    const char *path;   /* On this machine, if it is a file. */
    enum file_provenance provenance;
};

struct search_log {
    pthread_mutex_t lock; /* For all the rest. */
    struct arena arena;
    VECTOR(struct logged_step) entries;
    VECTOR(struct search_step) by_goal;
};

void search_log_init(struct search_log *log);
void search_log_free(struct search_log *log);

/* A copy of the text that lasts as long as the log. Passes NULL through. */
const char *search_log_keep(struct search_log *log, const char *text);
/* Copies the entry with its strings, and returns its index. */
size_t search_log_add(struct search_log *log, struct logged_step entry);
/* The log must not be empty. */
struct search_step search_log_last(struct search_log *log);

/* Whether an entry from index `first` on is for this goal and place. */
bool search_log_has(struct search_log *log, size_t first, enum search_goal goal, const char *place);
/* Marks a file that was used as replaced by a better one. */
void search_log_supersede(struct search_log *log, size_t index);

/* Why no binary was found, if none was. */
enum cause search_log_absence_cause(struct search_log *log);
/* The first binary that was there but was refused, if that is worth a warning. */
bool search_log_first_refusal(struct search_log *log, struct search_step *step);
/* Whether a place could not be tried for lack of memory or file descriptors. */
bool search_log_has_shortage(struct search_log *log);
/* Sets the status's steps. They last until the next call. */
void search_log_describe(struct search_log *log, struct object_status *status);
