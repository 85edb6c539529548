/* libxml2, loaded when it is first needed: with the ICU libraries that it brings, loading it takes
 * several times as long as all the rest of start-up. */
#pragma once

#include <libxml/parser.h>
#include <libxml/xmlwriter.h>

#include "base/library.h"

#define XML_FUNCTIONS(X)           \
    X(xmlCreatePushParserCtxt)     \
    X(xmlCtxtUseOptions)           \
    X(xmlFreeDoc)                  \
    X(xmlFreeParserCtxt)           \
    X(xmlFreeTextWriter)           \
    X(xmlInitParser)               \
    X(xmlNewTextWriter)            \
    X(xmlOutputBufferCreateIO)     \
    X(xmlParseChunk)               \
    X(xmlSetStructuredErrorFunc)   \
    X(xmlStopParser)               \
    X(xmlTextWriterEndDocument)    \
    X(xmlTextWriterEndElement)     \
    X(xmlTextWriterStartDocument)  \
    X(xmlTextWriterStartElement)   \
    X(xmlTextWriterWriteAttribute) \
    X(xmlTextWriterWriteCDATA)     \
    X(xmlTextWriterWriteComment)   \
    X(xmlTextWriterWriteRawLen)    \
    X(xmlTextWriterWriteString)

struct xml_library {
    XML_FUNCTIONS(LIBRARY_MEMBER)
};

/* The library then stays loaded. */
MUST_USE struct error *xml_library_load(struct xml_library *library);
