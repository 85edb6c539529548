#include "render/report/gaps.h"

#include "base/sorted.h"

enum {
    /* A busy server's thread switches thousands of times a second, and each row has two stacks. */
    GAPS_PER_THREAD = 10,
    /* Two samples of a running thread are one interval apart, give or take the timer's jitter. */
    MIN_INTERVALS_IN_GAP = 2,
};

struct sighting {
    uint64_t time, weight;
    uint32_t thread, event;
};

/* One thread of the recorded machine, under all its names. */
struct track {
    uint32_t input;
    VECTOR(struct track_sample {
        struct gap_edge edge;
        uint32_t thread;
    })
    samples;
    VECTOR(struct profile_switch) switches;
};

typedef VECTOR(uint64_t) duration_list;

struct input_facts {
    bool has_switches;
    uint64_t end;      /* The last time of any record. */
    uint64_t interval; /* Between the samples of a running thread. */
    duration_list timer_periods, distances, loss_times;
    struct range selected;
};

struct finder {
    struct gap_list *list;
    const struct profile *profile;
    bool needs_kept_edge;
    struct input_facts *inputs;
    VECTOR(struct track) tracks;
    uint32_t *track_of; /* By thread. */
};

static void finder_free(struct finder *finder)
{
    for (size_t i = 0; i < finder->profile->inputs.count; i++) {
        VECTOR_FREE(&finder->inputs[i].timer_periods);
        VECTOR_FREE(&finder->inputs[i].distances);
        VECTOR_FREE(&finder->inputs[i].loss_times);
    }
    free(finder->inputs);
    VECTOR_EACH (track, &finder->tracks) {
        VECTOR_FREE(&track->samples);
        VECTOR_FREE(&track->switches);
    }
    VECTOR_FREE(&finder->tracks);
    free(finder->track_of);
}

void gap_list_free(struct gap_list *list)
{
    VECTOR_FREE(&list->gaps);
    VECTOR_FREE(&list->sightings);
}

void gap_list_note_samples(void *list, const struct profile *profile)
{
    struct gap_list *gaps = list;
    VECTOR_EACH (sample, &profile->samples) {
        const struct profile_entry *entry = &profile->entries.items[sample->entry];
        VECTOR_PUSH(&gaps->sightings, (struct sighting){.time = sample->time,
                                                        .weight = sample->weight,
                                                        .thread = entry->thread,
                                                        .event = entry->event});
    }
}

/* A thread stays the same when it is renamed, but without ids only names tell threads apart. */
static void make_tracks(struct finder *finder)
{
    const struct profile *profile = finder->profile;
    CLEANUP(profile_free) struct profile distinct = {0};
    finder->track_of = NEW_ARRAY(uint32_t, profile->threads.count);
    for (size_t id = 0; id < profile->threads.count; id++) {
        struct profile_thread thread = profile->threads.items[id];
        if (thread.tid != NOT_RECORDED)
            thread.name = 0;
        finder->track_of[id] = profile_add_thread(&distinct, thread);
        if (finder->track_of[id] == finder->tracks.count)
            VECTOR_PUSH(&finder->tracks, (struct track){.input = thread.input});
    }
}

/* The idle task is one thread id for all processors. `perf record --off-cpu` makes its samples
 * afterwards, so their times do not show that a thread ran. */
static bool shows_running_thread(const struct profile *profile, const struct sighting *seen)
{
    const char *event = profile_text(profile, profile->events.items[seen->event].name);
    return profile->threads.items[seen->thread].tid != 0 && strcmp(event, "offcpu-time") != 0;
}

static void add_samples(struct finder *finder)
{
    const struct profile *profile = finder->profile;
    size_t kept = 0; /* Filtering keeps the order, so the kept samples are a subsequence. */
    VECTOR_EACH (seen, &finder->list->sightings) {
        struct gap_edge edge = {.time = seen->time, .entry = NO_ID};
        if (kept < profile->samples.count) {
            const struct profile_sample *sample = &profile->samples.items[kept];
            const struct profile_entry *entry = &profile->entries.items[sample->entry];
            if (sample->time == seen->time && entry->thread == seen->thread &&
                entry->event == seen->event)
                edge.entry = profile->samples.items[kept++].entry;
        }
        if (!shows_running_thread(profile, seen))
            continue;
        struct track *track = &finder->tracks.items[finder->track_of[seen->thread]];
        struct input_facts *input = &finder->inputs[track->input];
        if (profile_event_is_time(profile, seen->event))
            VECTOR_PUSH(&input->timer_periods, seen->weight);
        if (track->samples.count && seen->time > VECTOR_LAST(&track->samples).edge.time)
            VECTOR_PUSH(&input->distances, seen->time - VECTOR_LAST(&track->samples).edge.time);
        VECTOR_PUSH(&track->samples, (struct track_sample){.edge = edge, .thread = seen->thread});
    }
}

static void add_switches_and_losses(struct finder *finder)
{
    VECTOR_EACH (change, &finder->profile->switches) {
        struct track *track = &finder->tracks.items[finder->track_of[change->thread]];
        struct input_facts *input = &finder->inputs[track->input];
        VECTOR_PUSH(&track->switches, *change);
        input->has_switches = true;
        input->end = max_u64(input->end, change->time);
    }
    VECTOR_EACH (loss, &finder->profile->losses)
        VECTOR_PUSH(&finder->inputs[finder->profile->threads.items[loss->thread].input].loss_times,
                    loss->time);
}

/* A timer's period is the interval. For other events, the lower quartile of the distances between
 * a thread's samples stands in: unlike the median, it holds if threads sleep after most samples. */
static uint64_t sampling_interval(struct input_facts *input)
{
    duration_list *list = input->timer_periods.count ? &input->timer_periods : &input->distances;
    VECTOR_SORT(list, compare_leading_addresses);
    return list->count ? list->items[list->count / 4] : 0;
}

static bool has_loss_in(const struct input_facts *input, struct range time)
{
    size_t next = COUNT_UP_TO(&input->loss_times, time.start);
    /* A loss is reported along with the first record that fits again. */
    return next < input->loss_times.count &&
           input->loss_times.items[next] <= add_saturating(time.end, input->interval);
}

static void add_gap(struct finder *finder, const struct track *track, struct thread_gap gap)
{
    const struct input_facts *input = &finder->inputs[track->input];
    if (gap.time.end <= gap.time.start || gap.time.end <= input->selected.start ||
        gap.time.start >= input->selected.end)
        return;
    if (finder->needs_kept_edge && gap.before.entry == NO_ID && gap.after.entry == NO_ID)
        return;
    gap.may_be_loss = has_loss_in(input, gap.time);
    VECTOR_PUSH(&finder->list->gaps, gap);
}

static void find_between_samples(struct finder *finder, const struct track *track)
{
    uint64_t interval = finder->inputs[track->input].interval;
    for (size_t i = 1; i < track->samples.count; i++) {
        const struct track_sample *before = &track->samples.items[i - 1], *after = before + 1;
        if ((after->edge.time - before->edge.time) / MIN_INTERVALS_IN_GAP > interval)
            add_gap(finder, track,
                    (struct thread_gap){
                        .time = {.start = before->edge.time, .end = after->edge.time},
                        .thread = before->thread,
                        .kind = GAP_UNSAMPLED,
                        .before = before->edge,
                        .after = after->edge,
                    });
    }
}

/* `*passed` counts the track's samples up to the previous gap. The kernel takes the sample of a
 * switch a few microseconds before or after it writes the switch's record, so the samples are
 * divided at the middle of the gap. */
static void add_switched_gap(struct finder *finder, const struct track *track,
                             const struct profile_switch *out, const struct profile_switch *in,
                             size_t *passed)
{
    static const struct gap_edge none = {.entry = NO_ID};
    struct range time = {.start = out->time,
                         .end = in ? in->time : finder->inputs[track->input].end};
    uint64_t middle = time.start / 2 + time.end / 2;
    while (*passed < track->samples.count && track->samples.items[*passed].edge.time <= middle)
        ++*passed;
    add_gap(finder, track,
            (struct thread_gap){
                .time = time,
                .thread = out->thread,
                .kind = out->kind == SWITCH_PREEMPTED ? GAP_PREEMPTED : GAP_WAITING,
                .is_open = !in,
                .before = *passed ? track->samples.items[*passed - 1].edge : none,
                .after = *passed < track->samples.count ? track->samples.items[*passed].edge : none,
            });
}

static void find_between_switches(struct finder *finder, const struct track *track)
{
    const struct profile_switch *out = NULL;
    bool is_exiting = false, has_exited = false;
    size_t passed = 0;
    VECTOR_EACH (change, &track->switches) {
        if (change->kind == SWITCH_IN && out)
            add_switched_gap(finder, track, out, change, &passed);
        out = NULL;
        if (change->kind == SWITCH_EXIT)
            is_exiting = has_exited = true;
        else if (change->kind == SWITCH_OUT && is_exiting)
            is_exiting = false; /* Its last switch. The next one in is of a new thread. */
        else if (change->kind != SWITCH_IN)
            out = change;
    }
    if (out && !has_exited)
        add_switched_gap(finder, track, out, NULL, &passed);
}

static int compare_gaps(const void *first, const void *second)
{
    const struct thread_gap *a = first, *b = second;
    return COMPARE(b->time.end - b->time.start, a->time.end - a->time.start)
               ?: COMPARE(a->time.start, b->time.start) ?: COMPARE(a->thread, b->thread);
}

/* Sorts the gaps from `first` on, and drops all but the longest `count` of them. */
static void keep_longest(struct gap_list *list, size_t first, size_t count)
{
    size_t found = list->gaps.count - first;
    if (found > 1)
        qsort(list->gaps.items + first, found, sizeof *list->gaps.items, compare_gaps);
    list->left_out += found - min_u64(found, count);
    list->gaps.count = first + min_u64(found, count);
}

void gap_list_find(struct gap_list *list, const struct view *view,
                   const struct selection *selection, size_t limit)
{
    const struct profile *profile = view->profile;
    CLEANUP(finder_free)
    struct finder finder = {
        .list = list,
        .profile = profile,
        .needs_kept_edge = list->sightings.count > profile->samples.count,
        .inputs = NEW_ARRAY(struct input_facts, profile->inputs.count),
    };
    make_tracks(&finder);
    add_samples(&finder);
    add_switches_and_losses(&finder);
    for (size_t id = 0; id < profile->inputs.count; id++) {
        struct input_facts *input = &finder.inputs[id];
        input->interval = sampling_interval(input);
        input->end = max_u64(input->end, profile->inputs.items[id].last_time);
        input->selected = selection_time_range(selection, &profile->inputs.items[id]);
    }
    VECTOR_EACH (track, &finder.tracks) {
        size_t first = list->gaps.count;
        if (finder.inputs[track->input].has_switches)
            find_between_switches(&finder, track);
        else
            find_between_samples(&finder, track);
        keep_longest(list, first, limit ?: GAPS_PER_THREAD);
    }
    keep_longest(list, 0, limit ?: SIZE_MAX);
}
