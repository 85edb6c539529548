/* What `reflame doctor` reports: each cause that shows in a profile, with evidence and a fix. */
#pragma once

#include "analyzer/doctor/health.h"
#include "analyzer/doctor/observations.h"

struct object;

enum {
    MAX_LISTED_FUNCTIONS = 4
};

/* A function whose frames have the finding's cause, or whose caller is missing because of it. */
struct affected_function {
    uint32_t location;
    uint64_t samples;
};

struct finding {
    enum cause cause;
    uint32_t object;       /* In the profile; NO_ID for a finding about the whole recording. */
    struct object *stored; /* The same in the store, or NULL. */
    uint64_t samples;
    uint64_t in_kernel; /* How many of them were taken there. */
    struct affected_function
        functions[MAX_LISTED_FUNCTIONS]; /* One for each function, largest first. */
    size_t function_count;               /* Perhaps more than those. */
    /* Lines of safe text. The fix can be pasted into a shell: its prose is in comments. */
    const char *evidence, *fix;
};

/* What a diagnosis is made from. */
struct doctor_input {
    const struct profile *profile;
    struct object_store *objects;
    const struct observations *observations;
    /* The user's reflame arguments that name the input and say how to read it, quoted. */
    const char *arguments;
    bool lists_every_place; /* The evidence lists each place that was searched. */
};

struct diagnosis {
    struct doctor_input input;
    struct health health;
    VECTOR(struct finding) findings; /* Largest first. */
    struct object **stored;          /* For each of the profile's objects, or NULL. */
    const char *note; /* What the recording lacks although no frame shows it; or NULL. */
    struct arena arena;
};

/* Lost samples are a share of those that would have been recorded. */
static inline uint64_t finding_whole(const struct diagnosis *diagnosis,
                                     const struct finding *finding)
{
    return add_saturating(diagnosis->health.samples,
                          finding->cause == CAUSE_LOST_SAMPLES ? finding->samples : 0);
}
