/* Objects that have no file to look for: the recording itself gives their only name. */
#pragma once

#include "analyzer/objects/object_base.h"

extern const struct object_ops special_object_ops;       /* OBJECT_SPECIAL */
extern const struct object_ops kernel_symbol_object_ops; /* OBJECT_KERNEL_SYMBOL */
