/* Sums the causes in a profile's frames into findings. */
#pragma once

#include "analyzer/doctor/findings.h"

void diagnose(struct diagnosis *diagnosis, const struct doctor_input *input);
void diagnosis_free(struct diagnosis *diagnosis);

/* The finding that accounts for a bracketed frame, or NULL. */
const struct finding *diagnosis_finding_of(const struct diagnosis *diagnosis,
                                           const struct location *location);
