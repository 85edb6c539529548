/* The functions of a process's generated code, for objects of kind OBJECT_JIT. Any thread may ask.
 *
 * A process announces its jitdump files while samples are already being unwound, and reuses
 * addresses. So object_address_at() turns a runtime address into a *pinned* one, which names one
 * entry of one file, if a jitdump that was announced before the sample covers it. Other addresses
 * stay as they are, and are looked up in perf-PID.map alone. What is found for an address therefore
 * never depends on how far the recording has been read. */
#pragma once

#include "analyzer/objects/identity.h"

struct generated_function {
    struct range range;     /* In object addresses. */
    uint64_t runtime_start; /* Where the process had its first byte. */
    struct bytes name;      /* As the compiler wrote it. */
    /* From a jitdump, or empty. See struct jit_details. */
    struct bytes instructions, eh_frame;
    uint32_t elf_machine;
    bool big_endian;
};

/* The function around an object address. Its bytes last as long as the object. */
bool generated_function_at(struct object *object, uint64_t address,
                           struct generated_function *function);

/* The same for a location's address, once the recording has been read. It searches all files. */
bool generated_function_of_location(struct object *object, uint64_t address,
                                    struct generated_function *function);

/* Every entry of perf-PID.map that ever covered a runtime address, latest first, with pinned
 * addresses. Returns their number, or `room` + 1 if there are more than fit. */
size_t generated_map_entries_at(struct object *object, uint64_t runtime_address,
                                struct generated_function *entries, size_t room);

/* What a location shows for an object address, once the recording has been read: the runtime
 * address, unless other code was put there later. Objects of other kinds are accepted. */
uint64_t generated_location_address(struct object *object, uint64_t address);
