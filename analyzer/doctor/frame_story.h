/* One frame's story: `reflame doctor --explain`. */
#pragma once

#include "analyzer/doctor/diagnosis.h"
#include "base/json.h"

/* The frames of one name in one object. */
struct story {
    const struct location *location; /* The first of them. */
    uint64_t samples, self_samples;
    uint64_t by_method[METHOD_COUNT]; /* Counted in frames. */
    uint64_t callers_missing;         /* Samples with a gap next to it. */
    VECTOR(const struct finding *) findings;
    size_t last_entry;
};

/* Zeroed is empty. */
struct stories {
    VECTOR(struct story) stories; /* Largest first. */
};

/* A number in hexadecimal, with "0x" or else of eight digits or more; 0 for other text. */
uint64_t story_address(const char *subject);

/* The subject is a frame's name, or an address: as the program saw it, as `script` prints it, or in
 * the ELF file. Fails if no sample has such a frame. */
MUST_USE struct error *stories_find(struct stories *stories, const struct diagnosis *diagnosis,
                                    const char *subject);
void stories_free(struct stories *stories);

void write_stories(struct writer *out, const struct diagnosis *diagnosis,
                   const struct stories *stories, unsigned columns);
void json_stories(struct json *json, const struct diagnosis *diagnosis,
                  const struct stories *stories);
