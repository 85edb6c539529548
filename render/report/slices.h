/* `report --by time`: the cost of each slice of time, and the functions that it went to. */
#pragma once

#include "render/report/sheet.h"

/* The profile must have kept its samples. Several inputs are laid over each other, each from its
 * own first sample. Fails, before it writes, if the interval would give too many rows. */
MUST_USE struct error *write_time_slices(struct sheet *sheet, const struct table_options *options);
