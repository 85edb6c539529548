/* Where a command's result goes.
 *
 * A file is written beside its target and renamed when the command has succeeded, so a failed or
 * interrupted run leaves the old file whole. A device or a pipe is written directly. A recording,
 * and any file that the run read, is never replaced. */
#pragma once

#include "base/writer.h"
#include "tools/reflame/command.h"

struct output_request {
    /* The file to write without -o, unless the run is a filter. NULL: standard output. */
    const char *default_name;
    bool binary;     /* Refuses a terminal. */
    bool is_private; /* A new file is for its owner alone. */
};

/* Opens the run's one output. Call it before loading, so that a bad -o costs no wait. The command
 * only writes: flushing, checking and renaming follow when it returns. */
MUST_USE struct error *output_open(struct run *run, struct output_request request,
                                   struct writer **writer);

/* The width of the open output if it is a terminal, else 0. */
unsigned output_columns(const struct run *run);
/* Whether the open output is a terminal on which colour is wanted. */
bool output_has_colour(const struct run *run);

/* Ends the output, if one is open: kept if the command gave no error, else discarded. Returns
 * that error, or the output's own. */
MUST_USE struct error *output_close(struct run *run, struct error *error);
