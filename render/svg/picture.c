#include "render/svg/picture.h"

#include <math.h>

#include "base/parallel.h"
#include "base/text.h"
#include "render/svg/label.h"

enum {
    MARGIN = 12,
    LABEL_INSET = 4,
    /* Boxes beyond the widest this many have no tooltip, and are drawn as one path for each paint:
     * elements are what makes a browser slow. */
    MAX_ELEMENTS = 3000,
    /* In pixels: a gap would swallow a thinner box, and round corners would distort it. */
    MIN_WIDTH_WITH_GAP = 3,
    MIN_ROUNDED_WIDTH = 8,
    MIN_LEGIBLE_WIDTH = 30, /* Room for about three letters and an ellipsis. */
    /* Deep stacks are cut, but never below MIN_LEVELS, which is about a screenful, nor within
     * LEVELS_BEYOND_NAMES of the deepest box that is wide enough for a name. */
    MIN_LEVELS = 48,
    LEVELS_BEYOND_NAMES = 12,
    HATCH_SIZE = 6,
    ELEMENTS_PER_TASK = 128,
};

/* As multiples of the font's size. */
#define TITLE_SIZE 1.45
#define LINE_HEIGHT 1.5
#define BASELINE_BELOW_MIDDLE 0.35

struct rectangle {
    double x, y, width, height;
};

struct painter {
    struct markup *markup;
    const struct picture *picture;
    const struct svg_options *options;
    struct font font;
    struct writer text;
    uint32_t colours[PAINT_COUNT]; /* 0 until it is needed. */
};

static double inner_width(const struct svg_options *options)
{
    return options->width - 2.0 * MARGIN;
}

static double line_height(const struct svg_options *options)
{
    return round(options->font_size * LINE_HEIGHT);
}

static double title_baseline(const struct svg_options *options)
{
    return round(MARGIN + options->font_size * TITLE_SIZE);
}

/* One thin tower of recursion would make the picture many screens tall, and nearly all empty. */
static void cut_thin_towers(struct picture *picture)
{
    double legible = MIN_LEGIBLE_WIDTH / inner_width(&picture->graph->options);
    uint32_t levels = MIN_LEVELS;
    VECTOR_EACH (box, &picture->boxes)
        if (box->size >= legible)
            levels = max_u64(levels, box->level + 1 + LEVELS_BEYOND_NAMES);
    if (picture->levels <= levels + LEVELS_BEYOND_NAMES)
        return;
    size_t kept = 0;
    VECTOR_EACH (box, &picture->boxes)
        if (box->level < levels)
            picture->boxes.items[kept++] = *box;
    picture->boxes.count = kept;
    picture->cut_levels = picture->levels - levels;
    picture->levels = levels;
}

void picture_init(struct picture *picture, struct graph *graph)
{
    const struct svg_options *options = &graph->options;
    *picture = (struct picture){.graph = graph, .heading = make_heading(graph)};
    double whole = options->min_width.is_percent ? 100 : inner_width(options);
    graph_build_tree(graph, options->min_width.amount / whole);
    lay_out(graph, options->min_width.amount / whole, &picture->boxes);
    VECTOR_EACH (box, &picture->boxes)
        picture->levels = max_u64(picture->levels, box->level + 1);
    if (!options->min_width.is_given)
        cut_thin_towers(picture);
    size_t lines =
        picture->heading.count + (picture->cut_levels > 0) + (*options->subtitle != '\0');
    picture->frames_top = title_baseline(options) + (double)(lines + 1) * line_height(options);
    picture->frames_bottom = picture->frames_top + (double)picture->levels * options->frame_height;
    picture->height = picture->frames_bottom + MARGIN;
}

void picture_add_legend(struct picture *picture, ramp_set used)
{
    picture->legend = make_legend(picture->graph, used);
    if (picture->legend.count)
        picture->height += line_height(&picture->graph->options) + 4;
}

void picture_free(struct picture *picture)
{
    heading_free(&picture->heading);
    VECTOR_FREE(&picture->boxes);
    VECTOR_EACH (part, &picture->drawn_boxes)
        writer_free(part);
    VECTOR_FREE(&picture->drawn_boxes);
}

static void open_rect(struct markup *markup, struct rectangle place)
{
    markup_open(markup, "rect");
    markup_number(markup, "x", place.x);
    markup_number(markup, "y", place.y);
    markup_number(markup, "width", place.width);
    markup_number(markup, "height", place.height);
}

static void write_stop(struct markup *markup, const char *offset, uint32_t colour)
{
    markup_open(markup, "stop");
    markup_attribute(markup, "offset", offset);
    markup_format(markup, "stop-color", "#%06x", colour);
    markup_close(markup);
}

void write_patterns(struct markup *markup, const struct graph *graph)
{
    markup_open(markup, "defs");
    markup_open(markup, "pattern");
    markup_attribute(markup, "id", "reflame-hatch");
    markup_number(markup, "width", HATCH_SIZE);
    markup_number(markup, "height", HATCH_SIZE);
    markup_attribute(markup, "patternUnits", "userSpaceOnUse");
    markup_attribute(markup, "patternTransform", "rotate(45)");
    for (int stripe = 0; stripe < 2; stripe++) {
        open_rect(markup, (struct rectangle){.width = stripe ? HATCH_SIZE / 3 : HATCH_SIZE,
                                             .height = HATCH_SIZE});
        markup_attribute(markup, "class", stripe ? "stripe" : "unstriped");
        markup_attribute(markup, "fill", stripe ? "#c3c5c9" : "#ebecee");
        markup_close(markup);
    }
    markup_close(markup);
    const struct background *background = &graph->options.background;
    if (background->is_given) {
        markup_open(markup, "linearGradient");
        markup_attribute(markup, "id", "reflame-ground");
        markup_number(markup, "x2", 0);
        markup_number(markup, "y2", 1);
        write_stop(markup, "5%", background->top);
        write_stop(markup, "95%", background->bottom);
        markup_close(markup);
    }
    markup_close_line(markup);
    markup_open(markup, "rect");
    markup_attribute(markup, "width", "100%");
    markup_attribute(markup, "height", "100%");
    if (!background->is_given)
        markup_attribute(markup, "class", "ground");
    markup_attribute(markup, "fill", background->is_given ? "url(#reflame-ground)" : "#ffffff");
    markup_close_line(markup);
}

/* The fill attribute repeats the class's colour, for programs that ignore style sheets, or strip
 * them. */
static void write_paint(struct painter *painter, unsigned paint, bool is_gone)
{
    if (!painter->colours[paint])
        painter->colours[paint] = paint_colour(paint, false);
    markup_format(painter->markup, "class", "c%u%s", paint, is_gone ? " gone" : "");
    markup_format(painter->markup, "fill", "#%06x", painter->colours[paint]);
}

/* Writes and empties painter->text. */
static void write_text_element(struct painter *painter, double x, double y, const char *style,
                               double size)
{
    struct markup *markup = painter->markup;
    if (!painter->text.size)
        return;
    markup_open(markup, "text");
    markup_number(markup, "x", x);
    markup_number(markup, "y", y);
    if (*style)
        markup_attribute(markup, "class", style);
    if (size != painter->font.size)
        markup_number(markup, "font-size", size);
    markup_text(markup, writer_text(&painter->text));
    markup_close(markup);
    painter->text.size = 0;
}

static void write_heading_line(struct painter *painter, const char *text, double y,
                               const char *style, double scale)
{
    struct font font = {.size = painter->font.size * scale,
                        .is_monospace = painter->font.is_monospace};
    write_start(&painter->text, font, text, inner_width(painter->options));
    write_text_element(painter, MARGIN, y, style, font.size);
    markup_line_break(painter->markup);
}

static void write_heading(struct painter *painter)
{
    const struct svg_options *options = painter->options;
    const struct heading *heading = &painter->picture->heading;
    double y = title_baseline(options), step = line_height(options);
    write_heading_line(painter, options->title, y, "title", TITLE_SIZE);
    y += 2;
    if (*options->subtitle)
        write_heading_line(painter, options->subtitle, y += step, "subtitle", 1);
    for (size_t i = 0; i < heading->count; i++)
        write_heading_line(painter, heading->lines[i], y += step, "fact", 1);
    if (painter->picture->cut_levels) {
        AUTO_FREE char *note = mem_format(
            "Thin frames go on for %s more levels: open this file in a browser to see them.",
            format_count(painter->picture->cut_levels).text);
        write_heading_line(painter, note, y + step, "fact", 1);
    }
}

static void write_legend(struct painter *painter)
{
    const struct legend *legend = &painter->picture->legend;
    double size = painter->font.size, x = MARGIN;
    double baseline = painter->picture->frames_bottom + line_height(painter->options) + 2;
    for (const struct legend_entry *entry = legend->entries;
         entry < legend->entries + legend->count; entry++) {
        open_rect(
            painter->markup,
            (struct rectangle){.x = x, .y = baseline - size * 0.85, .width = size, .height = size});
        markup_number(painter->markup, "rx", size / 4);
        write_paint(painter, entry->paint, strcmp(entry->style, "gone") == 0);
        markup_close(painter->markup);
        AUTO_FREE char *style = mem_format("fact%s%s", *entry->style ? " " : "", entry->style);
        write_text(&painter->text, entry->label);
        write_text_element(painter, x + size * 1.4, baseline, style, size);
        markup_line_break(painter->markup);
        x += round(size * 2.6 + label_width(painter->font, entry->label));
    }
}

static struct rectangle place_of(const struct picture *picture, const struct box *box)
{
    const struct svg_options *options = &picture->graph->options;
    uint32_t row = options->inverted ? box->level : picture->levels - 1 - box->level;
    double width = box->size * inner_width(options);
    return (struct rectangle){
        .x = MARGIN + box->start * inner_width(options),
        .y = picture->frames_top + (double)row * options->frame_height,
        .width = width > MIN_WIDTH_WITH_GAP ? width - 1 : width,
        .height = fmax(options->frame_height - 1, 1),
    };
}

static unsigned paint_box(const struct graph *graph, const struct box *box)
{
    const struct comparison *comparison = graph->comparison;
    if (comparison)
        return paint_change(comparison_is_noise(comparison, &box->cost)
                                ? 0
                                : comparison_relative_change(comparison, &box->cost),
                            graph->options.negate);
    const struct call_node *node = &graph->tree.nodes.items[box->node];
    return paint_frame(graph->options.colours, call_tree_name(&graph->tree, box->node), node->kind,
                       node->location == NO_ID ? ROLE_NATIVE : graph->roles[node->location],
                       node->inlined);
}

static void write_tooltip(struct painter *painter, const struct box *box)
{
    write_box_tooltip(&painter->text, painter->picture->graph, box);
    writer_text(&painter->text);
    markup_open(painter->markup, "title");
    for (char *rest = painter->text.data; rest;) {
        markup_text(painter->markup, strsep(&rest, "\n"));
        if (rest)
            markup_line_break(painter->markup);
    }
    markup_close(painter->markup);
    painter->text.size = 0;
}

static void write_box(struct painter *painter, const struct box *box)
{
    const struct graph *graph = painter->picture->graph;
    struct rectangle place = place_of(painter->picture, box);
    bool is_gone = graph->comparison && !box->cost.after.weight;
    bool is_inlined = graph->tree.nodes.items[box->node].inlined;
    markup_open(painter->markup, "g");
    write_tooltip(painter, box);
    open_rect(painter->markup, place);
    if (place.width >= MIN_ROUNDED_WIDTH)
        markup_number(painter->markup, "rx", 2);
    write_paint(painter, paint_box(graph, box), is_gone && place.width > 2 * LABEL_INSET);
    markup_close(painter->markup);
    double size = painter->font.size;
    write_label(&painter->text, painter->font, box_name(graph, box), place.width - LABEL_INSET - 1);
    write_text_element(painter, place.x + LABEL_INSET,
                       round(place.y + place.height / 2 + BASELINE_BELOW_MIDDLE * size),
                       is_gone ? "gone" : (is_inlined ? "inlined" : ""), size);
    markup_close_line(painter->markup);
}

static void add_to_path(struct writer *path, struct rectangle place)
{
    const double numbers[] = {place.x, place.y, place.width, place.height, -place.width};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        write_char(path, "M hvh"[i]);
        write_coordinate(path, numbers[i]);
    }
    write_char(path, 'z');
}

/* The size, as a fraction of the width, from which a box is an element with a tooltip. */
static double least_size_of_element(const box_list *boxes)
{
    for (double least = 0;; least = fmax(least * 1.25, 1e-5)) {
        size_t count = 0;
        VECTOR_EACH (box, boxes)
            count += box->size >= least;
        /* However deep the stacks are, a box with room for its name has it. */
        if (count <= MAX_ELEMENTS || least > 0.01)
            return least;
    }
}

static void write_paths(struct painter *painter, double least)
{
    const struct picture *picture = painter->picture;
    struct writer paths[PAINT_COUNT] = {0};
    for (size_t i = picture->boxes.count; i-- > 0;) {
        const struct box *box = &picture->boxes.items[i];
        if (box->size < least)
            add_to_path(&paths[paint_box(picture->graph, box)], place_of(picture, box));
    }
    for (unsigned paint = 0; paint < PAINT_COUNT; paint++) {
        if (!paths[paint].size)
            continue;
        markup_open(painter->markup, "path");
        write_paint(painter, paint, false);
        markup_attribute(painter->markup, "d", writer_text(&paths[paint]));
        markup_close_line(painter->markup);
        writer_free(&paths[paint]);
    }
}

static struct painter painter_for(struct markup *markup, const struct picture *picture)
{
    const struct svg_options *options = &picture->graph->options;
    return (struct painter){
        .markup = markup,
        .picture = picture,
        .options = options,
        .font = font_named(options->font_family, options->font_size),
    };
}

struct box_drawing {
    struct picture *picture;
    const struct xml_library *xml;
    double least; /* As from least_size_of_element(). */
    VECTOR(const struct box *) elements;
};

/* The paths come last, and are started first since they take longest. */
static void draw_part(void *context, size_t task)
{
    const struct box_drawing *drawing = context;
    __auto_type parts = &drawing->picture->drawn_boxes;
    struct writer text = {0};
    struct markup markup;
    markup_begin_fragment(&markup, drawing->xml, &text);
    struct painter painter = painter_for(&markup, drawing->picture);
    size_t end = min_u64(task * ELEMENTS_PER_TASK, drawing->elements.count);
    if (!task)
        write_paths(&painter, drawing->least);
    else
        for (size_t i = (task - 1) * ELEMENTS_PER_TASK; i < end; i++)
            write_box(&painter, drawing->elements.items[i]);
    writer_free(&painter.text);
    markup_end_fragment(&markup);
    parts->items[(task ?: parts->count) - 1] = text;
}

void picture_draw_boxes(struct picture *picture, const struct xml_library *xml)
{
    struct box_drawing drawing = {
        .picture = picture, .xml = xml, .least = least_size_of_element(&picture->boxes)};
    for (size_t i = picture->boxes.count; i-- > 0;)
        if (picture->boxes.items[i].size >= drawing.least)
            VECTOR_PUSH(&drawing.elements, &picture->boxes.items[i]);
    VECTOR_EXTEND_TO(&picture->drawn_boxes,
                     (drawing.elements.count + ELEMENTS_PER_TASK - 1) / ELEMENTS_PER_TASK);
    parallel_for(drawing.elements.count > ELEMENTS_PER_TASK ? picture->graph->view.threads : 1,
                 picture->drawn_boxes.count, draw_part, &drawing);
    VECTOR_FREE(&drawing.elements);
}

void write_picture(struct markup *markup, const struct picture *picture)
{
    struct painter painter = painter_for(markup, picture);
    markup_open(markup, "g");
    markup_attribute(markup, "class", "picture");
    markup_line_break(markup);
    write_heading(&painter);
    VECTOR_EACH (part, &picture->drawn_boxes)
        if (part->size)
            markup_raw(markup, part->data, part->size);
    write_legend(&painter);
    markup_close_line(markup);
    writer_free(&painter.text);
}
