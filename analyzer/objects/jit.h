/* The names of a process's generated code, from its perf-PID.map and its jitdump file. */
#pragma once

#include "analyzer/objects/state.h"

/* These two belong to the thread that reads records. */
void jit_prepare(struct object_state *state, struct arena *arena);
void jit_announce_dump(struct object_state *state, const struct recorded_mapping *mapping);

uint64_t jit_address_at(struct object_state *state, uint64_t address, uint64_t time);
bool jit_function_at(struct object_state *state, uint64_t address, struct range *range);
void jit_name_addresses(struct object_state *state, const struct naming_request *request);
enum cause jit_cause(struct object_state *state);
