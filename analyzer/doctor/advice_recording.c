/* Advice on the recording as a whole. */
#include <inttypes.h>

#include "analyzer/doctor/wording.h"
#include "base/text.h"

enum {
    SAMPLES_AIMED_AT = 1000,
    USUAL_FREQUENCY = 4000,
    /* Above this the kernel soon lowers its limit, and perf then samples less often. */
    HIGHEST_FREQUENCY = 20000,
    LARGE_BUFFER_MIB = 16,
};

/* perf takes -m in pages, or in bytes with a unit. */
static uint64_t buffer_mib(const struct wording *wording)
{
    char *unit;
    uint64_t number = strtoull(recorded_option(wording, "mmap-pages") ?: "0", &unit, 10);
    return *unit == 'G'   ? number << 10
           : *unit == 'M' ? number
           : *unit == 'K' ? number >> 10
           : *unit == 'B' ? number >> 20
                          : number >> 8;
}

void fix_buffer(struct wording *wording)
{
    AUTO_FREE char *option =
        mem_format("-m %" PRIu64 "M", max_u64(LARGE_BUFFER_MIB, 4 * buffer_mib(wording)));
    fix_record(wording, OPTIONS("mmap-pages"), option);
}

static void on_lost_samples(struct wording *wording)
{
    say(wording,
        "The kernel dropped %s samples and other records because perf did not write them out in "
        "time, so "
        "busy moments count for too little.",
        format_count(wording->finding->samples).text);
    fix_comment(wording, "Give perf a larger buffer. Without root, ulimit -l must allow that much "
                         "for each CPU:");
    fix_buffer(wording);
    fix_comment(wording, "Or write less, with a lower -F or a smaller stack dump.");
}

static void on_recording_incomplete(struct wording *wording)
{
    const struct perf_damage *damage = &wording->examination->totals.damage;
    if (damage->unfinished)
        say(wording, "perf was killed before it finished the file.");
    if (damage->cut_short)
        say(wording, "The end of the file is missing.");
    if (damage->places)
        say(wording, "Records could not be read in %s place%s, the first at byte %s.",
            format_count(damage->places).text, plural(damage->places),
            format_count(damage->offset).text);
    if (damage->bytes)
        say(wording, "At least %s bytes were lost.", format_count(damage->bytes).text);
    if (damage->unfinished || damage->features_lost)
        say(wording, "Build ids and the machine's description, which perf writes last, are lost.");
    if (wording->finding->samples)
        say(wording, "The samples that could be read are shown, so every total may be short.");
    if (damage->unfinished)
        fix_comment(wording, "Record again, and stop perf with Ctrl-C, SIGINT or SIGTERM, never "
                             "with SIGKILL:");
    else
        fix_comment(wording, "Copy the file again, or check that the disk has room and record "
                             "again:");
    fix_record(wording, NULL, NULL);
}

static void on_too_few_samples(struct wording *wording)
{
    const struct perf_totals *totals = &wording->examination->totals;
    uint64_t samples = wording->finding->samples, recorded = wording->examination->samples;
    if (samples)
        say(wording, "With %s sample%s, shares are mostly chance. It takes at least %d.",
            format_count(samples).text, plural(samples), ENOUGH_SAMPLES);
    else
        say(wording, "There are no samples. A program that waits, or ends at once, gives none.");
    if (samples < recorded)
        say(wording, "The filters leave out %s more.", format_count(recorded - samples).text);
    else if (samples > 1 && totals->last_sample_time > totals->first_sample_time)
        say(wording, "They span %s.",
            format_weight(totals->last_sample_time - totals->first_sample_time, 0, "ns").text);

    const char *given = recorded_option(wording, "freq");
    uint64_t frequency = given ? strtoull(given, NULL, 10) : USUAL_FREQUENCY;
    if (given && (!frequency || frequency >= HIGHEST_FREQUENCY)) {
        fix_comment(wording, "Give the program more work, and record again:");
        fix_record(wording, NULL, NULL);
        return;
    }
    frequency = frequency * SAMPLES_AIMED_AT / max_u64(samples, 1);
    if (frequency > HIGHEST_FREQUENCY || recorded_option(wording, "count"))
        frequency = HIGHEST_FREQUENCY;
    AUTO_FREE char *option = mem_format("-F %" PRIu64, frequency);
    fix_comment(wording, "Sample more often:");
    fix_record(wording, OPTIONS("freq", "count"), option);
    fix_comment(wording, "Or give the program more work.");
}

void advise_on_recording(struct wording *wording)
{
    if (wording->finding->cause == CAUSE_LOST_SAMPLES)
        on_lost_samples(wording);
    else if (wording->finding->cause == CAUSE_RECORDING_INCOMPLETE)
        on_recording_incomplete(wording);
    else if (wording->finding->cause == CAUSE_TOO_FEW_SAMPLES)
        on_too_few_samples(wording);
}
