/* Gaps: the stretches of time in which a thread did not run.
 *
 * Where an input has context switches, a gap lasts from a switch out to the next switch in.
 * Otherwise it lasts from one sample of the thread to the next. The samples of all events count. */
#pragma once

#include "render/view.h"

enum gap_kind {
    GAP_UNSAMPLED, /* No switches were recorded, so why the thread did not run is not known. */
    GAP_WAITING,
    GAP_PREEMPTED,
};

/* A sample next to a gap. */
struct gap_edge {
    uint64_t time;  /* 0 if there is no such sample. */
    uint32_t entry; /* NO_ID if there is none, or if the frame filters dropped it. */
};

struct thread_gap {
    struct range time; /* On the input's clock. */
    uint32_t thread;
    enum gap_kind kind;
    bool is_open;     /* The thread still waited when the recording ended. */
    bool may_be_loss; /* The kernel dropped records meanwhile, so the thread may have run. */
    struct gap_edge before, after;
};

/* Zeroed is empty. */
struct gap_list {
    VECTOR(struct thread_gap) gaps; /* Longest first. */
    size_t left_out;
    /* A sample that a frame filter drops still shows that its thread ran. */
    VECTOR(struct sighting) sightings;
};

/* For view_options.before_frame_filter, with a struct gap_list. */
void gap_list_note_samples(void *list, const struct profile *profile);

/* Finds the gaps that overlap the times of `selection`, which the view must not have applied. If
 * the frame filters dropped any sample, a gap must be next to one that they kept. The list gets the
 * `limit` longest, or without one the longest few of each thread. */
void gap_list_find(struct gap_list *list, const struct view *view,
                   const struct selection *selection, size_t limit);
void gap_list_free(struct gap_list *list);
