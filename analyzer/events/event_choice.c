#include "analyzer/events/event_choice.h"

#include <string.h>

#include "analyzer/events/wait_events.h"
#include "formats/event_name.h"

enum {
    NANOSECONDS = 1000000000,
    EVENTS_LISTED = 8,
};

enum event_role {
    ROLE_UNUSED,
    ROLE_CHOSEN,
    ROLE_CANDIDATE, /* Chosen unless an earlier candidate has samples. */
    ROLE_SWITCH,    /* It gives the stacks at which threads stop. */
};

struct event_state {
    enum event_role role;
    uint32_t rank; /* The index of the first event of its family. */
    uint64_t samples;
};

void event_choice_free(struct event_choice *choice)
{
    VECTOR_FREE(&choice->events);
}

static bool wants_all(const struct event_choice *choice)
{
    return choice->options->event && strcmp(choice->options->event, "all") == 0;
}

/* Modifiers and terms may be left out: "cycles" names "cycles:ppp" and "cpu_atom/cycles/". */
static bool is_named(const struct event_choice *choice, const struct perf_event *event)
{
    const char *wanted = choice->options->event;
    VECTOR_EACH (other, &choice->header->events)
        if (strcmp((*other)->name, wanted) == 0)
            return strcmp(event->name, wanted) == 0;
    return strcmp(wanted, event->family) == 0 || event_name_matches(wanted, event->name);
}

/* Under --weight wall, --event may name the timer or the source of the waits. */
static bool is_wanted_timer(const struct event_choice *choice, const struct perf_event *event)
{
    bool names_a_timer = false;
    if (choice->options->event)
        VECTOR_EACH (other, &choice->header->events)
            names_a_timer |= event_measures_time(*other) && is_named(choice, *other);
    return event_measures_time(event) && (!names_a_timer || is_named(choice, event));
}

static enum event_role role_of(const struct event_choice *choice, const struct perf_event *event)
{
    if (!event_choice_needs_switches(choice)) {
        if (!choice->options->event)
            return ROLE_CANDIDATE;
        return wants_all(choice) || is_named(choice, event) ? ROLE_CHOSEN : ROLE_UNUSED;
    }
    if (event == source_of_waits(choice->header))
        return event->is_off_cpu ? ROLE_CHOSEN : ROLE_SWITCH;
    return choice->options->weight == WEIGHT_WALL && is_wanted_timer(choice, event) ? ROLE_CANDIDATE
                                                                                    : ROLE_UNUSED;
}

/* A pipe may declare more events at any time. */
static void add_new_events(struct event_choice *choice)
{
    struct perf_event *const *events = choice->header->events.items;
    while (choice->events.count < choice->header->events.count) {
        const struct perf_event *event = events[choice->events.count];
        uint32_t rank = 0;
        while (strcmp(events[rank]->family, event->family) != 0)
            rank++;
        VECTOR_PUSH(&choice->events,
                    (struct event_state){.role = role_of(choice, event), .rank = rank});
    }
}

static bool is_real(const struct event_choice *choice, size_t index)
{
    return !choice->header->events.items[index]->is_dummy;
}

static bool was_left_out(const struct event_choice *choice, size_t index)
{
    return choice->events.items[index].samples && !event_choice_keeps(choice, index);
}

static bool was_shown(const struct event_choice *choice, size_t index)
{
    return choice->events.items[index].samples && event_choice_keeps(choice, index);
}

static char *list_events(const struct event_choice *choice,
                         bool (*listed)(const struct event_choice *choice, size_t index))
{
    char *list = NULL;
    size_t count = 0;
    for (size_t i = 0; i < choice->events.count && count <= EVENTS_LISTED; i++) {
        if (!listed(choice, i))
            continue;
        AUTO_FREE char *before = list;
        list = mem_format("%s%s%s", before ?: "", before ? ", " : "",
                          count++ < EVENTS_LISTED ? choice->header->events.items[i]->name : "...");
    }
    return list;
}

static bool has_role(const struct event_choice *choice, enum event_role role)
{
    VECTOR_EACH (state, &choice->events)
        if (state->role == role)
            return true;
    return false;
}

struct error *event_choice_begin(struct event_choice *choice)
{
    add_new_events(choice);
    const char *wanted = choice->options->event;
    bool found = !wanted || wants_all(choice);
    VECTOR_EACH (event, &choice->header->events)
        found = found || is_named(choice, *event);
    if (!found) {
        AUTO_FREE char *list = list_events(choice, is_real);
        return error_create(ERROR_NOT_FOUND, "no event is called '%s'; the recording has %s",
                            wanted, list ?: "none");
    }
    if (!event_choice_needs_switches(choice))
        return NULL;
    const struct perf_event *source = source_of_waits(choice->header);
    if (!source)
        return waits_unrecorded(choice->header, "no stacks of waiting threads were recorded");
    if (event_misses_switches(source))
        return waits_unrecorded(choice->header,
                                "switches happen in the kernel, which perf left out; as root or "
                                "with kernel.perf_event_paranoid=1 it can sample them");
    if (choice->options->weight == WEIGHT_WALL && !has_role(choice, ROLE_CANDIDATE))
        return waits_unrecorded(choice->header,
                                "no event shows where threads spent their time on the CPU, so "
                                "only --weight off-cpu works");
    return NULL;
}

void event_choice_weigh(struct event_choice *choice, const struct perf_event *event,
                        const uint64_t *counted, bool follows, struct sample_facts *facts)
{
    if (UNLIKELY(event->index >= choice->events.count))
        add_new_events(choice);
    struct event_state *state = &choice->events.items[event->index];
    enum weight_kind weight = choice->options->weight;
    facts->use = USE_NONE;
    facts->event = event->index;
    if (event->index > UINT16_MAX || (follows && !*counted))
        return;
    state->samples++;
    if (state->role == ROLE_CANDIDATE && (!choice->best_rank || state->rank < choice->best_rank))
        choice->best_rank = state->rank + 1;
    if (!event_choice_keeps(choice, event->index)) {
        if (choice->wants_evidence && !follows && event->attr.sample_type & PERF_SAMPLE_STACK_USER)
            facts->use = USE_EVIDENCE;
        return;
    }

    facts->choice = choice->best_rank;
    if (state->role == ROLE_SWITCH) {
        facts->use = USE_SWITCH;
    } else if (weight == WEIGHT_SAMPLES) {
        facts->use = follows && wants_all(choice) ? USE_NONE : USE_WEIGHT;
        facts->weight = 1;
    } else if (weight == WEIGHT_WALL && !event->unit && !event->is_off_cpu) {
        facts->use = USE_WEIGHT;
        facts->weight = NANOSECONDS / event->attr.sample_period;
    } else {
        facts->use = counted ? USE_WEIGHT : USE_PERIOD;
        facts->weight = counted ? *counted : 0;
    }
}

bool event_choice_keeps(const struct event_choice *choice, uint32_t event)
{
    const struct event_state *state = &choice->events.items[event];
    if (choice->options->keep_other_events && !event_choice_needs_switches(choice))
        return state->role != ROLE_UNUSED;
    return state->role == ROLE_CANDIDATE ? state->rank + 1 == choice->best_rank
                                         : state->role != ROLE_UNUSED;
}

/* A timer with far larger dumps than the shown event was recorded to complete that one's stacks. */
static bool others_only_serve_stitching(const struct event_choice *choice)
{
    struct perf_event *const *events = choice->header->events.items;
    uint64_t shown_dump = events[choice->best_rank - 1]->attr.sample_stack_user;
    for (size_t i = 0; i < choice->events.count; i++)
        if (was_left_out(choice, i) && !(choice->wants_evidence && shown_dump && events[i]->unit &&
                                         events[i]->attr.sample_stack_user >= 2 * shown_dump))
            return false;
    return true;
}

static void note_other_events(const struct event_choice *choice, const char *input_name)
{
    const struct analyzer_options *options = choice->options;
    AUTO_FREE char *others = list_events(choice, was_left_out);
    AUTO_FREE char *shown = list_events(choice, was_shown);
    if (others && !shown && options->event)
        report(options->reporter, REPORT_NOTE, "%s: %s has no samples, unlike %s", input_name,
               options->event, others);
    else if (others && choice->best_rank && !others_only_serve_stitching(choice))
        report(options->reporter, REPORT_NOTE,
               "%s: showing %s; it also has %s: choose with --event NAME or --event all%s",
               input_name, choice->header->events.items[choice->best_rank - 1]->family, others,
               source_of_waits(choice->header) ? ", or add the waits with --weight wall" : "");
    else if (others && choice->best_rank)
        report(options->reporter, REPORT_NOTE,
               "%s: showing %s, completed from the large dumps of %s", input_name,
               choice->header->events.items[choice->best_rank - 1]->family, others);
}

struct error *event_choice_end(struct event_choice *choice, const char *input_name)
{
    if (!event_choice_needs_switches(choice))
        note_other_events(choice, input_name);
    else if (has_role(choice, ROLE_SWITCH) && !choice->saw_switches &&
             !recording_follows_switches(choice->header))
        return waits_unrecorded(choice->header,
                                "the recording does not say when threads ran again");
    return NULL;
}

bool event_choice_is_precise(const struct event_choice *choice)
{
    for (size_t i = 0; i < choice->events.count; i++)
        if (was_shown(choice, i) && !choice->header->events.items[i]->attr.precise_ip)
            return false;
    return true;
}

bool event_choice_is_exhaustive(const struct event_choice *choice)
{
    if (choice->options->weight == WEIGHT_OFF_CPU)
        return true;
    for (size_t i = 0; i < choice->events.count; i++)
        if (was_shown(choice, i) && !event_samples_all(choice->header->events.items[i]))
            return false;
    return true;
}

uint32_t event_choice_add(const struct event_choice *choice, uint32_t event,
                          struct profile *profile)
{
    const struct analyzer_options *options = choice->options;
    const struct perf_event *recorded = choice->header->events.items[event];
    const char *name = recorded->family, *unit = recorded->unit;
    if (options->event && (wants_all(choice) || strcmp(options->event, recorded->name) == 0))
        name = recorded->name;
    struct bytes stem = event_name_stem(recorded->name);
    AUTO_FREE char *counted = mem_format("%.*s", (int)stem.size, (const char *)stem.data);
    if (event_choice_needs_switches(choice)) {
        name = options->weight == WEIGHT_WALL ? "wall" : "off-cpu";
        unit = "ns";
    } else if (options->weight == WEIGHT_SAMPLES) {
        unit = "samples";
    } else if (!unit) {
        bool is_word = !strpbrk(counted, ":/");
        unit = is_word ? counted : "events";
    }
    if (options->keep_other_events && choice->events.items[event].rank + 1 == choice->best_rank)
        profile->default_event = profile_intern(profile, name);
    return profile_add_event(profile,
                             (struct profile_event){.name = profile_intern(profile, name),
                                                    .unit = profile_intern(profile, unit)});
}
