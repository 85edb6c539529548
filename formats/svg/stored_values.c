#include "formats/svg/stored_values.h"

enum {
    MICROSECOND = 1000
};

/* How long after the first sample the recording's clock reaches a whole microsecond. */
static unsigned time_to_tick(const struct profile_input *input)
{
    return (MICROSECOND - input->first_time % MICROSECOND) % MICROSECOND;
}

uint64_t stored_time_encode(uint64_t time, const struct profile_input *input, bool is_coarse)
{
    int64_t offset = (int64_t)(time - input->first_time);
    if (!is_coarse)
        return offset;
    int64_t microseconds = offset / MICROSECOND - (offset % MICROSECOND < 0);
    uint64_t rest = (uint64_t)offset - (uint64_t)microseconds * MICROSECOND;
    return 2 * microseconds + (time_to_tick(input) && rest >= time_to_tick(input));
}

uint64_t stored_time_decode(uint64_t number, const struct profile_input *input, bool is_coarse)
{
    if (!is_coarse)
        return input->first_time + number;
    return input->first_time + (number & ~1ULL) * (MICROSECOND / 2) +
           (number & 1) * time_to_tick(input);
}
