#include "tools/reflame/rerun.h"

#include "base/shell.h"
#include "tools/reflame/shared_options.h"

static void write_option(struct writer *out, const char *option, const char *value)
{
    if (!value)
        return;
    write_format(out, " %s ", option);
    write_pasteable(out, value);
}

static void write_input(struct writer *out, const char *operand)
{
    if (!operand || is_standard_stream(operand)) {
        write_text(out, " INPUT");
    } else if (strcmp(operand, DEFAULT_INPUT) != 0) {
        write_text(out, *operand == '-' ? " ./" : " ");
        write_pasteable(out, operand);
    }
}

void write_doctor_arguments(struct writer *out, struct run *run, const char *operand)
{
    write_input(out, operand);
    const struct symbol_options *symbols = run_options(run, &symbol_group);
    write_option(out, "--sysroot", symbols->sysroot);
    VECTOR_EACH (folder, &symbols->symbol_dirs)
        write_option(out, "--symbol-dir", *folder);
    write_option(out, "--kallsyms", symbols->kallsyms);
    write_option(out, "--vmlinux", symbols->vmlinux);

    const struct analyzer_options *reading = run_options(run, &reading_group);
    write_option(out, "--event", reading->event);
    if (reading->weight == WEIGHT_OFF_CPU || reading->weight == WEIGHT_WALL)
        write_option(out, "--weight", reading->weight == WEIGHT_WALL ? "wall" : "off-cpu");
    if (reading->no_stitch)
        write_text(out, " --no-stitch");
}
