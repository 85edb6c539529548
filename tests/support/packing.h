/* Compresses a whole file, as zstd, gzip and xz would. */
#pragma once

#include "base/writer.h"
#include "formats/decompress.h"

void write_packed(struct writer *out, enum codec codec, struct bytes plain);
