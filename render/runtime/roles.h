/* What part each frame plays in a program that runs on CPython, V8 or HotSpot.
 *
 * Roles are told from names and object paths alone, so they work on every kind of input. */
#pragma once

#include "base/profile.h"
#include "base/writer.h"

enum code_role {
    ROLE_NATIVE,  /* No part of a runtime. The frame's kind tells program, library and kernel
                   * apart. */
    ROLE_SCRIPT,  /* A function of the hosted language, or any other generated code. */
    ROLE_RUNTIME, /* The runtime's own work: the collector, the compiler, built-in functions. */
    /* Code of the runtime that only carries a call on, or executes a script's instructions. */
    ROLE_PLUMBING,
    /* An interpreter frame in place of a script function that has no name, as in HotSpot. */
    ROLE_INTERPRETER,
    /* An interpreter frame that follows its function's own frame, if it has one, as in CPython. */
    ROLE_EVALUATOR,
};

/* By location, an enum code_role. The caller frees it. */
uint8_t *find_code_roles(const struct profile *profile);

/* Writes the name of a script function without its compiled tier: "JS:f a.js:1" for "JS:*f a.js:1"
 * and "LazyCompile:~f a.js:1". Other names are written as they are. */
void write_without_tier(struct writer *writer, const char *name);
