/* Writes XML through libxml2. Text and values may hold any bytes: they are made safe (base/text.h)
 * and escaped. */
#pragma once

#include "base/writer.h"
#include "formats/svg/xml.h"

struct markup {
    struct xml_library xml;
    xmlTextWriterPtr writer;
    struct writer scratch;
};

/* Starts the document. */
void markup_begin(struct markup *markup, const struct xml_library *xml, struct writer *output);
/* Closes the open elements and the document, and frees all. */
void markup_end(struct markup *markup);

/* The same for elements that markup_raw() is to put into a document. They must all be closed. */
void markup_begin_fragment(struct markup *markup, const struct xml_library *xml,
                           struct writer *output);
void markup_end_fragment(struct markup *markup);

void markup_open(struct markup *markup, const char *element);
void markup_close(struct markup *markup);
/* As markup_close, then breaks the line. */
void markup_close_line(struct markup *markup);

void markup_attribute(struct markup *markup, const char *name, const char *value);
void markup_format(struct markup *markup, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
void markup_number(struct markup *markup, const char *name, double value);

void markup_text(struct markup *markup, const char *text);
void markup_line_break(struct markup *markup);
void markup_comment(struct markup *markup, const char *text);
/* For the program's own text, which is neither checked nor escaped. */
void markup_cdata(struct markup *markup, const char *text);
void markup_raw(struct markup *markup, const char *text, size_t length);

/* Rounded to hundredths, with no trailing zeros. */
void write_coordinate(struct writer *writer, double value);
