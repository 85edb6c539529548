#include "render/svg/markup.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"

/* The output keeps its own failures, so libxml2 can only fail for want of memory. */
static void check(int result)
{
    if (result < 0)
        mem_exhausted();
}

static int pass_on(void *output, const char *data, int size)
{
    write_bytes(output, data, size);
    return size;
}

void markup_begin_fragment(struct markup *markup, const struct xml_library *xml,
                           struct writer *output)
{
    xmlOutputBufferPtr buffer = xml->xmlOutputBufferCreateIO(pass_on, NULL, output, NULL);
    *markup = (struct markup){.xml = *xml, .writer = buffer ? xml->xmlNewTextWriter(buffer) : NULL};
    if (!markup->writer)
        mem_exhausted();
}

void markup_end_fragment(struct markup *markup)
{
    markup->xml.xmlFreeTextWriter(markup->writer);
    writer_free(&markup->scratch);
}

void markup_begin(struct markup *markup, const struct xml_library *xml, struct writer *output)
{
    markup_begin_fragment(markup, xml, output);
    check(markup->xml.xmlTextWriterStartDocument(markup->writer, NULL, NULL, NULL));
}

void markup_end(struct markup *markup)
{
    check(markup->xml.xmlTextWriterEndDocument(markup->writer));
    markup_end_fragment(markup);
}

void markup_open(struct markup *markup, const char *element)
{
    check(markup->xml.xmlTextWriterStartElement(markup->writer, BAD_CAST element));
}

void markup_close(struct markup *markup)
{
    check(markup->xml.xmlTextWriterEndElement(markup->writer));
}

void markup_close_line(struct markup *markup)
{
    markup_close(markup);
    markup_line_break(markup);
}

/* Lasts until the next call. */
static const xmlChar *make_safe(struct markup *markup, const char *text)
{
    markup->scratch.size = 0;
    write_safe_text(&markup->scratch, text);
    return BAD_CAST writer_text(&markup->scratch);
}

static void write_attribute(struct markup *markup, const char *name, const xmlChar *value)
{
    check(markup->xml.xmlTextWriterWriteAttribute(markup->writer, BAD_CAST name, value));
}

void markup_attribute(struct markup *markup, const char *name, const char *value)
{
    write_attribute(markup, name, make_safe(markup, value));
}

void markup_format(struct markup *markup, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = mem_vformat(format, arguments);
    va_end(arguments);
    markup_attribute(markup, name, value);
}

void write_coordinate(struct writer *writer, double value)
{
    if (value < 0)
        write_char(writer, '-');
    write_weight(writer, llround(fabs(value) * 100), 2);
}

void markup_number(struct markup *markup, const char *name, double value)
{
    markup->scratch.size = 0;
    write_coordinate(&markup->scratch, value);
    write_attribute(markup, name, BAD_CAST writer_text(&markup->scratch));
}

void markup_text(struct markup *markup, const char *text)
{
    check(markup->xml.xmlTextWriterWriteString(markup->writer, make_safe(markup, text)));
}

void markup_line_break(struct markup *markup)
{
    markup_raw(markup, "\n", 1);
}

void markup_comment(struct markup *markup, const char *text)
{
    CLEANUP(writer_free) struct writer comment = {0};
    write_char(&comment, ' ');
    for (const xmlChar *at = make_safe(markup, text); *at; at++) {
        write_char(&comment, (char)*at);
        /* A comment cannot hold "--". */
        if (at[0] == '-' && at[1] == '-')
            write_char(&comment, ' ');
    }
    write_char(&comment, ' ');
    check(markup->xml.xmlTextWriterWriteComment(markup->writer, BAD_CAST writer_text(&comment)));
    markup_line_break(markup);
}

void markup_cdata(struct markup *markup, const char *text)
{
    check(markup->xml.xmlTextWriterWriteCDATA(markup->writer, BAD_CAST text));
}

void markup_raw(struct markup *markup, const char *text, size_t length)
{
    check(markup->xml.xmlTextWriterWriteRawLen(markup->writer, BAD_CAST text, (int)length));
}
