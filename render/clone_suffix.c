#include "render/clone_suffix.h"

#include "base/text.h"

#define DIGITS "0123456789"

/* Each may be followed by ".NUMBER". A dot alone is not enough, since Go, Java and Python have dots
 * in their names, and so some words count only with their number. */
static const struct clone_word {
    const char *word;
    bool needs_number;
} clone_words[] = {
    /* GCC */
    {".cold", false},
    {".constprop", true},
    {".isra", true},
    {".part", true},
    {".lto_priv", true},
    {".localalias", false},
    {".clone", true},
    /* LLVM: ThinLTO, -funique-internal-linkage-names, function specialization and merging. */
    {".llvm", true},
    {".__uniq", true},
    {".__part", true},
    {".specialized", true},
    {".argprom", false},
    {".argelim", false},
    {".Tgm", false},
    /* BOLT */
    {".warm", true},
    {".org", true},
};

static size_t number_length(const char *text)
{
    size_t digits = *text == '.' ? strspn(text + 1, DIGITS) : 0;
    return digits ? digits + 1 : 0;
}

/* The length of the clone suffixes at the start of the text. */
static size_t suffixes_length(const char *text)
{
    const char *at = text;
    for (size_t i = 0; i < COUNT_OF(clone_words);) {
        size_t length = strlen(clone_words[i].word), number = 0;
        bool matches = strncmp(at, clone_words[i].word, length) == 0;
        if (matches)
            number = number_length(at + length);
        if (!matches || (clone_words[i].needs_number && !number)) {
            i++;
            continue;
        }
        for (at += length; number; number = number_length(at))
            at += number;
        i = 0;
    }
    return at - text;
}

/* A name ends here, or goes on with what --lines, a tag or a symbol version adds. */
static bool ends_name(const char *text)
{
    return !*text || *text == ':' || *text == '@' || text_starts_with(text, "_[");
}

/* LTO and nested functions number local symbols: "helper.12". Go's closures, "main.f.func1.2", and
 * file names in brackets have more dots. */
static bool is_numbered_local(const char *name, const char *dot)
{
    return name[0] != '[' && strchr(name, '.') == dot && !memchr(name, ' ', dot - name) &&
           !memchr(name, '/', dot - name);
}

/* The length of the suffix at `at`, if there is one. */
static size_t suffix_at(const char *name, const char *at)
{
    if (text_starts_with(at, " [clone .")) {
        const char *end = strchr(at, ']');
        return end ? end + 1 - at : 0;
    }
    /* The JVM ends the name of a lambda's class with its address: "App$$Lambda/0x00007f3e38002000".
     */
    if (text_starts_with(at, "/0x") && memchr(name, '$', at - name))
        return strlen("/0x") + strspn(at + strlen("/0x"), DIGITS "abcdef");
    if (*at != '.' || at == name)
        return 0;
    size_t length = number_length(at);
    if (length && !is_numbered_local(name, at))
        return 0;
    length += suffixes_length(at + length);
    return ends_name(at + length) ? length : 0;
}

bool write_without_clone_suffix(struct writer *writer, const char *name)
{
    bool is_sure = true;
    for (const char *at = name; *at;) {
        size_t skipped = suffix_at(name, at);
        size_t kept = skipped ? 0 : 1 + strcspn(at + 1, ". /");
        write_bytes(writer, at, kept);
        if (skipped && *at == '.' && strcspn(at, DIGITS) >= skipped)
            is_sure = false;
        at += skipped + kept;
    }
    return is_sure;
}
