/* A diagnosis as text or JSON. */
#pragma once

#include "analyzer/doctor/diagnosis.h"
#include "base/json.h"

/* Without `everything`, small findings get a line for each cause. Prose is wrapped at `columns`. */
void write_diagnosis(struct writer *out, const struct diagnosis *diagnosis, bool everything,
                     unsigned columns);
void write_finding(struct writer *out, const struct diagnosis *diagnosis,
                   const struct finding *finding, unsigned columns);

/* The members of an object that the caller has begun. */
void json_diagnosis(struct json *json, const struct diagnosis *diagnosis);
void json_finding(struct json *json, const struct diagnosis *diagnosis,
                  const struct finding *finding);
