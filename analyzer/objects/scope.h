/* Which mappings, of one recording or of several, show the same object. */
#pragma once

#include "analyzer/objects/origin.h"

/* Mappings show the same object if this, the kind, the path and the build id are the same. A member
 * that does not matter for a kind of object is 0. */
struct object_scope {
    uint64_t owner; /* The origin's number, or 0 if several may share the object. */
    uint64_t device, inode, generation;
    uint64_t start, length, offset; /* Of the kernel's mappings. */
    uint64_t packed_files;          /* The fingerprint of an archive's files for the object. */
    uint64_t is_32_bit_vdso;
};

/* `object` needs only its kind, path and build id. */
struct object_scope object_scope_of(const struct origin *origin, const struct object *object,
                                    const struct recorded_mapping *mapping);
