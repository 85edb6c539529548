/* From a symbol's name to the name that a person reads. Thread-safe. */
#pragma once

#include "base/writer.h"

/* Appends a C++, Rust or D name in readable form: without its return type, its own parameter list,
 * Rust's hash or the suffix of a compiler's clone. Returns false, having written nothing, for any
 * other name. The name need not be terminated. */
bool write_if_mangled(struct writer *out, const char *name, size_t length);

/* The same, but any other name is appended as it is. */
static inline void write_demangled(struct writer *out, const char *name, size_t length)
{
    if (!write_if_mangled(out, name, length))
        write_bytes(out, name, length);
}
