/* The words of a finding, worked out for the recording at hand. */
#pragma once

#include "analyzer/doctor/diagnosis.h"

/* Sets the finding's evidence and fix, in the diagnosis's arena. */
void advise(struct diagnosis *diagnosis, struct finding *finding);
