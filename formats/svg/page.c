/* HTML is not XML, least of all once a browser has saved it, and libxml2's HTML parser predates
 * HTML5. None is needed: the profile is base64 in one element, which is found by its attribute. */
#include "formats/svg/page.h"

#include "formats/svg/stored.h"
#include "formats/text/span.h"
#include "formats/text/transcoder.h"

/* Editors may save a page as UTF-16. What cannot be decoded is left off, and then found missing. */
static struct bytes as_utf8(struct bytes text, struct writer *scratch)
{
    if (!utf16_encoding(text))
        return text;
    utf16_decode(utf16_encoding(text), &text, scratch);
    return written_bytes(scratch);
}

bool is_html(struct bytes head)
{
    CLEANUP(writer_free) struct writer decoded = {0};
    head = as_utf8(head, &decoded);
    const char *markup = head.size ? memchr(head.data, '<', head.size) : NULL;
    size_t left = markup ? head.size - (markup - (const char *)head.data) : 0;
    static const char *const starts[] = {"<!doctype html", "<html"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (left >= strlen(starts[i]) && strncasecmp(markup, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static struct error *find_profile(struct span page, struct bytes *base64)
{
    const char *type = span_find(page, "application/x-reflame");
    if (!type)
        return error_create(ERROR_UNSUPPORTED,
                            "this is a document of <html>, but not a page of `reflame html`");
    const char *tag_end = span_find((struct span){type, page.end}, ">");
    const char *end = tag_end ? span_find((struct span){tag_end, page.end}, "<") : NULL;
    if (!end)
        return error_create(ERROR_CORRUPT, "it ends too early");
    const char *attribute = span_find((struct span){type, tag_end}, "data-version=");
    char version[16] = "";
    if (attribute) {
        attribute += strlen("data-version=");
        attribute += *attribute == '"' || *attribute == '\'';
        for (size_t i = 0; i + 1 < sizeof version && is_digit(attribute[i]); i++)
            version[i] = attribute[i];
    }
    *base64 = (struct bytes){(const uint8_t *)tag_end + 1, end - tag_end - 1};
    return stored_check_version(version);
}

/* As after `cat a.html b.html`. A browser that saves a page may add a comment or an element. */
static bool is_followed(struct span page)
{
    const char *end = span_find(page, "</html>\n");
    if (!end)
        return false;
    page.start = end + strlen("</html>");
    while (!span_is_empty(page) && (unsigned char)*page.start <= ' ')
        page.start++;
    return !span_is_empty(page) && (*page.start != '<' || span_starts_with(page, "<!DOCTYPE") ||
                                    span_starts_with(page, "<?xml"));
}

struct error *page_read(struct input *input, const struct text_options *options,
                        struct profile *profile, struct writer *naming)
{
    struct bytes all, base64 = {0};
    TRY(input_read_all(input, &all));
    CLEANUP(writer_free) struct writer decoded = {0};
    all = as_utf8(all, &decoded);
    const char *text = (const char *)all.data, *name = input_name(input);
    if (is_followed((struct span){text, text + all.size}))
        report(options->reporter, REPORT_WARNING,
               "%s: another input follows the page, and is not read; to sum inputs, name each as "
               "an input of its own",
               name);
    return error_prefix(find_profile((struct span){text, text + all.size}, &base64)
                            ?: stored_read_packed(base64, name, options, profile, naming),
                        "%s", name);
}
