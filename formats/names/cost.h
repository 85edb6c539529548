/* Tells the names on which libiberty would work for years, or fill the memory, before it gives any
 * text at which it could be stopped. No compiler writes them, but a stranger's file may hold them.
 * The names are terminated, and at most MAX_MANGLED_LENGTH bytes long. */
#pragma once

#include "base/common.h"

enum {
    /* The C++ demangler's stack grows with the name, by up to a megabyte at this length. Its own
     * limit, 1024 bytes, is one that real templates pass. */
    MAX_MANGLED_LENGTH = 8192,
    /* Back references let a short name stand for exponentially much text. */
    MAX_DEMANGLED_LENGTH = 1 << 18,
};

bool cpp_name_is_costly(const char *name, int options);
bool d_name_is_costly(const char *name);

/* Rust's demangler counts up to the number of lifetimes that "FG" or "DG" binds. This changes each
 * such pair that a large number follows, and returns whether there was one. The result is still
 * valid if they were only letters of identifiers. */
bool rust_name_spoil_large_binders(char *name);
