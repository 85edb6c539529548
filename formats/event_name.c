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

/* The settings that perf accepts between slashes without a value. */
static bool is_bare_setting(const char *term, size_t length)
{
    static const char *const settings[] = {"inherit", "no-inherit", "overwrite", "no-overwrite",
                                           "percore", "aux-output", "time"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (strlen(settings[i]) == length && memcmp(term, settings[i], length) == 0)
            return true;
    }
    return false;
}

/* perf has two spellings with slashes: "PMU/EVENT,SETTINGS/" and "EVENT/SETTINGS/". */
struct bytes event_name_stem(const char *name)
{
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    if (open == close)
        return without_modifiers(name, strlen(name));
    const char *term = open + 1;
    size_t length = strcspn(term, ",/");
    if (length && !memchr(term, '=', length) && !is_bare_setting(term, length))
        return without_modifiers(term, length);
    /* In "cpu/event=0x3c,umask=1/", the settings are all that tells what is counted. */
    if (text_starts_with(name, "cpu/") || text_starts_with(name, "cpu_") ||
        text_starts_with(name, "armv") || text_starts_with(name, "apple_"))
        return without_modifiers(term, close - term);
    return (struct bytes){(const uint8_t *)name, length ? open - name : close + 1 - name};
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
