#include "render/svg/label.h"

#include "base/text.h"

#define ELLIPSIS "\u2026"

enum {
    /* Dropping scopes one by one takes quadratic time, so a longer name is only cut. */
    MAX_PARSED_NAME_LENGTH = 4096
};

struct font font_named(const char *family, double size)
{
    return (struct font){.size = size,
                         .is_monospace =
                             strcasestr(family, "mono") || strcasestr(family, "courier") ||
                             strcasestr(family, "consol") || strcasestr(family, "menlo")};
}

/* As a fraction of the font's size. */
static double character_width(struct font font, const char *text, size_t size)
{
    if (size > 1)
        return text_width(text, size) > 1 || strncmp(text, ELLIPSIS, size) == 0 ? 1 : 0.7;
    if (font.is_monospace)
        return 0.61;
    if (strchr(" ijlI.,:;'|/", *text))
        return 0.32;
    if (strchr("frt()[]-!", *text))
        return 0.41;
    if (strchr("mwMW%@<>+=#&~", *text))
        return 0.92;
    if (strchr("_cksz*", *text))
        return 0.55;
    return *text >= 'A' && *text <= 'Z' ? 0.71 : 0.63;
}

/* The length of the longest start of the text that fits. Takes its width from *room. */
static size_t take_fitting(struct font font, const char *text, double *room)
{
    size_t length = 0;
    while (text[length]) {
        uint32_t code;
        size_t size = utf8_decode(text + length, strnlen(text + length, sizeof code), &code);
        double width = font.size * character_width(font, text + length, size);
        if (width > *room)
            break;
        *room -= width;
        length += size;
    }
    return length;
}

static bool fits(struct font font, const char *text, double room)
{
    return !text[take_fitting(font, text, &room)];
}

double label_width(struct font font, const char *text)
{
    const double plenty = 1e9;
    double room = plenty;
    take_fitting(font, text, &room);
    return plenty - room;
}

void write_start(struct writer *writer, struct font font, const char *text, double room)
{
    if (fits(font, text, room)) {
        write_text(writer, text);
        return;
    }
    room -= font.size;
    size_t length = take_fitting(font, text, &room);
    if (length < 2)
        return;
    write_bytes(writer, text, length);
    write_text(writer, ELLIPSIS);
}

/* "ns::Vec<int>::push" as "ns::Vec<...>::push", or as it is if its brackets do not pair. */
static const char *without_template_arguments(struct writer *scratch, const char *name)
{
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '>' && depth-- == 0)
            return name;
        if (depth == 0)
            write_char(scratch, *at);
        if (*at == '<' && depth++ == 0)
            write_text(scratch, ELLIPSIS);
    }
    return depth ? name : writer_text(scratch);
}

/* "py::run:/srv/app/main.py" as "py::run:main.py". Runtimes put a script's path after its name. */
static const char *without_directory(struct writer *scratch, const char *name)
{
    for (const char *at = name; (at = strchr(at, '/')); at++) {
        if (at > name && (at[-1] == ':' || at[-1] == ' ')) {
            write_format(scratch, "%.*s%s", (int)(at - name), name, strrchr(at, '/') + 1);
            return writer_text(scratch);
        }
    }
    return name;
}

/* What follows the outermost scope, as in "ns::f" or in Java's and Go's "net/http.Get". Or NULL. */
static const char *after_scope(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (at[0] == ':' && at[1] == ':')
            return at + 2;
        if (at[0] == '/' && strchr(at, '.'))
            return at + 1;
    }
    return NULL;
}

void write_label(struct writer *writer, struct font font, const char *name, double room)
{
    CLEANUP(writer_free) struct writer scratch = {0}, shortened = {0};
    if (room < font.size / 2)
        return;
    if (strnlen(name, MAX_PARSED_NAME_LENGTH) == MAX_PARSED_NAME_LENGTH) {
        write_start(writer, font, name, room);
        return;
    }
    if (!fits(font, name, room))
        name = without_directory(&shortened, name);
    if (!fits(font, name, room) && strchr(name, '<'))
        name = without_template_arguments(&scratch, name);
    for (const char *rest; !fits(font, name, room) && (rest = after_scope(name));)
        name = rest;
    write_start(writer, font, name, room);
}
