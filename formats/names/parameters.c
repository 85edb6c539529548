#include "formats/names/parameters.h"

#include <ctype.h>
#include <string.h>

static bool ends_with(const char *text, size_t length, const char *suffix)
{
    size_t size = strlen(suffix);
    return length >= size && memcmp(text + length - size, suffix, size) == 0;
}

/* Where the bracket opens that the text's last byte closes, or 0. */
static size_t opening_bracket(const char *text, size_t length, char open)
{
    size_t depth = 0;
    for (size_t at = length; at--;) {
        depth += text[at] == text[length - 1];
        if (text[at] == open && !--depth)
            return at;
    }
    return 0;
}

size_t length_without_clone_suffixes(const char *name, size_t length)
{
    static const char clone[] = " [clone ";
    while (ends_with(name, length, "]")) {
        size_t open = opening_bracket(name, length, '[');
        if (!open || length - open < sizeof clone ||
            memcmp(name + open - 1, clone, strlen(clone)) != 0)
            break;
        length = open - 1;
    }
    return length;
}

static size_t without_qualifiers(const char *name, size_t length)
{
    /* From the last to the first, as demanglers order them. D's follow C++'s. */
    static const char *const qualifiers[] = {" &&",    " &",         " restrict", " volatile",
                                             " const", " immutable", " inout",    " shared"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (ends_with(name, length, qualifiers[i]))
            length -= strlen(qualifiers[i]);
    return length;
}

static bool ends_with_word(const char *text, size_t length, const char *word)
{
    if (!ends_with(text, length, word))
        return false;
    size_t start = length - strlen(word);
    return !start || !(isalnum((unsigned char)text[start - 1]) || text[start - 1] == '_');
}

size_t length_without_parameters(const char *name, size_t length)
{
    size_t end = without_qualifiers(name, length_without_clone_suffixes(name, length));
    if (!ends_with(name, end, ")"))
        return length;
    size_t open = opening_bracket(name, end, '(');
    /* A parameter list follows a name directly. */
    if (!open || strchr(" .:", name[open - 1]))
        return length;
    if (end - open == 2 && ends_with_word(name, open, "operator"))
        return length;
    return open;
}
