/* Helpers with which advice_*.c write the evidence and the fix of a finding. */
#pragma once

#include "analyzer/doctor/findings.h"
#include "analyzer/events/record_line.h"
#include "analyzer/objects/object.h"

enum {
    NAME_COLUMNS = 60
};

struct advice {
    const struct diagnosis *diagnosis;
    const struct observations *observations;
    const struct finding *finding;
    const char *path;            /* Of the finding's object, or "". */
    struct object_status status; /* Zeroed if there is no object. */
    struct writer evidence, fix;
};

/* Adds one line of evidence, made safe. The first gives the cause in plain words. */
void say(struct advice *advice, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a shell comment to the fix. An interactive zsh runs a pasted comment as a command, so the
 * text must hold no quotes and nothing from the recording. */
void fix_comment(struct advice *advice, const char *text);
/* The quoted word takes the place of "{}" in the command. */
void fix_command(struct advice *advice, const char *command, const char *word);
/* The user's `perf record` line, changed. */
void fix_record(struct advice *advice, const char *const *removed, const char *added);
/* The user's reflame line, with text before it and more options. */
void fix_rerun(struct advice *advice, const char *before, const char *options);

/* "lead: f (12.00%), g (3.00%) and 7 more", if the finding lists functions. */
void say_functions(struct advice *advice, const char *lead);
/* The places where such a file was looked for. A long list is cut down to those where something
 * was, unless the places are the point of the finding or the user asked for every place. */
void say_search(struct advice *advice, const char *what, enum search_goal goal);
/* The value that the user gave an option of `perf record`, or NULL. */
const char *recorded_option(const struct advice *advice, const char *option);

/* Whether the input is an archive from `reflame pack`. */
bool is_archive(const struct advice *advice);
/* Whether the user gave reflame this option, which is spelled with its dashes. */
bool was_given(const struct advice *advice, const char *option);
/* For each of the profile's objects, the samples taken in it. The caller frees the array. */
uint64_t *count_leaves_by_object(const struct profile *profile);

/* A site's function as frames show it, as safe text for the caller to free. */
char *site_name(struct site *site);
