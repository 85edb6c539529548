/* Finds function bounds near an address by the byte patterns of padding and prologues.
 *
 * It stands in for the cross-references where those cost too much: Chromium has 230 MB of code with
 * neither symbols nor CFI, of which a recording touches a few percent. It misses the entries that
 * have no padding and no prologue, so a stretch between two likely entries may hold several
 * functions. Any thread may ask. */
#pragma once

#include "analyzer/code/machine_code.h"
#include "analyzer/code/memo.h"

/* A memo for entry_scan_around(): what it found in each piece of code that it has read. */
struct memo entry_scan_memo(void);

/* Whether a function is likely to start at the address. Always false on a machine whose table has
 * no `is_likely_entry`. */
bool entry_scan_at(const struct machine_code *text, uint64_t address);

/* Narrows a range to the stretch around the address from one likely entry to the next. Where those
 * are too far apart, as among leaf functions in assembly, the stretch ends after some return. Fails
 * if there is no return nearby either, as in code that does not use the machine's stack. */
bool entry_scan_around(const struct machine_code *text, struct memo *chunks, uint64_t address,
                       struct range *range);
