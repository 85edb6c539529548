#include "analyzer/timeline.h"

static uint32_t thread_at(struct timeline *timeline, struct machine *machine,
                          struct perf_origin where)
{
    return profile_add_thread(&timeline->pending, machine_describe_thread(machine, where));
}

static int32_t cpu_at(struct perf_origin where)
{
    return where.cpu == PERF_UNKNOWN ? NOT_RECORDED : (int32_t)where.cpu;
}

static void add_switch(struct timeline *timeline, struct machine *machine, uint64_t time,
                       struct perf_origin where, enum switch_kind kind)
{
    /* The idle task stops only because there is work, and a thread late in its exit has no id. */
    if (!where.tid || where.tid == PERF_UNKNOWN)
        return;
    VECTOR_PUSH(&timeline->pending.switches,
                (struct profile_switch){
                    .time = time, .thread = thread_at(timeline, machine, where), .kind = kind});
}

void timeline_add(struct timeline *timeline, struct machine *machine,
                  const struct perf_record *record)
{
    /* Without a time it is one of the summaries that perf writes at the end. */
    if (!record->time)
        return;
    struct perf_switch change;
    struct perf_task task;
    uint64_t lost;
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (perf_decode_switch(record, &change))
            add_switch(timeline, machine, record->time, change.origin,
                       !change.out        ? SWITCH_IN
                       : change.preempted ? SWITCH_PREEMPTED
                                          : SWITCH_OUT);
        break;
    case PERF_RECORD_EXIT:
        if (timeline->pending.switches.count && perf_decode_task(record, &task))
            add_switch(timeline, machine, record->time,
                       (struct perf_origin){.pid = task.pid, .tid = task.tid}, SWITCH_EXIT);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        if (!(record->misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF) &&
            perf_decode_lost(record, &lost)) {
            struct perf_origin where = perf_record_origin(record);
            VECTOR_PUSH(&timeline->pending.losses,
                        (struct profile_loss){.time = record->time,
                                              .count = lost,
                                              .thread = thread_at(timeline, machine, where),
                                              .cpu = cpu_at(where)});
        }
        break;
    default:
        break;
    }
}

void timeline_finish(struct timeline *timeline, struct profile *profile)
{
    struct profile *pending = &timeline->pending;
    AUTO_FREE uint32_t *threads = NEW_ARRAY(uint32_t, pending->threads.count);
    for (size_t id = 0; id < pending->threads.count; id++)
        threads[id] = profile_add_thread(profile, pending->threads.items[id]);
    VECTOR_EACH (change, &pending->switches) {
        change->thread = threads[change->thread];
        VECTOR_PUSH(&profile->switches, *change);
    }
    VECTOR_EACH (loss, &pending->losses) {
        loss->thread = threads[loss->thread];
        VECTOR_PUSH(&profile->losses, *loss);
    }
    profile_free(pending);
    *timeline = (struct timeline){0};
}
