/* Finds functions by name, as the file has it or as frames show it.
 *
 *     work        the default version, or a function without versions
 *     work@V1     that version, be it the default or not; work@@V2 only if it is
 *     work@plt    the stub
 *     work@*      every version, and the stub
 *     wo*         every version of every name that matches the glob
 *
 * A name that a function has is taken literally, so "operator[]" needs no escapes. */
#pragma once

#include "analyzer/symbols/function_table.h"

/* Appends each name that matches, once, in order of address. */
void find_functions_named(const struct function_table *table, const char *query,
                          function_list *found);
