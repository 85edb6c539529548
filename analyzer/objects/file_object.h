/* Objects that are an ELF file in a process: a program, a library or the vDSO. */
#pragma once

#include "analyzer/objects/object_base.h"

extern const struct object_ops file_object_ops;

/* Makes the file at a path the binary of a new object, in place of searching for one. */
MUST_USE struct error *file_object_open_named(struct object_base *base, const char *path);

/* Without a build id, only a search can tell whether two recordings mapped the same binary. This
 * says whether an object of any kind is a file without one, whose binary has been found. */
bool file_object_is_shareable(struct object_base *base);
/* Whether such an object can stand for a later recording's new one. It looks for the new object's
 * binary, and compares the two. */
bool file_object_can_share(struct object_base *earlier, struct object_base *later);
