/* The option groups that many commands have. */
#pragma once

#include "analyzer/options.h"
#include "tools/reflame/options.h"

struct general_options {
    const char *output;
    unsigned threads; /* 0: all usable cores. */
    bool quiet, verbose;
    bool json;
    bool help, version;
};

/* -o, -j, -q, -v, --help and --version. Every command has it without naming it. */
extern const struct option_group general_group;
/* --json, for a command that prints a table. It fills struct general_options. */
extern const struct option_group json_group;

struct symbol_options {
    const char *sysroot;
    text_list symbol_dirs;
    const char *kallsyms, *vmlinux;
};

/* Where files are found. Every command that reads a recording names it. */
extern const struct option_group symbol_group;

/* --event, --weight, --no-inline, --no-stitch, --lines and --symbol-versions. It fills struct
 * analyzer_options, which a command may change before it loads. */
extern const struct option_group reading_group;
