#include "analyzer/objects/pack/refusals.h"

#include "analyzer/objects/pack/layout.h"
#include "base/writer.h"

/* A note has four lines: the outcome; "expected" or "unexpected"; the reason; and the place. */
static const char *const outcome_words[] = {
    [SEARCH_OTHER_BUILD] = "other-build",
    [SEARCH_CHANGED] = "changed",
    [SEARCH_UNUSABLE] = "unusable",
};

enum {
    MAX_NOTE_SIZE = 8192, /* A path has at most 4096 bytes. */
    MAX_NOTES = 16,       /* For one object. The first few tell all that matters. */
};

char *packed_refusal_text(const struct logged_step *entry)
{
    const struct search_step *step = &entry->step;
    if (step->goal != GOAL_BINARY || entry->is_guess || step->outcome >= COUNT_OF(outcome_words) ||
        !outcome_words[step->outcome])
        return NULL;
    return mem_format("%s\n%s\n%.*s\n%s", outcome_words[step->outcome],
                      entry->is_expected ? "expected" : "unexpected",
                      (int)strcspn(step->reason, "\n"), step->reason, step->place);
}

static void replay_note(struct search *search, struct bytes note)
{
    AUTO_FREE char *text =
        mem_format("%.*s", (int)min_u64(note.size, MAX_NOTE_SIZE), (const char *)note.data);
    char *place = text;
    const char *outcome = strsep(&place, "\n"), *expectation = strsep(&place, "\n"),
               *reason = strsep(&place, "\n");
    for (size_t i = 0; place && i < COUNT_OF(outcome_words); i++) {
        if (!outcome_words[i] || strcmp(outcome, outcome_words[i]) != 0)
            continue;
        search_log_add(
            &search->target->log,
            (struct logged_step){
                .step = {.goal = GOAL_BINARY, .outcome = i, .place = place, .reason = reason},
                .is_expected = strcmp(expectation, "expected") == 0,
            });
    }
}

void packed_refusals_replay(struct search *search)
{
    for (unsigned i = 0; search->target->origin->archive && i < MAX_NOTES; i++) {
        AUTO_FREE char *member = mem_format(MEMBER_REFUSED_FORMAT, i), *place = NULL;
        struct bytes note;
        if (!search_target_packed(search->target, member, &place, &note) || !note.size)
            return;
        replay_note(search, note);
    }
}
