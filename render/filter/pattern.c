#include "render/filter/pattern.h"

#include <regex.h>

enum verdict {
    NOT_TRIED = 0, /* The vector of verdicts grows with zeros. */
    MATCHES,
    DIFFERS
};

struct pattern {
    regex_t regex;
    VECTOR(uint8_t) verdicts; /* By string id. */
};

struct error *pattern_create(const char *option, const char *text, struct pattern **pattern)
{
    *pattern = NULL;
    if (!text)
        return NULL;
    AUTO_FREE struct pattern *made = NEW(struct pattern);
    int failure = regcomp(&made->regex, text, REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char reason[128];
        regerror(failure, &made->regex, reason, sizeof reason);
        return error_create(ERROR_USAGE,
                            "%s: '%s' is not a regular expression: %s; put \\ before a bracket "
                            "or operator that is part of a name",
                            option, text, reason);
    }
    *pattern = TAKE(made);
    return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
    regfree(&pattern->regex);
    VECTOR_FREE(&pattern->verdicts);
    free(pattern);
}

bool pattern_matches(struct pattern *pattern, const struct string_pool *pool, string_id name)
{
    if (!pattern)
        return false;
    VECTOR_EXTEND_TO(&pattern->verdicts, name);
    uint8_t *verdict = &pattern->verdicts.items[name];
    if (*verdict == NOT_TRIED) {
        const char *text = string_pool_get(pool, name).text;
        *verdict = regexec(&pattern->regex, text, 0, NULL, 0) == 0 ? MATCHES : DIFFERS;
    }
    return *verdict == MATCHES;
}
