/* From the names of inputs to one profile: the one way in for every command.
 *
 * Several inputs are read side by side, unless the options keep the objects: only then are those
 * all in the loader's store. */
#pragma once

#include "analyzer/load/loader.h"

/* The profile belongs to the loader. */
MUST_USE struct error *read_inputs(struct loader *loader, const struct profile_request *request,
                                   struct profile **profile);
