#include "analyzer/doctor/advice_recording.h"

#include <inttypes.h>

#include "analyzer/doctor/record_again.h"
#include "base/text.h"

enum {
    SAMPLES_AIMED_AT = 1000, /* A share of a tenth is then known to a tenth of itself. */
    /* Above this the kernel soon lowers its limit, and perf then samples less often. */
    MAX_FREQUENCY = 20000,
    LARGE_BUFFER_MIB = 16, /* Half a second of 8 KiB dumps at the default rate. */
};

/* perf takes -m in pages, or in bytes with a unit. */
static uint64_t buffer_mib(const struct advice *advice)
{
    char *unit;
    uint64_t number = strtoull(recorded_option(advice, "mmap-pages") ?: "0", &unit, 10);
    return *unit == 'G'   ? number << 10
           : *unit == 'M' ? number
           : *unit == 'K' ? number >> 10
           : *unit == 'B' ? number >> 20
                          : number >> 8;
}

void fix_buffer(struct advice *advice)
{
    AUTO_FREE char *option =
        mem_format("-m %" PRIu64 "M", max_u64(LARGE_BUFFER_MIB, 4 * buffer_mib(advice)));
    fix_record(advice, OPTIONS("mmap-pages"), option);
}

static void on_lost_samples(struct advice *advice)
{
    say(advice,
        "The kernel dropped %s samples and other records because perf did not write them out in "
        "time, so "
        "busy moments count for too little.",
        format_count(advice->finding->samples).text);
    fix_comment(advice, "Give perf a larger buffer. Without root, ulimit -l must allow that much "
                        "for each CPU:");
    fix_buffer(advice);
    fix_comment(advice, "Or write less, with a lower -F or a smaller stack dump.");
}

static void on_recording_incomplete(struct advice *advice)
{
    const struct perf_damage *damage = &advice->observations->totals.damage;
    if (damage->unfinished)
        say(advice, "perf was killed before it finished the file.");
    if (damage->cut_short)
        say(advice, "The end of the file is missing.");
    if (damage->places)
        say(advice, "Records could not be read in %s place%s, the first at byte %s.",
            format_count(damage->places).text, plural(damage->places),
            format_count(damage->offset).text);
    if (damage->bytes)
        say(advice, "At least %s bytes were lost.", format_count(damage->bytes).text);
    if (damage->unfinished || damage->features_lost)
        say(advice, "Build ids and the machine's description, which perf writes last, are lost.");
    if (advice->finding->samples)
        say(advice, "The samples that could be read are shown, so every total may be short.");
    if (damage->unfinished)
        fix_comment(advice, "Record again, and stop perf with Ctrl-C, SIGINT or SIGTERM, never "
                            "with SIGKILL:");
    else
        fix_comment(advice, "Copy the file again, or check that the disk has room and record "
                            "again:");
    fix_record(advice, NULL, NULL);
}

static void on_too_few_samples(struct advice *advice)
{
    const struct perf_totals *totals = &advice->observations->totals;
    uint64_t samples = advice->finding->samples, recorded = advice->observations->samples;
    if (samples)
        say(advice, "With %s sample%s, shares are mostly chance. It takes at least %d.",
            format_count(samples).text, plural(samples), ENOUGH_SAMPLES);
    else
        say(advice, "There are no samples. A program that waits, or ends at once, gives none.");
    if (samples < recorded)
        say(advice, "The filters leave out %s more.", format_count(recorded - samples).text);
    else if (samples > 1 && totals->last_sample_time > totals->first_sample_time)
        say(advice, "They span %s.",
            format_weight(totals->last_sample_time - totals->first_sample_time, 0, "ns").text);

    const struct perf_attr *attr = &shown_event(advice->observations)->attr;
    bool has_rate = attr->freq && attr->sample_period;
    if (has_rate && attr->sample_period >= MAX_FREQUENCY) {
        fix_comment(advice, "Give the program more work, and record again:");
        fix_record(advice, NULL, NULL);
        return;
    }
    uint64_t frequency =
        has_rate ? attr->sample_period * SAMPLES_AIMED_AT / max_u64(samples, 1) : MAX_FREQUENCY;
    fix_comment(advice, "Sample more often:");
    fix_frequency(advice, min_u64(frequency, MAX_FREQUENCY));
    fix_comment(advice, "Or give the program more work.");
}

void advise_on_recording(struct advice *advice)
{
    if (advice->finding->cause == CAUSE_LOST_SAMPLES)
        on_lost_samples(advice);
    else if (advice->finding->cause == CAUSE_RECORDING_INCOMPLETE)
        on_recording_incomplete(advice);
    else if (advice->finding->cause == CAUSE_TOO_FEW_SAMPLES)
        on_too_few_samples(advice);
}
