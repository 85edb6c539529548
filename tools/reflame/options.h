/* Options, each declared once. Parsing, --help, the man page, the command reference and the shell
 * completions all come from these tables.
 *
 * A group is a table of specs over one struct, which starts zeroed: zero means the default.
 *
 *     static const struct option_spec specs[] = {
 *         {"title", OPTION_TEXT(struct svg_options, title), .value = "TEXT", .help = "..."},
 *         {0},
 *     };
 *     const struct option_group svg_group = {"Picture", specs, sizeof(struct svg_options)};
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(const char *) text_list;

enum option_type {
    OPTION_TYPE_FLAG,
    OPTION_TYPE_TEXT,
    OPTION_TYPE_TEXT_LIST,
    OPTION_TYPE_UNSIGNED,
    OPTION_TYPE_NUMBER,
    OPTION_TYPE_CHOICE,
    OPTION_TYPE_CUSTOM,
};

struct option_spec {
    const char *name; /* Without dashes. NULL ends a table. */
    enum option_type type;
    size_t offset;
    /* What the help calls the value. FILE and DIR make the shells complete those. One name must
     * take a value in every command or in none, since options may come before the command. */
    const char *value;
    const char *help; /* Whole sentences. `Backquotes` mark what the user types. */
    char letter;
    const char *alias;
    double minimum, maximum;    /* For numbers. A maximum of 0 sets no limit. */
    const char *const *choices; /* Ends with NULL. With other types, only offered to complete. */
    /* Called each time that the option is given. `text` lasts for the whole run, and is NULL if
     * the option has no `value`. An error gets the option's name in front, as a usage error. */
    struct error *(*parse)(void *field, const char *text);
};

#define OPTION_FIELD(kind, field_type, owner, field) \
    .type = (kind), .offset = _Generic(((owner *)0)->field, field_type : offsetof(owner, field))

#define OPTION_FLAG(owner, field) OPTION_FIELD(OPTION_TYPE_FLAG, bool, owner, field)
/* If it is given twice, the last one counts. */
#define OPTION_TEXT(owner, field) OPTION_FIELD(OPTION_TYPE_TEXT, const char *, owner, field)
#define OPTION_TEXT_LIST(owner, field) OPTION_FIELD(OPTION_TYPE_TEXT_LIST, text_list, owner, field)
#define OPTION_UNSIGNED(owner, field) OPTION_FIELD(OPTION_TYPE_UNSIGNED, unsigned, owner, field)
#define OPTION_NUMBER(owner, field) OPTION_FIELD(OPTION_TYPE_NUMBER, double, owner, field)
/* The field is an enum, and gets the index in `names`. A name "" cannot be chosen: at index 0 it
 * stands for "not given". */
#define OPTION_CHOICE(owner, field, names) \
    OPTION_FIELD(OPTION_TYPE_CHOICE, unsigned, owner, field), .choices = (names)
#define OPTION_CUSTOM(owner, field, parser) \
    .type = OPTION_TYPE_CUSTOM, .offset = offsetof(owner, field), .parse = (parser)

struct option_group {
    const char *title; /* A heading, such as "Filters". Each group has its own. */
    const struct option_spec *specs;
    size_t size; /* Of the struct. */
    /* Set instead of `size` if the specs fill the struct of that group. */
    const struct option_group *part_of;
    /* Frees what custom parsers put in the struct. May be NULL. */
    void (*release)(void *options);
};

#define EACH_OPTION(spec, group) \
    for (const struct option_spec *spec = (group)->specs; spec->name; spec++)

/* The structs of one run. Zeroed holds the defaults. */
struct option_values {
    VECTOR(struct group_values {
        const struct option_group *group;
        void *options;
    })
    groups;
    VECTOR(text_list *) lists;
};

/* The group's struct, which stays where it is until the values are freed. */
void *option_values_of(struct option_values *values, const struct option_group *group);
/* Stores one use of an option. `text` is NULL if it takes no value. */
MUST_USE struct error *option_values_set(struct option_values *values,
                                         const struct option_group *group,
                                         const struct option_spec *spec, const char *text);
void option_values_free(struct option_values *values);

static inline bool option_takes_value(const struct option_spec *spec)
{
    return spec->value != NULL;
}

/* "a, b or c", to be freed. */
char *option_choices_text(const struct option_spec *spec);
