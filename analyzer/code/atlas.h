/* Divides a binary into regions, and makes each one's outline when it is first asked for. Any
 * thread may ask. */
#pragma once

#include "analyzer/code/memo.h"
#include "analyzer/code/outline.h"
#include "analyzer/code/survey.h"

struct atlas {
    const struct machine_code *text;
    struct once boundaries_read, surveyed;
    address_set boundaries;
    uint64_t code_size;
    struct survey survey;
    struct memo outlines;
    struct memo far_targets; /* For parents.c: the addresses outside a region that it jumps to. */
};

void atlas_init(struct atlas *atlas, const struct machine_code *text);
void atlas_free(struct atlas *atlas);

/* Fails if the address is not in the binary's code. */
bool atlas_region_at(struct atlas *atlas, uint64_t address, struct region *region);
/* NULL if the address is not in the binary's code. */
const struct outline *atlas_outline_at(struct atlas *atlas, uint64_t address);
/* NULL if it would cost too much for a region of this size. */
const struct survey *atlas_survey_for(struct atlas *atlas, struct range range);
