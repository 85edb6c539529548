#include "tools/reflame/shared_options.h"

enum {
    MAX_THREADS = 1024
};

static const struct option_spec general_specs[] = {
    {"output", OPTION_TEXT(struct general_options, output), .letter = 'o', .value = "FILE",
     .help = "Write the result to FILE. `-` is standard output."},
    {"jobs", OPTION_UNSIGNED(struct general_options, threads), .letter = 'j', .value = "N",
     .maximum = MAX_THREADS,
     .help = "Work on N threads. The default, or 0, is all usable cores. The result is the same "
             "for every N."},
    {"quiet", OPTION_FLAG(struct general_options, quiet), .letter = 'q',
     .help = "Print nothing but errors on standard error."},
    {"verbose", OPTION_FLAG(struct general_options, verbose), .letter = 'v',
     .help = "Also say which files were tried and used."},
    {"help", OPTION_FLAG(struct general_options, help), .letter = 'h', .help = "Print the help."},
    {"version", OPTION_FLAG(struct general_options, version), .help = "Print the version."},
    {0},
};

const struct option_group general_group = {"General", general_specs,
                                           sizeof(struct general_options)};

static const struct option_spec json_specs[] = {
    {"json", OPTION_FLAG(struct general_options, json),
     .help = "Print JSON. Later versions may add keys, but never remove or rename one."},
    {0},
};

const struct option_group json_group = {"Machine-readable output", json_specs,
                                        .part_of = &general_group};

static const struct option_spec symbol_specs[] = {
    {"sysroot", OPTION_TEXT(struct symbol_options, sysroot), .alias = "symfs", .value = "DIR",
     .help = "The recorded machine's files are under DIR. This machine's files are then used "
             "only if their build id matches."},
    {"symbol-dir", OPTION_TEXT_LIST(struct symbol_options, symbol_dirs), .value = "DIR",
     .help = "Any ELF file under DIR may serve, matched by build id, or by base name where none "
             "was recorded. Repeatable."},
    {"kallsyms", OPTION_TEXT(struct symbol_options, kallsyms), .value = "FILE",
     .help = "Take kernel symbols from this copy of `/proc/kallsyms`."},
    {"vmlinux", OPTION_TEXT(struct symbol_options, vmlinux), .value = "FILE",
     .help = "Take kernel symbols from this kernel image."},
    {0},
};

const struct option_group symbol_group = {"Finding symbols", symbol_specs,
                                          sizeof(struct symbol_options)};

static const char *const weight_names[] = {
    [WEIGHT_PERIOD] = "period",
    [WEIGHT_SAMPLES] = "samples",
    [WEIGHT_OFF_CPU] = "off-cpu",
    [WEIGHT_WALL] = "wall",
    NULL,
};

static const struct option_spec reading_specs[] = {
    {"event", OPTION_TEXT(struct analyzer_options, event), .value = "NAME",
     .help = "Read this event's samples. The default is the first event that has any. `all` "
             "reads every event, with its name as root frame. A pprof sample type and a bpftrace "
             "map are events too."},
    {"weight", OPTION_CHOICE(struct analyzer_options, weight, weight_names), .value = "KIND",
     .help = "What a sample counts for: its `period` (the default), one of `samples`, or "
             "nanoseconds of `off-cpu` or `wall` time, which need context-switch records."},
    {"no-inline", OPTION_FLAG(struct analyzer_options, no_inline),
     .help = "Leave out the frames of inlined functions."},
    {"no-stitch", OPTION_FLAG(struct analyzer_options, no_stitch),
     .help = "Do not complete cut stacks from the thread's other samples."},
    {"lines", OPTION_FLAG(struct analyzer_options, lines), .help = "Add `:file:line` to names."},
    {"signatures", OPTION_FLAG(struct analyzer_options, signatures),
     .help = "Keep overloads apart, by showing the parameters of C++, D and Java functions."},
    {"symbol-versions", OPTION_FLAG(struct analyzer_options, symbol_versions),
     .help = "Show every version suffix, as in `memcpy@@GLIBC_2.14`."},
    {0},
};

const struct option_group reading_group = {"Reading samples", reading_specs,
                                           sizeof(struct analyzer_options)};
