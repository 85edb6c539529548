#include "render/svg/svg.h"

#include "base/parallel.h"
#include "base/version.h"
#include "formats/svg/columns.h"
#include "render/svg/picture.h"
#include "render/svg/store.h"
#include "render/svg/viewer.h"

enum {
    /* XML parsers limit the length of one text, libxml2 to ten million bytes. */
    PART_SIZE = 1000 * 1000,
    /* A smaller graph is done before a second thread has paid for its start. */
    MIN_NODES_FOR_THREADS = 1000,
};

/* start.js, which the build puts into the program. */
extern const unsigned char svg_script[];

struct parts {
    struct graph *graph;
    struct writer stored;
    ramp_set used;
    struct picture picture;
    struct xml_library xml;
    struct error *failure;
};

static void make_part(void *context, size_t index)
{
    struct parts *parts = context;
    if (index == 0) {
        parts->used = store_profile(&parts->stored, parts->graph);
        return;
    }
    parts->failure = xml_library_load(&parts->xml);
    if (parts->failure)
        return;
    picture_init(&parts->picture, parts->graph);
    picture_draw_boxes(&parts->picture, &parts->xml);
}

static void parts_free(struct parts *parts)
{
    writer_free(&parts->stored);
    picture_free(&parts->picture);
}

static void open_root(struct markup *markup, const struct picture *picture)
{
    const struct svg_options *options = &picture->graph->options;
    markup_open(markup, "svg");
    markup_attribute(markup, "xmlns", "http://www.w3.org/2000/svg");
    markup_attribute(markup, "xmlns:reflame", STORED_NAMESPACE);
    markup_attribute(markup, "class", "reflame");
    markup_number(markup, "width", options->width);
    markup_number(markup, "height", picture->height);
    markup_format(markup, "viewBox", "0 0 %u %.0f", options->width, picture->height);
    markup_attribute(markup, "font-family", options->font_family);
    markup_number(markup, "font-size", options->font_size);
    markup_line_break(markup);
    markup_comment(markup, "Made by reflame " REFLAME_VERSION ". Open it in a browser to zoom and "
                           "search, or give it to reflame as input.");
    if (options->notes) {
        AUTO_FREE char *notes = mem_format("NOTES: %s", options->notes);
        markup_comment(markup, notes);
    }
}

static void write_profile_element(struct markup *markup, const struct writer *stored)
{
    markup_open(markup, "reflame:profile");
    markup_number(markup, "version", STORED_VERSION);
    for (size_t at = 0; at < stored->size; at += PART_SIZE) {
        markup_open(markup, "reflame:part");
        markup_raw(markup, stored->data + at, min_u64(stored->size - at, PART_SIZE));
        markup_close(markup);
    }
    markup_close(markup);
}

static void write_metadata(struct markup *markup, const struct picture *picture,
                           const struct writer *stored)
{
    markup_open(markup, "metadata");
    markup_open(markup, "reflame:settings");
    CLEANUP(writer_free) struct writer settings = {0};
    struct json json = {.writer = &settings};
    json_begin_object(&json, NULL);
    json_viewer_settings(&json, picture->graph, &picture->heading, &picture->legend);
    json_end_object(&json);
    settings.size -= strlen("\n");
    markup_text(markup, writer_text(&settings));
    markup_close_line(markup);
    write_profile_element(markup, stored);
    markup_close_line(markup);
}

/* Empties the text. */
static void write_cdata_element(struct markup *markup, const char *element, struct writer *text)
{
    markup_open(markup, element);
    markup_cdata(markup, writer_text(text));
    markup_close_line(markup);
    text->size = 0;
}

static struct error *write_graph(struct writer *writer, const struct view *view,
                                 const struct comparison *comparison,
                                 const struct svg_options *options)
{
    if (!view->total.kept.weight)
        return error_create(ERROR_NOT_FOUND, "there is nothing to draw: every weight is 0");
    CLEANUP(graph_free) struct graph graph;
    graph_init(&graph, view, comparison, options);
    if (options->flame_chart && !graph.stores_samples)
        return error_create(ERROR_UNSUPPORTED,
                            "--flamechart needs the order of the samples, which this input does "
                            "not hold; use the recording");
    CLEANUP(parts_free) struct parts parts = {.graph = &graph};
    parallel_for(stack_tree_size(&view->profile->stacks) < MIN_NODES_FOR_THREADS ? 1
                                                                                 : view->threads,
                 2, make_part, &parts);
    TRY(parts.failure);
    picture_add_legend(&parts.picture, parts.used);

    struct markup markup;
    markup_begin(&markup, &parts.xml, writer);
    open_root(&markup, &parts.picture);
    CLEANUP(writer_free) struct writer text = {0};
    write_viewer_style(&text, &graph, parts.used, NULL);
    write_cdata_element(&markup, "style", &text);
    write_patterns(&markup, &graph);
    write_metadata(&markup, &parts.picture, &parts.stored);
    /* The script comes before the picture, which it hides before the browser has laid it out. */
    write_format(&text, "%s%s", viewer_script, svg_script);
    write_cdata_element(&markup, "script", &text);
    write_picture(&markup, &parts.picture);
    markup_end(&markup);
    return NULL;
}

struct error *write_flame_graph(struct writer *writer, const struct view *view,
                                const struct svg_options *options)
{
    return write_graph(writer, view, NULL, options);
}

struct error *write_comparison_graph(struct writer *writer, const struct comparison *comparison,
                                     const struct svg_options *options)
{
    return write_graph(writer, &comparison->view, comparison, options);
}

struct error *write_stored_profile(struct writer *writer, const struct view *view)
{
    struct xml_library xml;
    TRY(xml_library_load(&xml));
    struct markup markup;
    markup_begin(&markup, &xml, writer);
    CLEANUP(graph_free) struct graph graph;
    graph_init(&graph, view, NULL, &(struct svg_options){0});
    CLEANUP(writer_free) struct writer stored = {0};
    store_profile(&stored, &graph);
    markup_open(&markup, "svg");
    markup_attribute(&markup, "xmlns", "http://www.w3.org/2000/svg");
    markup_attribute(&markup, "xmlns:reflame", STORED_NAMESPACE);
    markup_attribute(&markup, "class", "reflame");
    markup_line_break(&markup);
    markup_comment(&markup, "A partial profile by reflame " REFLAME_VERSION
                            ". Give it to reflame as input.");
    markup_open(&markup, "metadata");
    write_profile_element(&markup, &stored);
    markup_close_line(&markup);
    markup_end(&markup);
    return NULL;
}
