/* What the advice for each cause is written with. */
#pragma once

#include "analyzer/doctor/diagnosis.h"
#include "analyzer/events/record_line.h"
#include "analyzer/objects/object.h"

enum {
    NAME_COLUMNS = 60
};

struct wording {
    const struct diagnosis *diagnosis;
    const struct examination *examination;
    const struct finding *finding;
    const char *path;            /* Of the finding's object, or "". */
    struct object_status status; /* Zeroed if there is no object. */
    struct writer evidence, fix;
};

/* Adds one line of evidence, made safe. The first gives the cause in plain words. */
void say(struct wording *wording, const char *format, ...) PRINTF_LIKE(2, 3);
/* An interactive zsh knows no comments, so these hold nothing from the recording, and no quotes. */
void fix_comment(struct wording *wording, const char *text);
/* The quoted word takes the place of "{}" in the command. */
void fix_command(struct wording *wording, const char *command, const char *word);
/* The user's `perf record` line, changed. */
void fix_record(struct wording *wording, const char *const *removed, const char *added);
/* The same with a larger buffer. */
void fix_buffer(struct wording *wording);
/* The user's reflame line, with text before it and more options. */
void fix_rerun(struct wording *wording, const char *before, const char *options);

/* "lead: f (12.00%), g (3.00%) and 7 more", if the finding has culprits. */
void say_culprits(struct wording *wording, const char *lead);
/* The places where such a file was looked for. A long list is cut down to those where something
 * was, unless the places are the point of the finding or the patient asks for every place. */
void say_search(struct wording *wording, const char *what, enum search_goal goal);
/* The value that the user gave an option of `perf record`, or NULL. */
const char *recorded_option(const struct wording *wording, const char *option);

/* A site's function as frames show it, as safe text for the caller to free. */
char *site_name(struct site *site);

/* Each has the advice for one kind of cause, and says nothing for the others. */
void advise_on_stacks(struct wording *wording);
void advise_on_files(struct wording *wording);
void advise_on_recording(struct wording *wording);
