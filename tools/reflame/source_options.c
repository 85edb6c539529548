#include "tools/reflame/source_options.h"

static const struct option_spec specs[] = {
    {"source-dir", OPTION_TEXT_LIST(struct source_options, dirs), .value = "DIR",
     .help = "Look for source files under DIR: for `/build/lib/a.c`, at `build/lib/a.c`, "
             "`lib/a.c` and `a.c`. Repeatable."},
    {"source-map", OPTION_TEXT_LIST(struct source_options, maps), .value = "OLD=NEW",
     .help = "Source files that were compiled under the folder OLD are now under NEW. Repeatable."},
    {0},
};

const struct option_group source_group = {
    .title = "Finding source",
    .specs = specs,
    .size = sizeof(struct source_options),
};
