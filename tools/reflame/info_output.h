/* The two forms of `reflame info`. */
#pragma once

#include "analyzer/contents.h"
#include "base/writer.h"

struct info {
    const struct input *input;
    const struct contents *contents;
    bool all_processes; /* Otherwise the text has only those with the most samples. */
};

void write_info_text(struct writer *out, const struct info *info);
void write_info_json(struct writer *out, const struct info *info);
