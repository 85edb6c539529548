/* Ends of a run that no error can travel up from: signals, and running out of memory. They leave
 * no temporary file and no progress bar behind. A signal handler takes no context, so this module
 * alone has state of its own. */
#pragma once

#include "base/common.h"

#define ERASE_LINE "\r\033[K"

/* Installs the handlers. A closed pipe and a file size limit become errors of write(). */
void fatal_install(void);

/* As mkostemp. The file is removed by a fatal end until fatal_forget_temporary(), and the name
 * must last until then. One at a time. */
int fatal_create_temporary(char *name_template);
void fatal_forget_temporary(void);

/* Whether a fatal end must first erase the line on standard error. */
void fatal_erases_line(bool erases);

/* Writes to standard error. Safe in a signal handler. */
void fatal_write(const char *text);
