/* The names of the functions in .BTF, the type information that BPF programs attach by. */
#pragma once

#include "base/error.h"

struct btf {
    struct bytes types, strings;
    bool big_endian;
};

/* The byte order is told from the bytes. */
MUST_USE struct error *btf_open(struct bytes bytes, struct btf *btf);

/* A module's BTF continues the kernel's, and cannot be read without the kernel's strings. */
static inline bool btf_needs_base(const struct btf *btf)
{
    return !btf->strings.size || btf->strings.data[0];
}

/* `base` is NULL unless it is needed. */
MUST_USE struct error *btf_each_function(const struct btf *btf, const struct btf *base,
                                         void (*found)(void *context, const char *name),
                                         void *context);
