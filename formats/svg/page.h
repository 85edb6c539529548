/* The page that `reflame html` writes, as input. */
#pragma once

#include "base/writer.h"
#include "formats/text/text.h"

/* The start of the element that holds the profile. The version and `">` follow, then base64. */
#define PAGE_PROFILE_TAG "<script id=\"profile\" type=\"application/x-reflame\" data-version=\""

/* Whether a document that starts with these bytes is HTML. */
bool is_html(struct bytes head);

/* As svg_read. */
MUST_USE struct error *page_read(struct input *input, const struct text_options *options,
                                 struct profile *profile, struct writer *naming);
