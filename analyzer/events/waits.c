#include "analyzer/events/waits.h"

#include "analyzer/events/wait_events.h"
#include "base/text.h"

struct wait {
    enum {
        RUNNING,
        STOPPED,
        STOPPED_UNSAMPLED,
        EXITED,
    } state;
    uint64_t since;
    uint32_t lineage, entry;
    size_t sample;
};

static struct wait *wait_of(struct waits *waits, const struct sample_facts *facts)
{
    union map_value *index = map_insert(&waits->by_tid, facts->tid);
    if (!index->number) {
        VECTOR_PUSH(&waits->threads, (struct wait){.state = RUNNING});
        index->number = waits->threads.count;
    }
    struct wait *wait = &waits->threads.items[index->number - 1];
    if (wait->lineage != facts->lineage.id)
        *wait = (struct wait){.state = RUNNING, .lineage = facts->lineage.id};
    return wait;
}

static void resume(struct waits *waits, struct wait *wait, uint64_t time)
{
    if (wait->state == RUNNING || wait->state == EXITED)
        return;
    uint64_t length = time > wait->since ? time - wait->since : 0;
    struct profile *sums = waits->sums;
    if (wait->state == STOPPED) {
        uint64_t *weight = &sums->entries.items[wait->entry].weight;
        *weight = add_saturating(*weight, length);
        if (sums->keep_samples)
            sums->samples.items[wait->sample].weight = length;
    } else {
        waits->unsampled = add_saturating(waits->unsampled, length);
    }
    wait->state = RUNNING;
}

void waits_add(struct waits *waits, const struct sample_facts *facts,
               const struct profile_entry *entry)
{
    waits->latest = max_u64(waits->latest, facts->time);
    if (facts->use == USE_PERIOD || facts->use == USE_WEIGHT) {
        profile_add_sample(waits->sums, entry, facts->time, facts->cpu);
        return;
    }
    /* The idle task does not wait: it stops when there is work. Nor does an exiting thread
     * whose id the kernel has already released. */
    if (!facts->tid || facts->tid == UINT32_MAX)
        return;
    struct wait *wait = wait_of(waits, facts);
    if (facts->use == USE_SWITCH_IN) {
        resume(waits, wait, facts->time);
    } else if (facts->use == USE_EXIT || wait->state == EXITED) {
        wait->state = EXITED;
    } else if (facts->use == USE_SWITCH) {
        wait->state = STOPPED;
        wait->since = facts->time;
        wait->sample = waits->sums->samples.count;
        wait->entry = profile_add_sample(waits->sums, entry, facts->time, facts->cpu);
    } else if (wait->state == RUNNING) {
        wait->state = STOPPED_UNSAMPLED;
        wait->since = facts->time;
    }
}

void waits_end(struct waits *waits)
{
    VECTOR_EACH (wait, &waits->threads)
        resume(waits, wait, waits->latest);
}

void waits_warn(const struct waits *waits, const struct perf_header *header,
                const struct reporter *reporter, const char *input_name)
{
    if (!waits->unsampled || source_of_waits(header)->is_off_cpu)
        return;
    uint64_t total = waits->unsampled;
    VECTOR_EACH (entry, &waits->sums->entries)
        total = add_saturating(total, entry->weight);
    if (waits->unsampled <= total / 100)
        return;
    AUTO_FREE char *line = wall_record_line(header);
    report(reporter, REPORT_WARNING,
           "%s: %s of waiting (%s of the time) has no stack and is left out, since not every "
           "switch was sampled; record with: %s",
           input_name, format_weight(waits->unsampled, 0, "ns").text,
           format_percent(waits->unsampled, total).text, line);
}

void waits_free(struct waits *waits)
{
    map_free(&waits->by_tid);
    VECTOR_FREE(&waits->threads);
}
