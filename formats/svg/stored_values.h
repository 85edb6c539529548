/* How a stored profile encodes flags, times and ids. */
#pragma once

#include "base/profile.h"
#include "formats/svg/columns.h"

enum {
    STORED_FLAGS = STACK_COMPLETE | STACK_STITCHED | STACK_SKID
};
_Static_assert(STACK_COMPLETE == 1 && STACK_STITCHED == 2 && STACK_SKID == 4, "they are released");

_Static_assert(SWITCH_IN == 0 && SWITCH_OUT == 1 && SWITCH_PREEMPTED == 2 && SWITCH_EXIT == 3,
               "they are released");

/* A time as it is stored: signed, from the input's first sample. Exact times are in nanoseconds.
 *
 * A coarse time keeps two things: the whole microseconds since the first sample, which --time
 * takes, and the whole microseconds of the recording's clock, which `script` prints. It is twice
 * the former, plus one if the latter has ticked since. */
uint64_t stored_time_encode(uint64_t time, const struct profile_input *input, bool is_coarse);
uint64_t stored_time_decode(uint64_t number, const struct profile_input *input, bool is_coarse);

/* A pid, tid or cpu, so that 0 means "not recorded". */
static inline uint64_t stored_id_encode(int32_t id)
{
    return id == NOT_RECORDED ? 0 : zigzag_encode((int64_t)id) + 1;
}

static inline int32_t stored_id_decode(uint64_t number)
{
    return number ? (int32_t)zigzag_decode(number - 1) : NOT_RECORDED;
}
