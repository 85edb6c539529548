/* Which language or runtime an object belongs to, so that advice is in that one's terms. */
#pragma once

#include "analyzer/objects/object.h"

enum language {
    LANGUAGE_C, /* Also C++, assembly, and whatever is not recognized. */
    LANGUAGE_GO,
    LANGUAGE_RUST,
    LANGUAGE_OCAML,
    LANGUAGE_HASKELL,
    LANGUAGE_NODE,
    LANGUAGE_JAVA,
    LANGUAGE_PYTHON,
    LANGUAGE_ERLANG,
    LANGUAGE_DOTNET,
    LANGUAGE_LUAJIT,
    LANGUAGE_PHP,
    LANGUAGE_RUBY,
};

struct toolchain {
    enum language language;
    unsigned version; /* 312 for Python 3.12 and 17 for Java 17, if the path tells; otherwise 0. */
};

/* By the path alone, which tells the runtimes that generate code. */
struct toolchain toolchain_of_path(const char *path);
/* Also by the file, which tells the compiled languages. Accepts NULL. */
struct toolchain toolchain_of(struct object *object);
