/* A function of an ELF file, under one of its names. */
#pragma once

#include "base/vector.h"
#include "base/writer.h"
#include "formats/names/alias.h"

enum function_source {
    SOURCE_DYNSYM,
    SOURCE_SYMTAB,
    SOURCE_DEBUGDATA, /* The symbol table in .gnu_debugdata. */
    SOURCE_GOPCLNTAB,
    SOURCE_PLT, /* A stub, which has the name of the function that it leads to. */
    SOURCE_COUNT
};

/* Its strings last as long as the table that it came from. */
struct function {
    struct range range;  /* Without the Thumb bit. First, for base/sorted.h. */
    struct alias alias;  /* The name as the file has it, perhaps mangled. */
    const char *version; /* Or NULL. */
    enum function_source source;
    bool is_label; /* The symbol has no type. */
};

typedef VECTOR(struct function) function_list;

/* "dynsym", "symtab", "debugdata", "gopclntab" or "plt". */
const char *function_source_name(enum function_source source);

/* Appends the name as frames show it: demangled, with "@plt" for a stub and "@VERSION" for an old
 * version. With `all_versions`, a default version has its "@@VERSION" too. */
void write_function_name(struct writer *out, const struct function *function, bool all_versions,
                         bool signature);
