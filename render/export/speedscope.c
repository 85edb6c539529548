/* speedscope's JSON: a "sampled" profile for each thread and event, over one list of frames. */
#include "base/json.h"
#include "base/version.h"
#include "render/export/export.h"
#include "render/functions.h"

struct track {
    struct profile_thread thread; /* With the last name that it had. */
    uint32_t event, first_seen;
    uint64_t weight;
    VECTOR(struct stretch {
        stack_id stack;
        uint64_t weight;
    })
    stretches;
};

struct exporter {
    const struct view *view;
    const struct profile *profile;
    struct json json;
    struct function_list functions;
    VECTOR(struct track) tracks;
    struct id_index track_index;
    VECTOR(uint32_t) frames; /* Of one stack, innermost first. */
};

static void exporter_free(struct exporter *exporter)
{
    function_list_free(&exporter->functions);
    VECTOR_EACH (track, &exporter->tracks)
        VECTOR_FREE(&track->stretches);
    VECTOR_FREE(&exporter->tracks);
    id_index_free(&exporter->track_index);
    VECTOR_FREE(&exporter->frames);
}

struct track_key {
    const struct track *tracks;
    struct profile_thread thread;
    uint32_t event;
};

/* A thread stays the same when it is renamed, but without ids only names tell threads apart. */
static bool track_matches(const void *key, uint32_t id)
{
    const struct track_key *wanted = key;
    const struct profile_thread *a = &wanted->thread, *b = &wanted->tracks[id].thread;
    return wanted->event == wanted->tracks[id].event && a->input == b->input && a->pid == b->pid &&
           a->tid == b->tid && (a->tid != NOT_RECORDED || a->name == b->name);
}

static void add_stretch(struct exporter *exporter, const struct profile_entry *entry,
                        uint64_t weight)
{
    struct track_key key = {.tracks = exporter->tracks.items,
                            .thread = exporter->profile->threads.items[entry->thread],
                            .event = entry->event};
    uint32_t which = key.thread.tid == NOT_RECORDED ? key.thread.name : (uint32_t)key.thread.tid;
    uint64_t hash = hash_combine(hash_combine(key.event, key.thread.input), which);
    uint32_t id =
        id_index_intern(&exporter->track_index, hash, track_matches, &key, exporter->tracks.count);
    if (id == exporter->tracks.count)
        VECTOR_PUSH(&exporter->tracks, (struct track){.event = key.event, .first_seen = id});
    struct track *track = &exporter->tracks.items[id];
    track->thread = key.thread;
    track->weight = add_saturating(track->weight, weight);
    VECTOR_PUSH(&track->stretches, (struct stretch){.stack = entry->stack, .weight = weight});
}

static int compare_tracks(const void *first, const void *second)
{
    const struct track *a = first, *b = second;
    if (a->event != b->event)
        return COMPARE(a->event, b->event);
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->first_seen, b->first_seen);
}

/* The heaviest comes first, as that is the one that speedscope opens. */
static void find_tracks(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    AUTO_FREE bool *has_samples = NEW_ARRAY(bool, profile->entries.count);
    VECTOR_EACH (sample, &profile->samples) {
        has_samples[sample->entry] = true;
        add_stretch(exporter, &profile->entries.items[sample->entry], sample->weight);
    }
    for (size_t id = 0; id < profile->entries.count; id++)
        if (!has_samples[id])
            add_stretch(exporter, &profile->entries.items[id], profile->entries.items[id].weight);
    VECTOR_SORT(&exporter->tracks, compare_tracks);
}

static void write_frames(struct exporter *exporter)
{
    struct json *json = &exporter->json;
    const struct function_list *list = &exporter->functions;
    json_begin_array(json, "frames");
    for (uint32_t id = 0; id < list->functions.count; id++) {
        const struct function_id *function = &list->functions.items[id];
        string_id file = function->file ? function->file : function->object;
        json_begin_object(json, NULL);
        json_string(json, "name", function_list_name(list, id));
        if (file)
            json_string(json, "file", profile_text(exporter->profile, file));
        if (function->line)
            json_number(json, "line", function->line);
        json_end_object(json);
    }
    json_end_array(json);
}

/* "java 1200/1207", then the event and the input where there are several. */
static void write_track_name(struct exporter *exporter, const struct track *track)
{
    const struct profile *profile = exporter->profile;
    const struct profile_thread *thread = &track->thread;
    const char *input = profile_text(profile, profile->inputs.items[thread->input].name);
    CLEANUP(writer_free) struct writer name = {0};
    write_text(&name, thread->name ? profile_text(profile, thread->name) : input);
    if (thread->name && thread->pid != NOT_RECORDED)
        write_format(&name, " %d", thread->pid);
    if (thread->name && thread->tid != NOT_RECORDED)
        write_format(&name, "%c%d", thread->pid != NOT_RECORDED ? '/' : ' ', thread->tid);
    if (exporter->view->naming.label_events)
        write_format(&name, ", %s",
                     profile_text(profile, profile->events.items[track->event].name));
    if (thread->name && profile->inputs.count > 1)
        write_format(&name, ", %s", input);
    json_string(&exporter->json, "name", writer_text(&name));
}

static void write_stack(struct exporter *exporter, stack_id stack)
{
    for (; stack; stack = stack_tree_node(&exporter->profile->stacks, stack).caller)
        VECTOR_PUSH(&exporter->frames,
                    function_of_stack(&exporter->functions, exporter->profile, stack));
    json_begin_array(&exporter->json, NULL);
    while (exporter->frames.count)
        json_number(&exporter->json, NULL, exporter->frames.items[--exporter->frames.count]);
    json_end_array(&exporter->json);
}

static void write_track(struct exporter *exporter, const struct track *track)
{
    const struct profile *profile = exporter->profile;
    struct json *json = &exporter->json;
    const char *unit = profile_text(profile, profile->events.items[track->event].unit);
    json_begin_object(json, NULL);
    json_string(json, "type", "sampled");
    write_track_name(exporter, track);
    json_string(json, "unit", strcmp(unit, "ns") == 0 ? "nanoseconds" : "none");
    json_number(json, "startValue", 0);
    json_weight(json, "endValue", track->weight, profile->weight_decimals);
    json_begin_array(json, "samples");
    VECTOR_EACH (stretch, &track->stretches)
        write_stack(exporter, stretch->stack);
    json_end_array(json);
    json_begin_array(json, "weights");
    VECTOR_EACH (stretch, &track->stretches)
        json_weight(json, NULL, stretch->weight, profile->weight_decimals);
    json_end_array(json);
    json_end_object(json);
}

static struct error *write_speedscope(struct writer *writer, const struct view *view)
{
    const struct profile *profile = view->profile;
    CLEANUP(exporter_free)
    struct exporter exporter = {.view = view, .profile = profile, .json = {.writer = writer}};
    function_list_build(&exporter.functions, view,
                        view->naming.lines ? GROUP_BY_LINE : GROUP_BY_FUNCTION);
    find_tracks(&exporter);

    struct json *json = &exporter.json;
    json_begin_object(json, NULL);
    json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(json, "exporter", "reflame@" REFLAME_VERSION);
    if (profile->inputs.count == 1)
        json_string(json, "name", profile_text(profile, profile->inputs.items[0].name));
    json_number(json, "activeProfileIndex", 0);
    json_begin_object(json, "shared");
    write_frames(&exporter);
    json_end_object(json);
    json_begin_array(json, "profiles");
    VECTOR_EACH (track, &exporter.tracks)
        write_track(&exporter, track);
    json_end_array(json);
    json_end_object(json);
    return NULL;
}

const struct export_format speedscope_format = {
    .default_name = "profile.speedscope.json",
    .needs_samples = true,
    .roots = ROOTS_ASKED_FOR,
    .write = write_speedscope,
};
