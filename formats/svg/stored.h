/* Reads the profile in reflame's own SVG or page, which render/svg/store.h writes. */
#pragma once

#include "formats/svg/columns.h"
#include "formats/text/text.h"

/* As svg_read, from what columns_unpack gave. */
MUST_USE struct error *stored_read(struct bytes unpacked, const char *input_name,
                                   const struct text_options *options, struct profile *profile,
                                   struct writer *naming);
/* The same from the text that column_writer_finish wrote. */
MUST_USE struct error *stored_read_packed(struct bytes base64, const char *input_name,
                                          const struct text_options *options,
                                          struct profile *profile, struct writer *naming);
/* Fails unless this reflame reads the format version. */
MUST_USE struct error *stored_check_version(const char *version);
