/* Objects that are an ELF file in a process: a program, a library or the vDSO. */
#pragma once

#include "analyzer/objects/object_base.h"

extern const struct object_ops file_object_ops;

/* Makes the file at a path the binary of a new object, in place of searching for one. */
MUST_USE struct error *file_object_open_named(struct object_base *base, const char *path);
