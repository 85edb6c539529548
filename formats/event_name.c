#include "formats/event_name.h"

#include <string.h>

#include "base/text.h"

static struct bytes without_modifiers(const char *name, size_t length)
{
    const char *colon = memrchr(name, ':', length);
    /* A tracepoint's name has a colon too, but none is spelled in these letters alone. */
    if (colon && colon + 1 + strspn(colon + 1, "ukhIGHpPSDWebR") >= name + length)
        length = colon - name;
    return (struct bytes){(const uint8_t *)name, length};
}

struct bytes event_name_stem(const char *name)
{
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    if (open == close)
        return without_modifiers(name, strlen(name));
    if (text_starts_with(name, "cpu/") || text_starts_with(name, "cpu_") ||
        text_starts_with(name, "armv") || text_starts_with(name, "apple_"))
        return without_modifiers(open + 1, close - open - 1);
    /* In "cpu-clock/freq=99/" the name comes first; in "ibs_op/cnt_ctl=1/" that is as good. */
    bool has_settings = memchr(open, '=', close - open);
    return (struct bytes){(const uint8_t *)name, has_settings ? open - name : close + 1 - name};
}

bool event_names_share_stem(const char *a, const char *b)
{
    struct bytes first = event_name_stem(a), second = event_name_stem(b);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

bool event_name_matches(const char *wanted, const char *name)
{
    return strcmp(wanted, name) == 0 ||
           (event_name_stem(wanted).size == strlen(wanted) && event_names_share_stem(wanted, name));
}
