#include "tools/reflame/suggest.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_WORD_LENGTH = 32,
    LETTERS_PER_SLIP = 4,  /* The edit distance that is allowed grows by one for so many letters. */
    MIN_PREFIX_LENGTH = 3, /* A shorter prefix fits too many words to be a hint. */
};

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t count_slips(const char *typed, const char *word)
{
    size_t rows = strlen(typed), columns = strlen(word);
    if (rows > MAX_WORD_LENGTH || columns > MAX_WORD_LENGTH)
        return SIZE_MAX;
    size_t slips[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                slips[i][j] = i + j;
                continue;
            }
            size_t least =
                slips[i - 1][j - 1] + (tolower((unsigned char)typed[i - 1]) != word[j - 1]);
            least = min_u64(least, min_u64(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && typed[i - 1] == word[j - 2] && typed[i - 2] == word[j - 1])
                least = min_u64(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    }
    return slips[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->typed), shared = min_u64(length, strlen(candidate));
    size_t distance = count_slips(suggestion->typed, candidate);
    bool near = distance <= 1 + length / LETTERS_PER_SLIP && distance < length;
    bool prefix = shared >= MIN_PREFIX_LENGTH && strncmp(suggestion->typed, candidate, shared) == 0;
    if ((near || prefix) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggest_for_habit(const char *typed)
{
    static const struct {
        const char *words[3];
        const char *advice;
    } habits[] = {
        {{"record"}, "record with `perf record --call-graph dwarf PROGRAM`, then run reflame"},
        {{"flamegraph", "graph"}, "did you mean 'svg'?"},
        {{"collapse", "stackcollapse"}, "did you mean 'fold'?"},
        {{"top"}, "did you mean 'report'?"},
        {{"archive"}, "did you mean 'pack'?"},
        {{"version", "-V"}, "did you mean --version?"},
        {{"-i", "--input"}, "name the input without it"},
        {{"--inline"}, "inlined frames are shown unless --no-inline is given"},
        {{"--context", "--srcline"}, "did you mean --lines?"},
        {{"--cp", "--random"}, "a name always has the same colour"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        for (const char *const *word = habits[i].words; *word; word++) {
            if (strcmp(*word, typed) == 0)
                return habits[i].advice;
        }
    }
    return NULL;
}
