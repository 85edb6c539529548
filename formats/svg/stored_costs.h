/* The samples or entries of a stored profile, its context switches and its lost samples. */
#pragma once

#include "formats/svg/stored_reader.h"

/* The tables that they refer to must have been read. */
void stored_read_costs(struct stored_reader *reader);
