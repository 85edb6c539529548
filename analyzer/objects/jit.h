/* The object for a process's generated code, named from its perf-PID.map and its jitdump files. It
 * also implements generated.h. */
#pragma once

#include "analyzer/objects/object_base.h"

extern const struct object_ops jit_object_ops;

/* Tells the object that its process mapped a jitdump file. For the thread that reads records. */
void jit_announce_dump(struct object_base *base, const struct recorded_mapping *mapping);
