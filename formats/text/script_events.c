#include "formats/text/script_events.h"

#include "formats/event_name.h"
#include "formats/text/event_outcome.h"

void script_events_free(struct script_events *events)
{
    string_pool_free(&events->names);
    VECTOR_FREE(&events->seen);
}

static const char *name_of(const struct script_events *events, string_id name)
{
    return string_pool_get(&events->names, name).text;
}

static bool is_chosen(const struct script_events *events, const char *name)
{
    const char *wanted = events->options->event;
    if (!wanted)
        return event_names_share_stem(name, name_of(events, events->first));
    return strcmp(wanted, "all") == 0 || event_name_matches(wanted, name);
}

static uint32_t add_event(const struct script_events *events, const char *name, bool by_period)
{
    struct profile *profile = events->profile;
    struct bytes stem = event_name_stem(name);
    const char *unit = !by_period ? "samples"
                       : event_names_share_stem(name, "cpu-clock") ||
                               event_names_share_stem(name, "task-clock") ||
                               event_names_share_stem(name, "offcpu-time")
                           ? "ns"
                           : NULL;
    struct profile_event event = {
        profile_intern(profile, name),
        unit ? profile_intern(profile, unit)
             : string_pool_add(&profile->strings, (const char *)stem.data, stem.size)};
    return profile_add_event(profile, event);
}

bool script_events_weigh(struct script_events *events, const struct script_heading *heading,
                         struct profile_entry *entry)
{
    string_id name =
        string_pool_add(&events->names, heading->event.start, span_length(heading->event));
    if (!events->seen.count)
        events->first = name;
    while (events->seen.count <= name)
        VECTOR_PUSH(&events->seen,
                    (struct script_event){
                        .is_chosen = is_chosen(events, name_of(events, events->seen.count))});
    struct script_event *event = &events->seen.items[name];
    if (!event->is_chosen)
        return false;

    /* Unless all are asked for, those that are chosen count as the first of them. */
    const char *wanted = events->options->event;
    if (!events->any_chosen)
        events->first = name;
    events->any_chosen = true;
    string_id shown = wanted && strcmp(wanted, "all") == 0 ? name : events->first;
    bool by_period = heading->has_period && !events->options->count_samples;
    if (!event->ids[by_period])
        event->ids[by_period] = add_event(events, name_of(events, shown), by_period) + 1;
    entry->event = event->ids[by_period] - 1;
    entry->weight = by_period ? heading->period : 1;
    entry->samples = 1;
    return true;
}

struct error *script_events_finish(const struct script_events *events, const char *input)
{
    if (events->profile->events.count > UINT16_MAX)
        return error_create(ERROR_UNSUPPORTED, "%s: has more events than the limit, %d", input,
                            UINT16_MAX);
    CLEANUP(string_pool_free) struct string_pool others = {0};
    for (string_id name = 1; name < events->seen.count; name++) {
        if (!events->seen.items[name].is_chosen)
            string_pool_add_text(&others, name_of(events, name));
    }
    struct event_outcome outcome = {
        .input = input,
        .chosen = name_of(events, events->first),
        .is_found = !events->seen.count || events->any_chosen,
        .others = &others,
    };
    return report_event_choice(&outcome, events->options);
}
