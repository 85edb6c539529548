/* Shared libraries that are loaded when they are first needed, so that other runs start faster.
 *
 *     #define FUNCTIONS(F) F(foo_open) F(foo_close)
 *     struct foo { FUNCTIONS(LIBRARY_MEMBER) };
 *     static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
 *     TRY(library_load("libfoo.so.1", names, &foo));
 */
#pragma once

#include "base/error.h"

#define LIBRARY_MEMBER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

/* Fills a struct of function pointers, one for each name. The library stays loaded. */
MUST_USE struct error *library_load(const char *file, const char *const *names, void *functions);
