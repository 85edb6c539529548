/* Frame records: the saved frame pointer and return address by which frames can be chained. */
#pragma once

#include "analyzer/unwind/rules/source.h"

extern const struct rule_source frame_record_source;

/* The rule that follows a frame record, as a guess. False if the architecture has no such
 * convention. */
bool frame_record_rule(const struct arch *arch, struct unwind_rule *rule);

enum record_state {
    RECORD_UNKNOWN,
    RECORD_ABSENT,  /* The frame pointer is not this frame's. */
    RECORD_PRESENT, /* On some architectures the pointer may not have been set to it yet. */
};

/* What a frame's own rule shows about its record. */
enum record_state frame_record_state(const struct arch *arch, const struct unwind_rule *rule);

/* Whether code holds the usual two instructions that push a record and point at it. */
bool frame_record_is_made(const struct arch *arch, struct bytes code);
