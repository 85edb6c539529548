#include "formats/names/java.h"

#include <limits.h>

static void write_class(struct writer *out, const char *start, const char *end)
{
    for (; start < end; start++)
        write_char(out, (char)(*start == '/' ? '.' : *start));
}

/* Returns what follows the type, or NULL if there is none. */
static const char *write_type(struct writer *out, const char *type)
{
    static const char *const primitives[UCHAR_MAX + 1] = {
        ['B'] = "byte", ['C'] = "char",  ['D'] = "double", ['F'] = "float",   ['I'] = "int",
        ['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
    };
    size_t dimensions = strspn(type, "[");
    const char *last = type += dimensions;
    if (primitives[(uint8_t)*type])
        write_text(out, primitives[(uint8_t)*type]);
    else if (*type == 'L' && (last = strchr(type, ';')))
        write_class(out, type + 1, last);
    else
        return NULL;
    while (dimensions--)
        write_text(out, "[]");
    return last + 1;
}

bool write_if_java(struct writer *out, const char *name, bool signature)
{
    const char *method = *name == 'L' ? strchr(name, ';') : NULL;
    const char *open = method ? strchr(method, '(') : NULL, *at = open;
    /* perf-map-agent puts "." or "::" after the class. Those names are meant to be read as they
     * are. */
    if (!open || method[1] == '.' || method[1] == ':')
        return false;
    CLEANUP(writer_free) struct writer parameters = {0};
    for (at++; at && *at != ')'; at = write_type(&parameters, at))
        write_text(&parameters, parameters.size ? ", " : "");
    CLEANUP(writer_free) struct writer result = {0};
    const char *end = at ? write_type(&result, at + 1) : NULL;
    if (!end || *end)
        return false;
    write_class(out, name + 1, method);
    write_char(out, '.');
    write_bytes(out, method + 1, open - method - 1);
    if (signature)
        write_format(out, "(%s)", writer_text(&parameters));
    return true;
}
