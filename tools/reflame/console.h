/* Standard error: messages, made safe for a terminal, and the progress bar. */
#pragma once

#include "base/error.h"
#include "base/reporter.h"

/* Quiet wins over verbose, and leaves only errors. */
struct console *console_create(bool quiet, bool verbose);
void console_destroy(struct console *console);
DEFINE_CLEANUP(struct console *, console_destroy)

const struct reporter *console_reporter(const struct console *console);
/* Takes the progress bar away, before a result is printed. Accepts NULL. */
void console_clear_progress(struct console *console);

void print_error(const struct error *error);

/* The width of a terminal; 0 if the descriptor is none. */
unsigned terminal_columns(int fd);
/* Whether the descriptor is a terminal on which colour is wanted. */
bool terminal_has_colour(int fd);
