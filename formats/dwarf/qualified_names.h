/* Spells the name of a function that DWARF describes, as nearly as may be like its symbol's.
 *
 * A mangled linkage name is demangled. GCC gives none to what has internal linkage, such as
 * lambdas, so those names are put together from the namespaces and types around the declaration. */
#pragma once

#include "base/writer.h"
#include "formats/dwarf/declarations.h"

/* `out` is an empty writer to memory. It stays empty for a function without a name. False if the
 * entries are damaged. */
bool dwarf_write_function_name(struct writer *out, const struct dwarf_handle *handle,
                               struct dwarf_parents *parents, Dwarf_Die *function, bool signature);
