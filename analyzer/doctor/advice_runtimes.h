/* What each language and runtime needs: for names, for stacks, and to keep frame pointers. */
#pragma once

#include "analyzer/doctor/advice_text.h"
#include "analyzer/doctor/language.h"

/* That of the finding's object; for generated code, that of the process which ran it. */
struct toolchain finding_toolchain(const struct advice *advice);

/* Adds a comment on how to build code with frame pointers, between `lead` and `end`. False, and
 * nothing is added, if the language has no such switch. */
bool fix_by_building(struct advice *advice, enum language language, const char *lead,
                     const char *end);

/* For generated code that has no names, and for generated code whose callers are missing. */
void fix_jit_names(struct advice *advice);
void fix_jit_stacks(struct advice *advice);

/* What a recording lacks although no frame shows it, as one line; or NULL. */
const char *runtime_note(const struct diagnosis *diagnosis);
