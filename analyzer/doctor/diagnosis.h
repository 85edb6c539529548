/* The doctor's findings: each cause that shows in a profile, with evidence and a fix. */
#pragma once

#include "analyzer/doctor/examination.h"
#include "analyzer/doctor/health.h"

struct object;

enum {
    CULPRITS_NAMED = 4
};

/* A frame that has the fault, or whose caller is missing for it. */
struct culprit {
    uint32_t location;
    uint64_t samples;
};

struct finding {
    enum cause cause;
    uint32_t object;       /* In the profile; NO_ID for a finding about the whole recording. */
    struct object *stored; /* The same in the store, or NULL. */
    uint64_t samples;
    uint64_t in_kernel;                      /* How many of them were taken there. */
    struct culprit culprits[CULPRITS_NAMED]; /* One for each function, largest first. */
    size_t function_count;                   /* Perhaps more than those. */
    /* Lines of safe text. The fix can be pasted into a shell: its prose is in comments. */
    const char *evidence, *fix;
};

/* What the doctor has to go on. */
struct patient {
    const struct profile *profile;
    struct object_store *objects;
    const struct examination *examination;
    /* The user's reflame arguments that name the input and say how to read it, quoted. */
    const char *arguments;
    bool every_place; /* The evidence lists each place that was searched. */
};

struct diagnosis {
    struct patient patient;
    struct health health;
    VECTOR(struct finding) findings; /* Largest first. */
    struct object **stored;          /* For each of the profile's objects, or NULL. */
    struct arena arena;
};

void diagnose(struct diagnosis *diagnosis, const struct patient *patient);
void diagnosis_free(struct diagnosis *diagnosis);

/* The finding that accounts for a bracketed frame, or NULL. */
const struct finding *diagnosis_finding_of(const struct diagnosis *diagnosis,
                                           const struct location *location);

/* Lost samples are a share of those that would have been recorded. */
static inline uint64_t finding_whole(const struct diagnosis *diagnosis,
                                     const struct finding *finding)
{
    return add_saturating(diagnosis->health.samples,
                          finding->cause == CAUSE_LOST_SAMPLES ? finding->samples : 0);
}
