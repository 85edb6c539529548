/* `report --by input`: each input's cost beside the median, to find the odd rank or host. */
#pragma once

#include "render/report/sheet.h"

/* Costs by event and input. Zeroed is empty. */
struct input_costs {
    struct map places; /* From event << 32 | input to an index in `costs`, plus one. */
    VECTOR(struct cost) costs;
};

/* Adds the profile's entries. It suits view_options.before_frame_filter. */
void input_costs_add(void *costs, const struct profile *profile);
void input_costs_free(struct input_costs *costs);

/* `totals` are from before the frame filters. With `shows_shares`, a row also has the share of its
 * total that they kept, and the rows furthest from the median share come first. Otherwise the
 * largest totals do. */
void write_input_tables(struct sheet *sheet, const struct input_costs *totals, bool shows_shares,
                        size_t limit);
