/* The stored profile's locations and objects, and the frames that only the viewer shows. */
#pragma once

#include "render/svg/store_state.h"

/* Returns the location's row plus one, or 0 if it is stored now. */
uint32_t store_refer_to_location(struct store *store, uint32_t id);
/* For the viewer's Runtime switch. The column covers the locations that nodes refer to. */
void store_runtime_frames(struct store *store);
/* The viewer puts the stacks under these. They follow the locations that nodes refer to. */
void store_root_frames(struct store *store);
