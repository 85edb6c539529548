/* The recorded machine as the records change it: its tasks, their mappings, and the kernel's. */
#pragma once

#include "analyzer/process/tasks.h"
#include "base/profile.h"
#include "formats/input.h"
#include "formats/perf/header.h"

struct analysis_observer;
struct unwind_info_table;
struct object_store;

/* Set the first six members and zero the rest. They must outlive the machine. */
struct machine {
    const struct input *input;
    const struct perf_header *header;
    struct object_store *objects;
    struct unwind_info_table *unwind_infos;
    struct profile *profile; /* It gets the sampled threads, as those of its next input. */
    const struct analysis_observer *observer; /* Or NULL. */

    struct origin *origin;
    const struct arch *arch;
    struct tasks tasks;
    struct address_space *kernel;
    struct unwind_info *kernel_info;
    struct string_pool listed_paths; /* Of the header's build ids. */
    VECTOR(struct build_id) listed_ids;
    size_t listed_count;
};

void machine_free(struct machine *machine);

/* Takes any record, and ignores those that change nothing. */
void machine_apply(struct machine *machine, const struct perf_record *record);

/* The thread as the profile would list it now. Unlike a sample, this leaves no mark on it. */
struct profile_thread machine_describe_thread(struct machine *machine, struct perf_origin where);

/* Sets the sample's surroundings, and the facts that tell its thread, as they are now. */
void machine_place(struct machine *machine, struct perf_origin where, struct sample *sample);
void surroundings_release(struct surroundings *surroundings);
