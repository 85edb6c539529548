/* The suffixes that compilers and linkers give to their copies and parts of a function. */
#pragma once

#include "base/writer.h"

/* Writes the name without them: "parse" for "parse.constprop.0.cold", "parse.llvm.8151372" and
 * "parse [clone .isra.0]". A line or a tag after the suffix stays. Returns false if the suffix had
 * no number, and so may be a word of the name: "main.cold" is also a function in Go. */
bool write_without_clone_suffix(struct writer *writer, const char *name);
