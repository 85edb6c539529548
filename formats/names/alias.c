#include "formats/names/alias.h"

#include <string.h>

static size_t leading_underscores(const struct alias *alias)
{
    size_t count = 0;
    while (count < alias->length && alias->name[count] == '_')
        count++;
    return count;
}

int alias_compare(const struct alias *a, const struct alias *b)
{
    if (a->scope != b->scope)
        return COMPARE(a->scope, b->scope);
    if (a->old_version != b->old_version)
        return COMPARE(a->old_version, b->old_version);
    size_t a_underscores = leading_underscores(a), b_underscores = leading_underscores(b);
    if (a_underscores != b_underscores)
        return COMPARE(a_underscores, b_underscores);
    if (a->weak != b->weak)
        return COMPARE(a->weak, b->weak);
    if (a->length != b->length)
        return COMPARE(a->length, b->length);
    return memcmp(a->name, b->name, a->length);
}
