/* Advice on stacks that are cut or have gaps. */
#pragma once

#include "analyzer/doctor/advice_text.h"

/* Writes nothing for a finding of another kind. */
void advise_on_stacks(struct advice *advice);
