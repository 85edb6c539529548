/* Advice on files that are missing, wrong or without names. */
#pragma once

#include "analyzer/doctor/advice_text.h"

/* Writes nothing for a finding of another kind. */
void advise_on_files(struct advice *advice);
