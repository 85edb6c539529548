/* The wire format of Protocol Buffers, as far as pprof's messages need it. */
#pragma once

#include "base/writer.h"

/* Writes nothing for 0, which is what a reader assumes. */
void proto_number(struct writer *message, unsigned field, uint64_t value);
/* Moves all that a writer to memory holds into a field: a string, a packed list or a message. */
void proto_embed(struct writer *message, unsigned field, struct writer *content);
