/* From a symbol's name to the name that a person reads. Thread-safe. */
#pragma once

#include "base/writer.h"

/* Appends a C++, Rust, D or Java name in readable form: without its return type, Rust's hash or the
 * suffix of a compiler's clone, and with its own parameter list only if the signature is wanted.
 * Returns false, having written nothing, for any other name. The name need not be terminated. */
bool write_if_mangled(struct writer *out, const char *name, size_t length, bool signature);

/* The same, but any other name is appended as it is. */
static inline void write_demangled(struct writer *out, const char *name, size_t length,
                                   bool signature)
{
    if (!write_if_mangled(out, name, length, signature))
        write_bytes(out, name, length);
}
