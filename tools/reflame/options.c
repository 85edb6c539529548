#include "tools/reflame/options.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>

#include "base/writer.h"

void *option_values_of(struct option_values *values, const struct option_group *group)
{
    if (group->part_of)
        group = group->part_of;
    VECTOR_EACH (known, &values->groups) {
        if (known->group == group)
            return known->options;
    }
    VECTOR_PUSH(&values->groups, (struct group_values){group, mem_alloc(1, group->size)});
    return VECTOR_LAST(&values->groups).options;
}

void option_values_free(struct option_values *values)
{
    VECTOR_EACH (list, &values->lists)
        VECTOR_FREE(*list);
    VECTOR_EACH (known, &values->groups) {
        if (known->group->release)
            known->group->release(known->options);
        free(known->options);
    }
    VECTOR_FREE(&values->lists);
    VECTOR_FREE(&values->groups);
}

char *option_choices_text(const struct option_spec *spec)
{
    CLEANUP(writer_free) struct writer text = {0};
    for (const char *const *choice = spec->choices; *choice; choice++) {
        if (text.size)
            write_text(&text, choice[1] ? ", " : " or ");
        write_text(&text, *choice);
    }
    return mem_strdup(writer_text(&text));
}

static struct error *parse_choice(const struct option_spec *spec, const char *text, unsigned *index)
{
    for (unsigned i = 0; *text && spec->choices[i]; i++) {
        if (strcmp(spec->choices[i], text) == 0) {
            *index = i;
            return NULL;
        }
    }
    AUTO_FREE char *choices = option_choices_text(spec);
    return error_create(ERROR_USAGE, "'%s' is not one of %s", text, choices);
}

static struct error *parse_number(const struct option_spec *spec, const char *text, double *number)
{
    bool whole = spec->type == OPTION_TYPE_UNSIGNED;
    char *end;
    *number = strtod(text, &end);
    if (end > text && *end == '%' && strcmp(spec->value, "PERCENT") == 0)
        end++;
    if (end == text || *end || isspace((unsigned char)*text) || !isfinite(*number) ||
        (whole && *number != floor(*number)))
        return error_create(ERROR_USAGE, "'%s' is not a %snumber", text, whole ? "whole " : "");
    double maximum = spec->maximum != 0 ? spec->maximum : whole ? UINT_MAX : INFINITY;
    if (*number < spec->minimum)
        return error_create(ERROR_USAGE, "%s is too small: the least is %.10g", text,
                            spec->minimum);
    if (*number > maximum)
        return error_create(ERROR_USAGE, "%s is too large: the most is %.10g", text, maximum);
    return NULL;
}

static struct error *parse_unsigned(const struct option_spec *spec, const char *text,
                                    unsigned *field)
{
    double number;
    TRY(parse_number(spec, text, &number));
    *field = (unsigned)number;
    return NULL;
}

static void add_to_list(struct option_values *values, text_list *list, const char *text)
{
    if (!list->items)
        VECTOR_PUSH(&values->lists, list);
    VECTOR_PUSH(list, text);
}

struct error *option_values_set(struct option_values *values, const struct option_group *group,
                                const struct option_spec *spec, const char *text)
{
    void *field = (char *)option_values_of(values, group) + spec->offset;
    switch (spec->type) {
    case OPTION_TYPE_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TYPE_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_TYPE_TEXT_LIST:
        add_to_list(values, field, text);
        break;
    case OPTION_TYPE_UNSIGNED:
        return parse_unsigned(spec, text, field);
    case OPTION_TYPE_NUMBER:
        return parse_number(spec, text, field);
    case OPTION_TYPE_CHOICE:
        return parse_choice(spec, text, field);
    case OPTION_TYPE_CUSTOM:
        return spec->parse(field, text);
    }
    return NULL;
}
