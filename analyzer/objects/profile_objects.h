/* From the objects of a profile back to those of the store that it was read from. */
#pragma once

#include "analyzer/objects/store.h"
#include "base/profile.h"

/* An array by profile object, to be freed. An entry is NULL if the store has no such object. Of
 * several with one path and build id, it is the first whose files were looked for, if any were. */
struct object **profile_objects_in_store(const struct profile *profile,
                                         const struct object_store *store);
