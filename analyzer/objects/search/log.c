#include "analyzer/objects/search/log.h"

void search_log_init(struct search_log *log)
{
    *log = (struct search_log){0};
    pthread_mutex_init(&log->lock, NULL);
}

void search_log_free(struct search_log *log)
{
    VECTOR_FREE(&log->entries);
    VECTOR_FREE(&log->by_goal);
    arena_free(&log->arena);
    pthread_mutex_destroy(&log->lock);
}

const char *search_log_keep(struct search_log *log, const char *text)
{
    SCOPED_LOCK(&log->lock);
    return text ? arena_strdup(&log->arena, text) : NULL;
}

size_t search_log_add(struct search_log *log, struct logged_step entry)
{
    entry.step.place = search_log_keep(log, entry.step.place);
    entry.step.reason = search_log_keep(log, entry.step.reason);
    entry.member = search_log_keep(log, entry.member);
    entry.path = search_log_keep(log, entry.path);
    SCOPED_LOCK(&log->lock);
    VECTOR_PUSH(&log->entries, entry);
    return log->entries.count - 1;
}

struct search_step search_log_last(struct search_log *log)
{
    SCOPED_LOCK(&log->lock);
    return VECTOR_LAST(&log->entries).step;
}

bool search_log_has(struct search_log *log, size_t first, enum search_goal goal, const char *place)
{
    SCOPED_LOCK(&log->lock);
    for (size_t i = first; i < log->entries.count; i++) {
        const struct search_step *step = &log->entries.items[i].step;
        if (step->goal == goal && strcmp(step->place, place) == 0)
            return true;
    }
    return false;
}

void search_log_supersede(struct search_log *log, size_t index)
{
    SCOPED_LOCK(&log->lock);
    struct search_step *step = &log->entries.items[index].step;
    step->outcome = SEARCH_UNUSABLE;
    step->reason = "a file that was found later has more in it";
}

bool search_log_has_shortage(struct search_log *log)
{
    SCOPED_LOCK(&log->lock);
    VECTOR_EACH (entry, &log->entries)
        if (entry->step.outcome == SEARCH_SHORTAGE)
            return true;
    return false;
}

enum cause search_log_absence_cause(struct search_log *log)
{
    if (search_log_has_shortage(log))
        return CAUSE_RESOURCE_LIMIT;
    enum cause cause = CAUSE_OBJECT_MISSING;
    SCOPED_LOCK(&log->lock);
    VECTOR_EACH (entry, &log->entries) {
        if (entry->step.goal != GOAL_BINARY || entry->is_guess)
            continue;
        if (entry->step.outcome == SEARCH_CHANGED)
            return CAUSE_BUILD_ID_UNRECORDED;
        if (entry->step.outcome == SEARCH_OTHER_BUILD)
            cause = CAUSE_BUILD_ID_MISMATCH;
    }
    return cause;
}

bool search_log_first_refusal(struct search_log *log, struct search_step *step)
{
    SCOPED_LOCK(&log->lock);
    VECTOR_EACH (entry, &log->entries) {
        *step = entry->step;
        if (step->goal == GOAL_BINARY && step->outcome != SEARCH_ABSENT &&
            step->outcome != SEARCH_SHORTAGE && !entry->is_guess && !entry->is_expected)
            return true;
    }
    return false;
}

void search_log_describe(struct search_log *log, struct object_status *status)
{
    SCOPED_LOCK(&log->lock);
    log->by_goal.count = 0;
    for (enum search_goal goal = 0; goal < GOAL_COUNT; goal++)
        VECTOR_EACH (entry, &log->entries)
            if (entry->step.goal == goal)
                VECTOR_PUSH(&log->by_goal, entry->step);
    status->steps = log->by_goal.items;
    status->step_count = log->by_goal.count;
}
