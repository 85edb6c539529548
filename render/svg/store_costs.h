/* The stored profile's samples or entries, context switches and lost samples. They are listed
 * thread by thread, where one row's time and weight predict the next one's. */
#pragma once

#include "render/svg/store_state.h"

/* Also stores the stacks, nodes and locations that the records refer to. */
void store_records(struct store *store);
void store_switches(struct store *store);
void store_losses(struct store *store);
