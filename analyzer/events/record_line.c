#include "analyzer/events/record_line.h"

#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/vector.h"

enum value_use {
    NO_VALUE,
    NEEDS_VALUE,
    MAY_HAVE_VALUE, /* Only when it is attached. */
};

/* The options of `perf record` that the parser must know: those that take a value, those that
 * advice removes, and those whose name is a prefix of another's. */
static const struct perf_option {
    const char *name;
    char letter;
    enum value_use value;
} perf_options[] = {
    {"call-graph", 'g', NO_VALUE},
    {"call-graph", 0, NEEDS_VALUE},
    {"count", 'c', NEEDS_VALUE},
    {"cpu", 'C', NEEDS_VALUE},
    {"delay", 'D', NEEDS_VALUE},
    {"event", 'e', NEEDS_VALUE},
    {"freq", 'F', NEEDS_VALUE},
    {"cgroup", 'G', NEEDS_VALUE},
    {"branch-filter", 'j', NEEDS_VALUE},
    {"clockid", 'k', NEEDS_VALUE},
    {"mmap-pages", 'm', NEEDS_VALUE},
    {"output", 'o', NEEDS_VALUE},
    {"pid", 'p', NEEDS_VALUE},
    {"realtime", 'r', NEEDS_VALUE},
    {"tid", 't', NEEDS_VALUE},
    {"uid", 'u', NEEDS_VALUE},
    {"intr-regs", 'I', MAY_HAVE_VALUE},
    {"snapshot", 'S', MAY_HAVE_VALUE},
    {"compression-level", 'z', MAY_HAVE_VALUE},
    {"no-buildid", 'B', NO_VALUE},
    {"no-buildid-cache", 'N', NO_VALUE},
    {"off-cpu", 0, NO_VALUE},
    {"overwrite", 0, NO_VALUE},
    {"all-cpus", 'a', NO_VALUE},
    {"switch-output", 0, MAY_HAVE_VALUE},
    {"affinity", 0, NEEDS_VALUE},
    {"clang-opt", 0, NEEDS_VALUE},
    {"clang-path", 0, NEEDS_VALUE},
    {"control", 0, NEEDS_VALUE},
    {"filter", 0, NEEDS_VALUE},
    {"max-size", 0, NEEDS_VALUE},
    {"mmap-flush", 0, NEEDS_VALUE},
    {"num-thread-synthesize", 0, NEEDS_VALUE},
    {"off-cpu-thresh", 0, NEEDS_VALUE},
    {"proc-map-timeout", 0, NEEDS_VALUE},
    {"setup-filter", 0, NEEDS_VALUE},
    {"switch-max-files", 0, NEEDS_VALUE},
    {"switch-output-event", 0, NEEDS_VALUE},
    {"synth", 0, NEEDS_VALUE},
    {"vmlinux", 0, NEEDS_VALUE},
};

/* One option, with bundles such as -ag taken apart. */
struct used_option {
    char letter; /* Or 0, and `word` is a long option, with any "=value". */
    const char *word;
    const char *name; /* Not terminated. NULL for an unknown letter. */
    size_t name_length;
    const char *value; /* Or NULL. */
    bool value_is_apart;
};

struct parsed_line {
    VECTOR(struct used_option) options;
    size_t first; /* The index of the word after "record"; 0 if there is none. */
    size_t rest;  /* Of the first word that is not perf's. */
};

static void parsed_line_free(struct parsed_line *line)
{
    VECTOR_FREE(&line->options);
}

static bool is_called(const struct used_option *option, const char *name)
{
    return option->name && strlen(name) == option->name_length &&
           memcmp(option->name, name, option->name_length) == 0;
}

/* perf accepts any unambiguous prefix of an option's name. */
static struct perf_option find_long(const char *name, size_t length)
{
    struct perf_option found = {0};
    for (size_t i = 0; i < COUNT_OF(perf_options); i++)
        if (strncmp(perf_options[i].name, name, length) == 0 &&
            (!found.name || strlen(perf_options[i].name) <= strlen(found.name)))
            found = perf_options[i];
    return found;
}

static void parse_long(const char *word, const char *next, struct parsed_line *line)
{
    size_t length = strcspn(word + 2, "=");
    struct perf_option known = find_long(word + 2, length);
    struct used_option used = {
        .word = word,
        .name = known.name ?: word + 2,
        .name_length = known.name ? strlen(known.name) : length,
    };
    if (word[2 + length]) {
        used.value = word + 2 + length + 1;
    } else if (known.value == NEEDS_VALUE) {
        used.value = next;
        used.value_is_apart = next;
    }
    VECTOR_PUSH(&line->options, used);
}

static void parse_bundle(const char *word, const char *next, struct parsed_line *line)
{
    for (const char *letter = word + 1; *letter; letter++) {
        struct perf_option known = {0};
        for (size_t i = 0; i < COUNT_OF(perf_options); i++)
            if (perf_options[i].letter == *letter)
                known = perf_options[i];
        struct used_option used = {
            .letter = *letter,
            .word = word,
            .name = known.name,
            .name_length = known.name ? strlen(known.name) : 0,
        };
        used.value_is_apart = known.value == NEEDS_VALUE && !letter[1] && next;
        if (used.value_is_apart || (known.value != NO_VALUE && letter[1]))
            used.value = used.value_is_apart ? next : letter + 1;
        VECTOR_PUSH(&line->options, used);
        if (used.value)
            return;
    }
}

static struct parsed_line parse(const char *const *words, size_t count)
{
    struct parsed_line line = {0};
    for (size_t i = 1; i < count && !line.first; i++)
        if (strcmp(words[i], "record") == 0)
            line.first = line.rest = i + 1;
    while (line.first && line.rest < count) {
        const char *word = words[line.rest];
        if (word[0] != '-' || !word[1] || strcmp(word, "--") == 0)
            break;
        const char *next = ++line.rest < count ? words[line.rest] : NULL;
        (word[1] == '-' ? parse_long : parse_bundle)(word, next, &line);
        line.rest += VECTOR_LAST(&line.options).value_is_apart;
    }
    return line;
}

const char *record_line_value(const char *const *words, size_t count, const char *option)
{
    CLEANUP(parsed_line_free) struct parsed_line line = parse(words, count);
    const char *value = NULL;
    VECTOR_EACH (used, &line.options)
        if (is_called(used, option))
            value = used->value ? used->value : "";
    return value;
}

static size_t program_index(const struct parsed_line *line, const char *const *words, size_t count)
{
    return line->rest + (line->rest < count && strcmp(words[line->rest], "--") == 0);
}

const char *record_line_program(const char *const *words, size_t count)
{
    CLEANUP(parsed_line_free) struct parsed_line line = parse(words, count);
    size_t index = program_index(&line, words, count);
    return line.first && index < count ? words[index] : NULL;
}

static void write_next_word(struct writer *out, const char *word)
{
    write_char(out, ' ');
    write_pasteable(out, word);
}

static void write_option(struct writer *out, const struct used_option *option)
{
    bool is_attached = option->value && !option->value_is_apart;
    AUTO_FREE char *word =
        option->letter ? mem_format("-%c%s", option->letter, is_attached ? option->value : "")
                       : mem_strdup(option->word);
    write_next_word(out, word);
    if (option->value_is_apart)
        write_next_word(out, option->value);
}

static bool is_removed(const struct used_option *option, const char *const *removed)
{
    for (; removed && *removed; removed++)
        if (is_called(option, *removed))
            return true;
    /* The rest of the pipeline was not recorded, and the terminal is no place for the data. */
    return is_called(option, "output") && option->value && strcmp(option->value, "-") == 0;
}

void write_record_line(struct writer *out, const char *const *words, size_t count,
                       struct record_change change)
{
    static const char *const usual[] = {"perf", "record", "--call-graph", "dwarf", "--", "PROGRAM"};
    CLEANUP(parsed_line_free) struct parsed_line line = parse(words, count);
    if (!line.first) {
        words = usual;
        count = COUNT_OF(usual);
        line = parse(words, count);
    }
    write_text(out, "perf");
    for (size_t i = 1; i < line.first; i++)
        write_next_word(out, words[i]);
    if (change.added)
        write_format(out, " %s", change.added);
    VECTOR_EACH (option, &line.options)
        if (!is_removed(option, change.removed))
            write_option(out, option);
    if (change.appended)
        write_format(out, " %s", change.appended);
    for (size_t i = line.rest, program = program_index(&line, words, count); i < count; i++) {
        if (i == program && change.before_program)
            write_format(out, " %s", change.before_program);
        write_next_word(out, words[i]);
        if (i == program && change.after_program)
            write_format(out, " %s", change.after_program);
    }
}
