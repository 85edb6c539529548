/* Tells what an input is from its first bytes. */
#pragma once

#include "base/common.h"

enum input_kind {
    INPUT_RECORDING,
    INPUT_TAR,
    INPUT_MARKUP, /* XML or HTML. */
    INPUT_TEXT,
    INPUT_PPROF,
    INPUT_FOREIGN,
};

struct identity {
    enum input_kind kind;
    const char *description; /* Such as "an ELF file". */
    const char *advice;      /* What to do with a foreign input, or NULL. */
};

struct identity identify_input(struct bytes head);
