#include "render/html/html.h"

#include "base/version.h"
#include "formats/svg/columns.h"
#include "formats/svg/page.h"
#include "render/svg/store.h"
#include "render/svg/viewer.h"

/* The files of render/html/page/, which the build puts into the program. */
extern const unsigned char page_style[], page_script[];

/* The policy makes the browser refuse any request, whatever the profile holds. No text from an
 * input is written as markup: the script sets even the title. */
static const char page_start[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\" class=\"reflame live\">\n"
    "<meta charset=\"utf-8\">\n"
    "<meta name=\"generator\" content=\"reflame " REFLAME_VERSION "\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; worker-src blob:\">\n"
    "<title>reflame</title>\n";

static const char page_body[] =
    "<body><div id=\"page\"><noscript>This page draws a profile with its script. Allow scripts, "
    "or give the file to reflame as input.</noscript></div>\n";

static void add_findings(struct json *json, const struct profile *profile, const struct page *page)
{
    json_begin_array(json, "findings");
    VECTOR_EACH (finding, &page->findings) {
        json_begin_object(json, NULL);
        json_string(json, "cause", cause_name(finding->cause));
        json_string(json, "object",
                    finding->object == NO_ID
                        ? ""
                        : profile_text(profile, profile->objects.items[finding->object].path));
        json_number(json, "samples", finding->samples);
        json_number(json, "whole", finding->whole);
        json_string(json, "evidence", finding->evidence ?: "");
        json_string(json, "fix", finding->fix ?: "");
        json_end_object(json);
    }
    json_end_array(json);
}

/* Only "<" can end a script element or start a comment in it. JSON has it in strings alone, where
 * it can be escaped. */
static void write_json_element(struct writer *writer, const char *id, const struct writer *json)
{
    write_format(writer, "<script id=\"%s\" type=\"application/json\">", id);
    for (size_t i = 0; i < json->size; i++) {
        if (json->data[i] == '<')
            write_text(writer, "\\u003c");
        else
            write_char(writer, json->data[i]);
    }
    write_text(writer, "</script>\n");
}

static const char *explain_missing_times(const struct graph *graph)
{
    const struct profile *profile = graph->view.profile;
    if (profile->inputs.count > 1)
        return "There is no timeline, because not every input holds the times of its samples.";
    if (profile->inputs.items[0].graph)
        return "There is no timeline, because the input is a graph that holds no sample times. "
               "Make the page from the recording.";
    return "There is no timeline, because the input holds no sample times. A recording has them "
           "unless it was made with --no-timestamp, and so has the output of `perf script`.";
}

/* The type PageSettings of page/start.js. */
static void write_settings(struct writer *writer, const struct page *page)
{
    const struct graph *graph = &page->graph;
    CLEANUP(heading_free) struct heading heading = make_heading(graph);
    struct legend legend = make_legend(graph, page->used_ramps);
    CLEANUP(writer_free) struct writer text = {0};
    struct json json = {.writer = &text};
    json_begin_object(&json, NULL);
    json_viewer_settings(&json, graph, &heading, &legend);
    json_string(&json, "whyNoTimes", graph->has_times ? "" : explain_missing_times(graph));
    bool is_precise = true;
    VECTOR_EACH (input, &graph->view.profile->inputs)
        is_precise &= input->is_precise;
    json_bool(&json, "isPrecise", is_precise);
    if (page->has_diagnosis)
        add_findings(&json, graph->view.profile, page);
    json_end_object(&json);
    write_json_element(writer, "settings", &text);
}

struct error *page_init(struct page *page, const struct view *view,
                        const struct svg_options *options)
{
    *page = (struct page){0};
    if (!view->total.kept.weight)
        return error_create(ERROR_NOT_FOUND, "there is nothing to draw: every weight is 0");
    graph_init(&page->graph, view, NULL, options);
    page->graph.stores_samples = page->graph.has_times;
    if (!options->title || !*options->title)
        page->graph.options.title = "Profile";
    return NULL;
}

void page_store_profile(struct page *page)
{
    page->used_ramps = store_profile_with_rows(&page->stored, &page->graph, &page->location_rows);
}

void write_page(struct writer *writer, const struct page *page)
{
    write_text(writer, page_start);
    write_format(writer, PAGE_PROFILE_TAG "%d\">", STORED_VERSION);
    write_bytes(writer, page->stored.data, page->stored.size);
    write_text(writer, "</script>\n");
    write_settings(writer, page);
    if (page->code.packed.size) {
        write_text(writer, "<script id=\"code\" type=\"text/plain\">");
        write_bytes(writer, page->code.packed.data, page->code.packed.size);
        write_text(writer, "</script>\n");
    }
    write_text(writer, "<style>");
    write_viewer_style(writer, &page->graph, page->used_ramps | CHANGE_RAMPS,
                       (const char *)page_style);
    write_text(writer, "</style>\n");
    write_text(writer, page_body);
    write_format(writer, "<script>%s%s</script>\n</html>\n", viewer_script, page_script);
}

void page_free(struct page *page)
{
    graph_free(&page->graph);
    writer_free(&page->stored);
    free(page->location_rows);
    VECTOR_FREE(&page->findings);
    page_code_free(&page->code);
}
