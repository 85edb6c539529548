#include "tools/reflame/arguments.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/writer.h"
#include "tools/reflame/suggest.h"

/* An option as it was typed: "--name" or "-n". */
struct option_key {
    const char *name;
    size_t length;
    bool is_letter;
};

struct found_option {
    const struct option_group *group;
    const struct option_spec *spec;
};

struct option_use {
    struct option_key key;
    const char *value;
    const char *next_word;
};

/* The words, sorted into options and operands before the command is known. */
struct scan {
    VECTOR(struct option_use) uses;
    text_list *operands;
    bool may_name_command; /* The first operand came before any "--". */
};

static bool spells(struct option_key key, const char *name)
{
    return name && strlen(name) == key.length && memcmp(name, key.name, key.length) == 0;
}

static struct found_option find_in_group(const struct option_group *group, struct option_key key)
{
    EACH_OPTION (spec, group) {
        if (key.is_letter ? spec->letter == *key.name
                          : spells(key, spec->name) || spells(key, spec->alias))
            return (struct found_option){group, spec};
    }
    return (struct found_option){0};
}

static struct found_option find_option(const struct command *command, struct option_key key)
{
    struct found_option found = find_in_group(&general_group, key);
    for (size_t i = 0; !found.spec && command && command_group(command, i); i++)
        found = find_in_group(command_group(command, i), key);
    return found;
}

static const struct option_spec *find_in_any_command(struct option_key key)
{
    const struct option_spec *spec = find_option(NULL, key).spec;
    for (size_t i = 0; !spec && all_commands[i]; i++)
        spec = find_option(all_commands[i], key).spec;
    return spec;
}

static char *key_text(struct option_key key)
{
    return mem_format("%s%.*s", key.is_letter ? "-" : "--", (int)key.length, key.name);
}

/* Returns the first word that the option did not use. */
static char *const *scan_option(struct scan *scan, struct option_key key, const char *attached,
                                char *const *rest)
{
    const struct option_spec *spec = find_in_any_command(key);
    struct option_use use = {.key = key, .value = attached, .next_word = *rest};
    if (!attached && spec && option_takes_value(spec) && *rest)
        use.value = *rest++;
    VECTOR_PUSH(&scan->uses, use);
    return rest;
}

static char *const *scan_letters(struct scan *scan, const char *letters, char *const *rest)
{
    for (; *letters; letters++) {
        struct option_key key = {.name = letters, .length = 1, .is_letter = true};
        const struct option_spec *spec = find_in_any_command(key);
        if (!spec || option_takes_value(spec))
            return scan_option(scan, key, letters[1] ? letters + 1 : NULL, rest);
        rest = scan_option(scan, key, NULL, rest);
    }
    return rest;
}

static struct error *scan_words(struct scan *scan, char *const *words)
{
    bool options_ended = false;
    while (*words) {
        const char *word = *words++;
        if (options_ended || word[0] != '-' || !word[1]) {
            scan->may_name_command |= !options_ended;
            VECTOR_PUSH(scan->operands, word);
            continue;
        }
        bool is_long = word[1] == '-';
        const char *name = word + 1 + is_long;
        struct option_key key = {.name = name, .length = strcspn(name, "="), .is_letter = false};
        if (is_long && !*name)
            options_ended = true;
        else if (is_long)
            words = scan_option(scan, key, name[key.length] ? name + key.length + 1 : NULL, words);
        else if (find_in_any_command(key))
            return error_create(ERROR_USAGE, "unknown option %s; did you mean -%s?", word, word);
        else
            words = scan_letters(scan, name, words);
    }
    return NULL;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static struct error *unknown_command(const char *word, const char *complaint)
{
    if (suggest_for_habit(word))
        return error_create(ERROR_USAGE, "'%s' is %s; %s", word, complaint,
                            suggest_for_habit(word));
    struct suggestion suggestion = {.typed = word};
    EACH_COMMAND (command)
        suggestion_offer(&suggestion, command->name);
    suggestion_offer(&suggestion, "help");
    if (suggestion.best)
        return error_create(ERROR_USAGE, "'%s' is %s; did you mean '%s'?", word, complaint,
                            suggestion.best);
    return error_create(ERROR_USAGE, "'%s' is %s; `reflame --help` lists the commands", word,
                        complaint);
}

static struct error *choose_help_topic(struct run *run, struct general_options *general)
{
    general->help = true;
    const char *topic = run->operands.count > 1 ? run->operands.items[1] : "help";
    run->command = command_find(topic);
    if (run->command || strcmp(topic, "help") == 0)
        return NULL;
    return unknown_command(topic, "not a command");
}

/* Leaves the command NULL if the first operand is an input of the default command. */
static struct error *choose_command(struct run *run, struct general_options *general)
{
    text_list *operands = &run->operands;
    const char *word = operands->items[0];
    if (strcmp(word, "help") == 0)
        return choose_help_topic(run, general);
    run->command = command_find(word);
    if (run->command) {
        operands->count--;
        memmove((void *)operands->items, (void *)(operands->items + 1),
                operands->count * sizeof(const char *));
    } else if (!is_standard_stream(word) && !strpbrk(word, "./") && !exists(word)) {
        return unknown_command(word, "neither a command nor a file");
    }
    return NULL;
}

static struct error *unknown_option(const struct command *command, struct option_key key)
{
    AUTO_FREE char *typed = key_text(key);
    CLEANUP(writer_free) struct writer owners = {0};
    EACH_COMMAND (other) {
        if (find_option(other, key).spec)
            write_format(&owners, "%s%s", owners.size ? ", " : "", other->name);
    }
    if (owners.size)
        return error_create(ERROR_USAGE, "%s is not an option of %s, but of %s", typed,
                            command->name, writer_text(&owners));
    if (suggest_for_habit(typed))
        return error_create(ERROR_USAGE, "unknown option %s; %s", typed, suggest_for_habit(typed));

    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    EACH_GROUP (group, command) {
        EACH_OPTION (spec, group) {
            suggestion_offer(&suggestion, spec->name);
            if (spec->alias)
                suggestion_offer(&suggestion, spec->alias);
        }
    }
    if (suggestion.best)
        return error_create(ERROR_USAGE, "unknown option %s; did you mean --%s?", typed,
                            suggestion.best);
    return error_create(ERROR_USAGE, "unknown option %s; `reflame help %s` lists the options",
                        typed, command->name);
}

static bool is_number_list(const char *word)
{
    return word && *word && !word[strspn(word, "0123456789,")];
}

/* perf's `--pid 1234` selects samples, but stackcollapse-perf.pl's --pid, which is the one here,
 * only labels them. */
static struct error *check_flag(const struct command *command, const struct option_spec *spec,
                                const struct option_use *use)
{
    const char *value = use->value;
    if (!value && is_number_list(use->next_word) && !exists(use->next_word))
        value = use->next_word;
    AUTO_FREE char *name = mem_format("only-%s", spec->name);
    const struct option_spec *filter =
        find_option(command,
                    (struct option_key){.name = name, .length = strlen(name), .is_letter = false})
            .spec;
    if (value && filter && option_takes_value(filter))
        return error_create(ERROR_USAGE, "--%s takes no value; to select samples, use --%s %s",
                            spec->name, name, value);
    return use->value ? error_create(ERROR_USAGE, "--%s takes no value", spec->name) : NULL;
}

static struct error *apply_option(struct run *run, const struct command *command,
                                  const struct option_use *use)
{
    struct found_option found = find_option(command, use->key);
    if (!found.spec)
        return unknown_option(command, use->key);
    AUTO_FREE char *typed = key_text(use->key);
    if (!option_takes_value(found.spec))
        TRY(check_flag(command, found.spec, use));
    else if (!use->value)
        return error_create(ERROR_USAGE, "%s needs a value: %s %s", typed, typed,
                            found.spec->value);
    struct error *error = option_values_set(&run->values, found.group, found.spec, use->value);
    if (error)
        error->kind = ERROR_USAGE;
    return error_prefix(error, "%s", typed);
}

static const char *default_input(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" : DEFAULT_INPUT;
}

static struct error *check_operands(struct run *run)
{
    static const struct {
        size_t least, most;
    } counts[] = {
        [OPERANDS_INPUTS] = {0, SIZE_MAX},
        [OPERANDS_ONE_INPUT] = {0, 1},
        [OPERANDS_TWO_INPUTS] = {0, SIZE_MAX}, /* The command checks, as it depends on options. */
        [OPERANDS_FILE_FIRST] = {1, SIZE_MAX},
    };
    const struct command *command = run->command;
    size_t count = run->operands.count;
    bool too_few = count < counts[command->operands].least;
    if (too_few || count > counts[command->operands].most)
        return error_create(ERROR_USAGE, "too %s operands; usage: reflame %s %s",
                            too_few ? "few" : "many", command->name,
                            command_operand_names(command));
    run->input_is_default = count == 0 && command->operands != OPERANDS_TWO_INPUTS;
    if (run->input_is_default)
        VECTOR_PUSH(&run->operands, default_input());
    return arguments_check_streams(run);
}

static struct error *interpret(struct run *run, struct scan *scan)
{
    struct general_options *general = run_options(run, &general_group);
    run->general = general;
    if (scan->may_name_command)
        TRY(choose_command(run, general));
    VECTOR_EACH (use, &scan->uses) {
        general->help |= spells(use->key, use->key.is_letter ? "h" : "help");
        general->version |= spells(use->key, "version");
    }
    if (general->help || general->version)
        return NULL;

    if (!run->command)
        run->command = command_find(DEFAULT_COMMAND);
    VECTOR_EACH (use, &scan->uses)
        TRY(apply_option(run, run->command, use));
    general->threads = general->threads ?: parallel_cores();
    return check_operands(run);
}

struct error *arguments_parse(struct run *run, char *const *words)
{
    struct scan scan = {.operands = &run->operands};
    struct error *error = scan_words(&scan, words);
    if (!error)
        error = interpret(run, &scan);
    VECTOR_FREE(&scan.uses);
    return error;
}

struct error *arguments_check_streams(const struct run *run)
{
    size_t streams = 0;
    VECTOR_EACH (operand, &run->operands)
        streams += is_standard_stream(*operand);
    return streams > 1 ? error_create(ERROR_USAGE, "standard input (-) can be read only once")
                       : NULL;
}
