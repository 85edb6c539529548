/* Writes a finding's evidence and fix for the recording at hand. */
#pragma once

#include "analyzer/doctor/findings.h"

/* Sets the finding's evidence and fix, in the diagnosis's arena. */
void advise(struct diagnosis *diagnosis, struct finding *finding);
