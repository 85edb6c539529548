/* Compresses output as it is made. */
#pragma once

#include <zlib.h>

#include "base/writer.h"

struct gzip_writer {
    struct writer plain; /* Write here. */
    struct writer *output;
    z_stream stream;
};

/* The struct must not move until gzip_end(). */
void gzip_begin(struct gzip_writer *gzip, struct writer *output);
/* Call it now and then, so that little is held. */
void gzip_drain(struct gzip_writer *gzip);
void gzip_end(struct gzip_writer *gzip);
