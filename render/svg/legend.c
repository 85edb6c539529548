#include "render/svg/legend.h"

#define INLINED_RAMPS                                                  \
    (RAMP_BIT(RAMP_PROGRAM_INLINED) | RAMP_BIT(RAMP_LIBRARY_INLINED) | \
     RAMP_BIT(RAMP_KERNEL_INLINED) | RAMP_BIT(RAMP_JIT_INLINED) | RAMP_BIT(RAMP_RUNTIME_INLINED))

static const struct meaning {
    enum colour_scheme scheme;
    enum ramp ramp;
    const char *label, *style;
    ramp_set more_ramps;
} meanings[] = {
    {SCHEME_KIND, RAMP_PROGRAM, "program", "", RAMP_BIT(RAMP_PROGRAM_INLINED)},
    {SCHEME_KIND, RAMP_LIBRARY, "library", "", RAMP_BIT(RAMP_LIBRARY_INLINED)},
    {SCHEME_KIND, RAMP_KERNEL, "kernel", "", RAMP_BIT(RAMP_KERNEL_INLINED)},
    {SCHEME_KIND, RAMP_JIT, "script or JIT", "", RAMP_BIT(RAMP_JIT_INLINED)},
    {SCHEME_KIND, RAMP_RUNTIME, "runtime", "", RAMP_BIT(RAMP_RUNTIME_INLINED)},
    {SCHEME_KIND, RAMP_PROGRAM_INLINED, "inlined", "inlined", INLINED_RAMPS},
    {SCHEME_KIND, RAMP_UNNAMED, "unnamed", ""},
    {SCHEME_KIND, RAMP_MISSING, "missing", ""},
    {SCHEME_CHAIN, RAMP_BLUE, "blocked", ""},
    {SCHEME_CHAIN, RAMP_AQUA, "waker", ""},
    {SCHEME_JAVA, RAMP_GREEN, "Java", ""},
    {SCHEME_JAVA, RAMP_AQUA, "inlined", "inlined"},
    {SCHEME_JAVA, RAMP_YELLOW, "C++", ""},
    {SCHEME_JAVA, RAMP_ORANGE, "kernel", ""},
    {SCHEME_JAVA, RAMP_RED, "system", ""},
    {SCHEME_JS, RAMP_GREEN, "JavaScript", ""},
    {SCHEME_JS, RAMP_AQUA, "built-in", ""},
    {SCHEME_JS, RAMP_YELLOW, "C++", ""},
    {SCHEME_JS, RAMP_ORANGE, "kernel", ""},
    {SCHEME_JS, RAMP_RED, "system", ""},
    {SCHEME_PERL, RAMP_GREEN, "Perl", ""},
    {SCHEME_PERL, RAMP_YELLOW, "C++", ""},
    {SCHEME_PERL, RAMP_ORANGE, "kernel", ""},
    {SCHEME_PERL, RAMP_RED, "system", ""},
};

struct legend make_change_legend(const struct graph *graph)
{
    bool negate = graph->options.negate;
    const struct comparison *comparison = graph->comparison;
    bool knows_noise = !comparison || (comparison->samples_before && comparison->samples_after);
    return (struct legend){
        .entries = {{.label = "more", .style = "", .paint = paint_change(0.5, negate)},
                    {.label = "less", .style = "", .paint = paint_change(-0.5, negate)},
                    {.label = "gone", .style = "gone", .paint = paint_change(-1, negate)},
                    {.label = knows_noise ? "same, or within noise" : "same",
                     .style = "",
                     .paint = paint_change(0, negate)}},
        .count = 4,
    };
}

struct legend make_legend(const struct graph *graph, ramp_set used)
{
    if (graph->comparison)
        return make_change_legend(graph);
    struct legend legend = {0};
    for (const struct meaning *row = meanings; row < meanings + COUNT_OF(meanings); row++) {
        ramp_set ramps = RAMP_BIT(row->ramp) | row->more_ramps;
        if (row->scheme == graph->options.colours && ramps & used)
            legend.entries[legend.count++] = (struct legend_entry){
                .label = row->label,
                .style = row->style,
                .paint = paint_of(row->ramp, SHADES / 2),
                .ramps = ramps,
            };
    }
    return legend;
}
