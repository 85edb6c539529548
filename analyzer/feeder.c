#include "analyzer/feeder.h"

/* Large enough that threads rarely meet at a lock, small enough to stay in a core's cache. The
 * stitcher's steps end with batches, so their size is reckoned from the dumps that were asked for:
 * `pack` and `perf inject` change the records' own sizes. */
enum {
    BATCH_BYTES = 5 << 18,
    BYTES_BESIDE_DUMP = 2048,
    MAX_BATCH_BYTES = 8 << 20, /* Of all records as they are. */
};

static void add(struct feeder *feeder, struct sample *sample, struct perf_origin where,
                struct sample_batch *batch)
{
    if (sample->facts.use == USE_NONE)
        return;
    machine_place(feeder->machine, where, sample);
    VECTOR_PUSH(&batch->samples, *sample);
}

static void add_sample(struct feeder *feeder, const struct perf_record *record,
                       struct sample_batch *batch)
{
    struct sample sample = {.record = *record};
    struct perf_origin where = perf_record_origin(record);
    bool weighed = false;
    if (UNLIKELY(perf_event_reads_counters(record->event))) {
        perf_counters_update(&feeder->counters, feeder->reader, record);
        VECTOR_EACH (count, &feeder->counters.counts) {
            bool follows = weighed || count->event != record->event;
            weighed |= !follows;
            event_choice_weigh(feeder->choice, count->event, &count->difference, follows,
                               &sample.facts);
            add(feeder, &sample, where, batch);
        }
    }
    if (LIKELY(!weighed)) {
        event_choice_weigh(feeder->choice, record->event, NULL, false, &sample.facts);
        add(feeder, &sample, where, batch);
    }
}

static void add_switch(struct feeder *feeder, const struct perf_record *record,
                       struct sample_batch *batch)
{
    struct sample sample = {.record = *record};
    struct perf_switch change;
    struct perf_task task;
    if (record->type == PERF_RECORD_EXIT && perf_decode_task(record, &task)) {
        sample.facts.use = USE_EXIT;
        add(feeder, &sample,
            (struct perf_origin){.pid = task.pid, .tid = task.tid, .cpu = PERF_UNKNOWN}, batch);
    } else if ((record->type == PERF_RECORD_SWITCH ||
                record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
               perf_decode_switch(record, &change)) {
        feeder->choice->saw_switches = true;
        sample.facts.use = change.out ? USE_SWITCH_OUT : USE_SWITCH_IN;
        add(feeder, &sample, change.origin, batch);
    }
}

bool feeder_fill(struct feeder *feeder, struct sample_batch *batch)
{
    bool more = true;
    for (size_t bytes = 0, dumps = 0;
         bytes < MAX_BATCH_BYTES &&
         dumps + batch->samples.count * BYTES_BESIDE_DUMP < BATCH_BYTES;) {
        struct perf_record record;
        more = perf_reader_next(feeder->reader, &record);
        if (!more)
            break;
        bytes += record.size + PERF_RECORD_HEADER_SIZE;
        if (record.type == PERF_RECORD_SAMPLE) {
            add_sample(feeder, &record, batch);
            dumps += record.event->attr.sample_stack_user;
            continue;
        }
        machine_apply(feeder->machine, &record);
        if (feeder->machine->profile->keep_samples)
            timeline_add(&feeder->timeline, feeder->machine, &record);
        if (event_choice_needs_switches(feeder->choice))
            add_switch(feeder, &record, batch);
    }
    if (!more)
        timeline_finish(&feeder->timeline, feeder->machine->profile);
    batch->mark = perf_reader_mark(feeder->reader);
    struct input_progress progress = perf_reader_progress(feeder->reader);
    report_progress(feeder->reporter, "Unwinding", progress.done, progress.total);
    return more;
}

void feeder_take_back(struct feeder *feeder, struct sample_batch *batch)
{
    VECTOR_EACH (sample, &batch->samples)
        surroundings_release(&sample->surroundings);
    batch->samples.count = 0;
    perf_reader_release(feeder->reader, batch->mark);
}

void feeder_free(struct feeder *feeder)
{
    perf_counters_free(&feeder->counters);
}
