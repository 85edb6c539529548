/* Shortens names that another tool has demangled, as in the text of `perf script`. */
#pragma once

#include "base/common.h"

/* How much of a name is left when the function's own parameter list goes, with the qualifiers and
 * clone suffixes after it: "f(int)::{lambda()#1}::operator()(int) const [clone .cold]" ends after
 * "operator()". Every other parenthesis stays: "(anonymous namespace)::f", "std::function<void
 * (int)>::swap", "net/http.(*Server).Serve". The text need not be terminated. */
size_t length_without_parameters(const char *name, size_t length);
/* The same when only suffixes such as " [clone .cold]" go. */
size_t length_without_clone_suffixes(const char *name, size_t length);
