/* One sample's walk, step by step: `reflame doctor --sample`. */
#pragma once

#include "analyzer/doctor/diagnosis.h"
#include "base/json.h"

/* Of the observations's wanted sample, which must have been seen. */
void write_walk(struct writer *out, const struct diagnosis *diagnosis);
void json_walk(struct json *json, const struct diagnosis *diagnosis);
