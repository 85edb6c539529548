/* The names under which frames are shown. They may hold any bytes. */
#pragma once

#include "base/path.h"
#include "base/profile.h"
#include "base/writer.h"

/* Zeroed gives plain names. */
struct naming {
    bool label_events, label_inputs;      /* Root frames, in this order, above the thread's. */
    bool pid, tid;                        /* "name-PID", "name-PID/TID" */
    bool tag_kernel, tag_jit, tag_inline; /* "_[k]", "_[j]", "_[i]" */
    bool addresses;                       /* "[libc.so.6 <2a1f0>]" for a frame with no name. */
    bool lines;                           /* "name:file.c:12" */
};

enum root_frame {
    ROOT_EVENT,
    ROOT_INPUT,
    ROOT_THREAD,
    ROOT_FRAME_COUNT
};

void write_frame_name(struct writer *writer, const struct naming *naming,
                      const struct profile *profile, const struct location *location);

/* If not, write_frame_name() gives the location's own name. */
bool naming_may_change(const struct naming *naming, const struct location *location);

/* Writes nothing if the entry has no such root frame. */
void write_root_name(struct writer *writer, const struct naming *naming,
                     const struct profile *profile, const struct profile_entry *entry,
                     enum root_frame root);

static inline bool location_is_code(const struct location *location)
{
    return location->kind != FRAME_GAP && location->kind != FRAME_LABEL;
}

/* "" for a frame that is no code, or in no object. */
string_id location_object_path(const struct profile *profile, const struct location *location);

/* Whether it is code for which no function's name is known. */
bool location_is_unnamed(const struct profile *profile, const struct location *location);

/* What perf adds to the address of a caller: it shows the entries of a recorded chain as they are,
 * and the return addresses that it unwinds less one. Unverified frames are mostly from chains. */
static inline unsigned location_return_step(const struct location *location)
{
    return location->method == METHOD_CHAIN || location->method == METHOD_UNVERIFIED;
}

/* The address as perf shows it: in a file, the offset. */
uint64_t location_shown_address(const struct profile *profile, const struct location *location);
