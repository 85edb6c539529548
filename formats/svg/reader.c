#include "formats/svg/reader.h"

#include <math.h>

#include "formats/svg/drawn.h"
#include "formats/svg/page.h"
#include "formats/svg/stored.h"
#include "formats/svg/xml.h"
#include "formats/text/span.h"

#define INFERNO_NAMESPACE "http://github.com/jonhoo/inferno"

enum {
    CHUNK_SIZE = 64 * 1024,
    MAX_NESTING = 256, /* As in libxml2's own parser. Flame graphs nest five deep. */
    MAX_TITLE_SIZE = 16 << 20,
    OVERLAP = 64, /* Of one chunk with the next, in the search for a second document. */
};

/* libxml2 gives five pointers for each attribute. */
struct xml_attribute {
    const char *name, *prefix, *uri, *value, *value_end;
};

struct element {
    const char *name, *uri;
    const xmlChar **attributes;
    int attribute_count;
};

struct reader {
    struct xml_library xml;
    xmlParserCtxtPtr parser;
    struct error *failure;
    bool is_done, is_own, has_profile;
    bool has_end_tag, ends_with_tag;
    bool is_followed; /* By another document. */
    unsigned depth;
    unsigned title_depth;  /* Of the element whose title waits for its rectangle, or 0. */
    struct writer *target; /* Where text goes, or NULL. */
    struct writer title, base64;
    struct drawing drawing;
};

static void reader_free(struct reader *reader)
{
    if (reader->parser) {
        /* libxml2 makes a document to hold an entity before it calls refuse_entity(). */
        reader->xml.xmlFreeDoc(reader->parser->myDoc);
        reader->xml.xmlFreeParserCtxt(reader->parser);
        reader->xml.xmlSetStructuredErrorFunc(NULL, NULL);
    }
    error_destroy(reader->failure);
    writer_free(&reader->title);
    writer_free(&reader->base64);
    drawing_free(&reader->drawing);
}

/* Ends parsing. `failure` is NULL if all that is needed has been read. */
static void stop(struct reader *reader, struct error *failure)
{
    if (reader->is_done)
        error_destroy(failure);
    else
        reader->failure = failure;
    reader->is_done = true;
    reader->xml.xmlStopParser(reader->parser);
}

static bool same(const char *a, const char *b)
{
    return strcmp(a ?: "", b) == 0;
}

/* Returned by value: an attribute's text, or "" if it is missing or too long to be of use. */
struct attribute_text {
    char text[32];
};

static struct attribute_text attribute(const struct element *element, const char *uri,
                                       const char *name)
{
    struct attribute_text value = {""};
    for (int i = 0; i < element->attribute_count; i++) {
        struct xml_attribute item;
        memcpy(&item, element->attributes + i * (sizeof item / sizeof(char *)), sizeof item);
        size_t length = item.value_end - item.value;
        if (same(item.name, name) && same(item.uri, uri) && length < sizeof value.text)
            memcpy(value.text, item.value, length);
    }
    return value;
}

static void start_root(struct reader *reader, const struct element *element)
{
    reader->is_own = same(attribute(element, "", "class").text, "reflame");
    if (!same(element->name, "svg"))
        stop(reader, error_create(ERROR_UNSUPPORTED,
                                  "this is a document of <%.40s>, not an SVG "
                                  "flame graph",
                                  element->name));
}

static void start_profile(struct reader *reader, const struct element *element)
{
    struct error *error = stored_check_version(attribute(element, "", "version").text);
    if (error)
        stop(reader, error);
}

/* inferno gives places in percent, to four decimals; its later versions also give them exactly. */
static void add_rectangle(struct reader *reader, const struct element *element)
{
    struct attribute_text x = attribute(element, INFERNO_NAMESPACE, "x");
    struct attribute_text width = attribute(element, INFERNO_NAMESPACE, "w");
    if (!*x.text || !*width.text) {
        x = attribute(element, "", "x");
        width = attribute(element, "", "width");
    }
    struct drawn_place place = {.left = strtod(x.text, NULL),
                                .y = strtod(attribute(element, "", "y").text, NULL),
                                .tolerance = strchr(x.text, '%') ? 2.1e-4 : 1e-6};
    place.right = place.left + strtod(width.text, NULL);
    if (isfinite(place.right) && isfinite(place.y))
        drawing_add(&reader->drawing, writer_text(&reader->title), place);
    else
        stop(reader, error_create(ERROR_CORRUPT, "a frame's place is not a number"));
    reader->title_depth = 0;
}

static void start_element(void *context, const xmlChar *name,
                          const xmlChar *prefix __attribute__((unused)), const xmlChar *uri,
                          int namespace_count __attribute__((unused)),
                          const xmlChar **namespaces __attribute__((unused)), int attribute_count,
                          int defaulted __attribute__((unused)), const xmlChar **attributes)
{
    struct reader *reader = context;
    struct element element = {
        .name = (const char *)name,
        .uri = (const char *)uri,
        .attributes = attributes,
        .attribute_count = attribute_count,
    };
    bool is_stored = same(element.uri, STORED_NAMESPACE);
    reader->target = NULL;
    if (reader->depth++ == 0) {
        start_root(reader, &element);
    } else if (reader->depth > MAX_NESTING) {
        stop(reader, error_create(ERROR_UNSUPPORTED,
                                  "its elements nest deeper than the limit of %d", MAX_NESTING));
    } else if (is_stored && same(element.name, "profile")) {
        start_profile(reader, &element);
    } else if (is_stored && same(element.name, "part")) {
        reader->target = &reader->base64;
    } else if (same(element.name, "title") && reader->depth > 2) {
        reader->title.size = 0;
        reader->title_depth = reader->depth - 1;
        reader->target = &reader->title;
    } else if (same(element.name, "rect") && reader->title_depth) {
        add_rectangle(reader, &element);
    }
}

static void end_element(void *context, const xmlChar *name,
                        const xmlChar *prefix __attribute__((unused)), const xmlChar *uri)
{
    struct reader *reader = context;
    reader->target = NULL;
    if (reader->depth-- == reader->title_depth)
        reader->title_depth = 0;
    reader->has_profile |=
        same((const char *)uri, STORED_NAMESPACE) && same((const char *)name, "profile");
    if (reader->has_profile || !reader->depth)
        stop(reader, NULL);
}

static void take_text(void *context, const xmlChar *text, int length)
{
    struct reader *reader = context;
    if (reader->target)
        write_bytes(reader->target, text, length);
    if (reader->title.size > MAX_TITLE_SIZE)
        stop(reader, error_create(ERROR_UNSUPPORTED, "a title is longer than the limit of %d MiB",
                                  MAX_TITLE_SIZE >> 20));
}

static void refuse_entity(void *context, const xmlChar *name, int type __attribute__((unused)),
                          const xmlChar *public_id __attribute__((unused)),
                          const xmlChar *system_id __attribute__((unused)),
                          xmlChar *content __attribute__((unused)))
{
    stop(context, error_create(ERROR_UNSUPPORTED,
                               "it declares the entity '%.40s'; flame graphs have none, and "
                               "reflame expands none",
                               (const char *)name));
}

/* The parser must not be stopped from here: it may be about to look at its input again. */
static void take_error(void *context, const xmlError *error)
{
    struct reader *reader = context;
    if (error->level < XML_ERR_ERROR || error->domain == XML_FROM_NAMESPACE || reader->is_done)
        return;
    const char *message = error->message ?: "";
    if (error->code == XML_ERR_DOCUMENT_END)
        message = "it ends too early";
    reader->failure = error_create(ERROR_CORRUPT, "line %d: not well-formed XML: %.*s", error->line,
                                   (int)strcspn(message, "\n"), message);
    reader->is_done = true;
}

static struct error *start_parser(struct reader *reader)
{
    TRY(xml_library_load(&reader->xml));
    /* With no handler for them, neither a DTD nor an entity is ever looked for. */
    xmlSAXHandler handlers = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = start_element,
        .endElementNs = end_element,
        .characters = take_text,
        .ignorableWhitespace = take_text,
        .cdataBlock = take_text,
        .entityDecl = refuse_entity,
        .serror = (xmlStructuredErrorFunc)take_error,
    };
    reader->parser = reader->xml.xmlCreatePushParserCtxt(&handlers, reader, NULL, 0, NULL);
    if (!reader->parser)
        mem_exhausted();
    reader->xml.xmlCtxtUseOptions(reader->parser, XML_PARSE_NONET);
    /* Encoding errors bypass the parser's own handler and go to the global one. */
    reader->xml.xmlSetStructuredErrorFunc(reader, handlers.serror);
    return NULL;
}

/* The parser stops at the end of what it needs, so it does not see what `cat a.svg b.svg` adds. */
static bool has_second_document(struct span text)
{
    for (const char *end; (end = span_find(text, "</svg>"));) {
        text.start = end + strlen("</svg>");
        while (!span_is_empty(text) && (is_blank(*text.start) || *text.start == '\n'))
            text.start++;
        if (span_starts_with(text, "<?xml") || span_starts_with(text, "<!DOCTYPE") ||
            span_starts_with(text, "<svg version") || span_starts_with(text, "<svg xmlns"))
            return true;
    }
    return false;
}

/* An SVG ends with a tag or a comment, and folded stacks or other text do not. */
static void note_last_character(struct reader *reader, struct span text)
{
    while (!span_is_empty(text) && (unsigned char)text.end[-1] <= ' ')
        text.end--;
    if (!span_is_empty(text))
        reader->ends_with_tag = text.end[-1] == '>';
    reader->has_end_tag |= reader->is_done && span_find(text, "</svg>");
}

/* Reads to the end even when nothing more is needed, so that the writer of a pipe does not fail. */
static struct error *parse(struct reader *reader, struct input *input)
{
    AUTO_FREE char *buffer = NEW_ARRAY(char, OVERLAP + CHUNK_SIZE + 1);
    char *chunk = buffer + OVERLAP;
    for (size_t size = CHUNK_SIZE, chunks = 0; size == CHUNK_SIZE && !reader->failure; chunks++) {
        memcpy(buffer, chunk + CHUNK_SIZE - OVERLAP, OVERLAP);
        TRY(input_read(input, chunk, CHUNK_SIZE, &size));
        chunk[size] = '\0';
        size_t blanks = chunks ? 0 : strspn(chunk, " \t\r\n");
        if (!reader->is_done)
            reader->xml.xmlParseChunk(reader->parser, chunk + blanks, (int)(size - blanks), false);
        if (reader->is_done && has_second_document((struct span){buffer, chunk + size}))
            reader->is_followed = true;
        note_last_character(reader, (struct span){chunk, chunk + size});
    }
    reader->is_followed |= reader->has_end_tag && !reader->ends_with_tag;
    if (!reader->is_done)
        reader->xml.xmlParseChunk(reader->parser, NULL, 0, true);
    if (!reader->is_done)
        reader->failure = error_create(ERROR_CORRUPT, "not well-formed XML: it ends too early");
    return error_prefix(TAKE(reader->failure), "%s", input_name(input));
}

static struct error *read_contents(struct reader *reader, const char *name,
                                   const struct text_options *options, struct profile *profile,
                                   struct writer *naming)
{
    if (reader->has_profile)
        return stored_read_packed(written_bytes(&reader->base64), name, options, profile, naming);
    if (reader->is_own)
        return error_create(ERROR_CORRUPT, "its profile has been removed, as SVG optimizers do; "
                                           "use the file as reflame wrote it");
    return drawing_read(&reader->drawing, name, options, profile);
}

struct error *svg_read(struct input *input, const struct text_options *options,
                       struct profile *profile, struct writer *naming)
{
    if (is_html(input_peek(input)))
        return page_read(input, options, profile, naming);
    CLEANUP(reader_free) struct reader reader = {0};
    TRY(start_parser(&reader));
    TRY(parse(&reader, input));
    const char *name = input_name(input);
    if (reader.is_followed)
        report(options->reporter, REPORT_WARNING,
               "%s: another input follows the graph, and is not read; to sum inputs, name each as "
               "an input of its own",
               name);
    return error_prefix(read_contents(&reader, name, options, profile, naming), "%s", name);
}
