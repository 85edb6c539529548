/* One sweep over all of a binary's code, for what no function shows about itself: whether anything
 * calls it, and what jumps into it. It is made only when an answer depends on it. */
#pragma once

#include "analyzer/code/machine_code.h"

struct crossing {
    uint64_t target, source;
};

/* Zeroed is empty. */
struct survey {
    address_set called;
    address_set never_return;          /* Those of them whose calls often end a function. */
    VECTOR(struct crossing) crossings; /* Jumps over a boundary or a call's target, by target. */
};

void survey_make(const struct machine_code *text, const address_set *boundaries,
                 struct survey *survey);
void survey_free(struct survey *survey);

static inline bool survey_is_called(const struct survey *survey, uint64_t address)
{
    return address_set_has(&survey->called, address);
}

bool survey_is_jumped_to(const struct survey *survey, uint64_t address);

/* The stretch around an address that holds no boundary and no other call's target. */
struct range survey_piece(const struct survey *survey, const address_set *boundaries,
                          uint64_t address);
