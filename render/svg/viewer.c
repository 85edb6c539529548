#include "render/svg/viewer.h"

#include "base/text.h"

static void write_paint_rules(struct writer *style, ramp_set ramps, bool dark)
{
    for (unsigned paint = 0; paint < PAINT_COUNT; paint++) {
        if (!(ramps & RAMP_BIT(paint / SHADES)))
            continue;
        if (paint / SHADES != RAMP_MISSING)
            write_format(style, ".reflame .c%u{fill:#%06x}", paint, paint_colour(paint, dark));
        else if (!dark)
            write_format(style, ".reflame .c%u{fill:url(#reflame-hatch)}", paint);
    }
}

static unsigned root_paint(const struct graph *graph)
{
    return paint_frame(graph->options.colours, (struct pooled_string){"", 0}, FRAME_LABEL,
                       ROLE_NATIVE, false);
}

void write_viewer_style(struct writer *style, const struct graph *graph, ramp_set used,
                        const char *more)
{
    static const char dark_query[] = "(prefers-color-scheme: dark)";
    ramp_set ramps = used | RAMP_BIT(root_paint(graph) / SHADES) | RAMP_BIT(RAMP_PROGRAM_INLINED);
    if (graph->comparison)
        ramps = CHANGE_RAMPS;
    /* A background of the user's choice decides the theme. */
    const struct background *background = &graph->options.background;
    const char *query = dark_query;
    if (background->is_given)
        query = background_is_dark(background) ? "all" : "not all";

    AUTO_FREE char *sheets = mem_format("%s%s", viewer_style, more ?: "");
    const char *rest = sheets;
    for (const char *at; (at = strstr(rest, dark_query)); rest = at + strlen(dark_query))
        write_format(style, "%.*s%s", (int)(at - rest), rest, query);
    write_text(style, rest);
    write_paint_rules(style, ramps, false);
    write_format(style, "\n@media %s{", query);
    write_paint_rules(style, ramps, true);
    write_text(style, "}\n");
}

static void add_safe_string(struct json *json, const char *key, const char *text)
{
    AUTO_FREE char *safe = text_make_safe(text);
    json_string(json, key, safe);
}

static void add_options(struct json *json, const struct svg_options *options)
{
    add_safe_string(json, "title", options->title);
    add_safe_string(json, "subtitle", options->subtitle);
    add_safe_string(json, "nameType", options->name_type);
    add_safe_string(json, "fontFamily", options->font_family);
    if (options->count_name)
        add_safe_string(json, "countName", options->count_name);
    json_real(json, "fontSize", options->font_size, 2);
    json_number(json, "frameHeight", options->frame_height);
    json_real(json, "minWidth", options->min_width.amount, 6);
    json_bool(json, "minWidthIsPercent", options->min_width.is_percent);
    json_bool(json, "inverted", options->inverted);
    json_bool(json, "reverse", options->reverse);
    json_bool(json, "hasOwnBackground", options->background.is_given);
}

static void add_legend(struct json *json, const char *key, const struct legend *legend)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < legend->count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "label", legend->entries[i].label);
        json_string(json, "style", legend->entries[i].style);
        json_number(json, "paint", legend->entries[i].paint);
        json_number(json, "ramps", legend->entries[i].ramps);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_wording(struct json *json)
{
    json_begin_object(json, "kinds");
    for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
        json_string(json, frame_kind_name(kind), describe_kind(kind));
    json_end_object(json);
    json_begin_object(json, "methods");
    for (enum frame_method method = METHOD_NONE + 1; method < METHOD_COUNT; method++)
        json_string(json, frame_method_name(method), describe_method(method));
    json_end_object(json);
    json_begin_object(json, "causes");
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        json_begin_object(json, cause_name(cause));
        json_string(json, "summary", cause_summary(cause));
        json_string(json, "advice", cause_advice(cause));
        json_end_object(json);
    }
    json_end_object(json);
}

static void add_comparison(struct json *json, const struct graph *graph)
{
    const struct comparison *comparison = graph->comparison;
    json_begin_object(json, "comparison");
    json_bool(json, "normalized", comparison->normalized);
    json_string(json, "before", "Before");
    json_string(json, "after", "After");
    json_number(json, "samplesBefore", comparison->samples_before);
    json_number(json, "samplesAfter", comparison->samples_after);
    add_safe_string(json, "unitBefore", graph_unit(graph, comparison->event_before));
    add_safe_string(json, "unitAfter", graph_unit(graph, comparison->event_after));
    json_end_object(json);
}

static void add_paints(struct json *json, const struct graph *graph)
{
    json_number(json, "shades", SHADES);
    json_number(json, "rootPaint", root_paint(graph));
    json_number(json, "morePaint", paint_change(1, graph->options.negate) - (SHADES - 1));
    json_number(json, "lessPaint", paint_change(-1, graph->options.negate) - (SHADES - 1));
    json_number(json, "samePaint", paint_change(0, false));
}

void json_viewer_settings(struct json *json, const struct graph *graph,
                          const struct heading *heading, const struct legend *legend)
{
    add_options(json, &graph->options);
    json_begin_array(json, "facts");
    for (size_t i = 0; i < heading->count; i++)
        json_string(json, NULL, heading->lines[i]);
    json_end_array(json);
    json_string(json, "plainUnit", graph->plain_unit);
    json_bool(json, "hasTimes", graph->has_times);
    json_real(json, "noiseDeviations", NOISE_DEVIATIONS, 2);
    add_paints(json, graph);
    struct legend changes = make_change_legend(graph);
    add_legend(json, "legend", legend);
    add_legend(json, "changeLegend", &changes);
    add_wording(json);
    if (graph->comparison)
        add_comparison(json, graph);
}
