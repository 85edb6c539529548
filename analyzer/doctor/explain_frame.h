/* Explains one frame: `reflame doctor --explain`. */
#pragma once

#include "analyzer/doctor/diagnosis.h"
#include "base/json.h"

/* The frames of one name in one object. */
struct frame_explanation {
    const struct location *location; /* The first of them. */
    uint64_t samples, self_samples;
    uint64_t by_method[METHOD_COUNT]; /* Counted in frames. */
    uint64_t callers_missing;         /* Samples with a gap next to it. */
    VECTOR(const struct finding *) findings;
    size_t last_entry; /* The last profile entry that was counted, plus one. */
};

/* Zeroed is empty. */
struct frame_explanations {
    VECTOR(struct frame_explanation) frames; /* Largest first. */
};

/* A number in hexadecimal, with "0x" or else of eight digits or more; 0 for other text. */
uint64_t parse_frame_address(const char *subject);

/* The subject is a frame's name, or an address: as the program saw it, as `script` prints it, or in
 * the ELF file. Fails if no sample has such a frame. */
MUST_USE struct error *explanations_find(struct frame_explanations *explanations,
                                         const struct diagnosis *diagnosis, const char *subject);
void explanations_free(struct frame_explanations *explanations);

void write_explanations(struct writer *out, const struct diagnosis *diagnosis,
                        const struct frame_explanations *explanations, unsigned columns);
void json_explanations(struct json *json, const struct diagnosis *diagnosis,
                       const struct frame_explanations *explanations);
