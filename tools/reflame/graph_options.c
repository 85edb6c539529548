#include "tools/reflame/graph_options.h"

#include <math.h>

static struct error *parse_min_width(void *field, const char *text)
{
    char *end;
    double amount = strtod(text, &end);
    bool is_percent = *end == '%';
    if (end == text || end[is_percent] || !isfinite(amount) || amount < 0)
        return error_create(ERROR_USAGE, "'%s' is not a width such as 0.5 or 1%%", text);
    *(struct min_width *)field =
        (struct min_width){.is_given = true, .is_percent = is_percent, .amount = amount};
    return NULL;
}

static struct error *parse_background(void *field, const char *text)
{
    if (background_parse(field, text))
        return NULL;
    return error_create(ERROR_USAGE, "'%s' is not yellow, blue, green, grey or #rrggbb", text);
}

#define TEXT(field) OPTION_TEXT(struct svg_options, field), .value = "TEXT"
#define FLAG(field) OPTION_FLAG(struct svg_options, field)

static const struct option_spec graph_specs[] = {
    {"title", TEXT(title), .help = "The heading."},
    {"subtitle", TEXT(subtitle), .help = "A second line of heading."},
    {"notes", TEXT(notes), .help = "A comment in the file, which is not shown."},
    {"width", OPTION_UNSIGNED(struct svg_options, width), .value = "PIXELS", .minimum = 50,
     .maximum = 1e6,
     .help = "The width of the picture (default 1200). With scripts on, it fills the window."},
    {"height", OPTION_UNSIGNED(struct svg_options, frame_height), .value = "PIXELS", .minimum = 1,
     .maximum = 1000, .help = "The height of each frame (default 1.5 times the font's size)."},
    {"minwidth", OPTION_CUSTOM(struct svg_options, min_width, parse_min_width), .value = "WIDTH",
     .help = "Do not draw frames narrower than this many pixels, or percent as in `0.1%` "
             "(default 0.25). They stay in the file, and zooming shows them."},
    {"fonttype", OPTION_TEXT(struct svg_options, font_family), .value = "FONT",
     .help = "The font family (default: the system's)."},
    {"fontsize", OPTION_NUMBER(struct svg_options, font_size), .value = "PIXELS", .minimum = 1,
     .maximum = 500, .help = "The size of the font (default 12)."},
    {"countname", TEXT(count_name), .help = "What the weights count (default: the event's unit)."},
    {"nametype", TEXT(name_type),
     .help = "What the status line calls a frame (default `Function:`)."},
    {"bgcolors", OPTION_CUSTOM(struct svg_options, background, parse_background), .value = "COLOR",
     .alias = "bgcolor", .choices = (const char *const[]){"yellow", "blue", "green", "grey", NULL},
     .help = "The background: `yellow`, `blue`, `green`, `grey` or `#rrggbb`. Without it, the "
             "graph is light or dark as the reader prefers."},
    {"reverse", FLAG(reverse), .help = "Merge stacks from their innermost frame."},
    {"inverted", FLAG(inverted), .help = "Draw an icicle graph, with the root at the top."},
    {"negate", FLAG(negate), .help = "In a comparison, swap red and blue."},
    {0},
};

const struct option_group graph_group = {"Drawing", graph_specs, sizeof(struct svg_options)};

static const struct option_spec palette_specs[] = {
    {"colors", OPTION_CHOICE(struct svg_options, colours, colour_scheme_names), .value = "PALETTE",
     .alias = "color",
     .help = "The palette. The default, `kind`, tells program, library, kernel and other frames "
             "apart."},
    {"hash", FLAG(hash), .help = "Choose colours by name. They always are."},
    {0},
};

const struct option_group palette_group = {"Colours", palette_specs, .part_of = &graph_group};

static const struct option_spec flame_chart_specs[] = {
    {"flamechart", FLAG(flame_chart),
     .help = "Keep the samples in time order from left to right, thread by thread."},
    {0},
};

const struct option_group flame_chart_group = {"Time order", flame_chart_specs,
                                               .part_of = &graph_group};

const struct svg_options *graph_options(struct run *run)
{
    return run_options(run, &graph_group);
}
