/* The counted stacks that tracers print, a frame to a line and innermost first:
 *
 *     bpftrace              bcc                         DTrace
 *
 *     @name[                    vfs_read                    libc.so`read+0x15
 *         vfs_read+161          read                        srv`main+0x2a
 *     ,                         -         srv (588)          12
 *         read+18                   12
 *     , srv]: 12
 *
 * Offsets are dropped, so that the samples in one function merge. */
#pragma once

#include "formats/text/lines.h"
#include "formats/text/options.h"

enum listing_kind {
    LISTING_NONE,
    LISTING_MAPS,   /* bpftrace */
    LISTING_BLOCKS, /* bcc and DTrace */
};

struct listing_format {
    enum listing_kind kind;
    char first_map[64]; /* The first that has a stack in its keys: the default. */
};

/* Reads ahead in lines that are at their start. */
struct listing_format find_listing_format(struct lines *lines);

MUST_USE struct error *read_listing(struct lines *lines, const struct listing_format *format,
                                    const struct text_options *options, struct profile *profile);
