/* Where source files are. A command that shows or stores source names this group. */
#pragma once

#include "tools/reflame/options.h"

struct source_options {
    text_list dirs, maps;
};

extern const struct option_group source_group;
