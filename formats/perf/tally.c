#include "formats/perf/tally.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"

static void count_sample(struct perf_totals *totals, const struct perf_record *record)
{
    totals->samples++;
    if (!record->time || perf_is_off_cpu_summary(record))
        return;
    if (!totals->first_sample_time || record->time < totals->first_sample_time)
        totals->first_sample_time = record->time;
    totals->last_sample_time = max_u64(totals->last_sample_time, record->time);
}

/* The kernel writes LOST when a full ring buffer has room again. Since 6.1 perf also asks each
 * counter at the end, and writes the same losses once more, as LOST_SAMPLES without a time. */
static void count_loss(struct perf_tally *tally, const struct perf_record *record)
{
    uint64_t count;
    if (!perf_decode_lost(record, &count))
        return;
    uint64_t *sum = &tally->lost_in_buffers;
    if (record->type == PERF_RECORD_LOST_SAMPLES) {
        if (record->misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF)
            return; /* The user's own filter dropped them. */
        bool is_summary = !record->time && (record->event->attr.read_format & PERF_FORMAT_LOST);
        sum = is_summary ? &tally->lost_in_summary : &tally->lost_in_hardware;
    }
    *sum = add_saturating(*sum, count);
    tally->totals.lost = add_saturating(max_u64(tally->lost_in_buffers, tally->lost_in_summary),
                                        tally->lost_in_hardware);
}

void perf_tally_record(struct perf_tally *tally, const struct perf_record *record)
{
    if (record->type == PERF_RECORD_SAMPLE)
        count_sample(&tally->totals, record);
    else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        count_loss(tally, record);
    else if (record->type == PERF_RECORD_THROTTLE)
        tally->totals.throttles++;
}

void perf_tally_skipped(struct perf_tally *tally, const char *file, uint64_t offset, uint64_t size)
{
    struct perf_damage *damage = &tally->totals.damage;
    if (!damage->offset && !damage->bytes && !tally->damaged_file) {
        damage->offset = offset;
        tally->damaged_file = file ? mem_strdup(file) : NULL;
    }
    damage->bytes = add_saturating(damage->bytes, size);
}

void perf_tally_cause(struct perf_tally *tally, const char *cause)
{
    if (!tally->cause)
        tally->cause = mem_strdup(cause);
}

const char *perf_cause_of(const struct input *input, const struct error *error)
{
    AUTO_FREE char *prefix = mem_format("%s: ", input_name(input));
    return error->message + (text_starts_with(error->message, prefix) ? strlen(prefix) : 0);
}

static void describe_place(struct writer *text, const struct perf_tally *tally)
{
    const struct perf_damage *damage = &tally->totals.damage;
    if (damage->unfinished)
        write_text(text, "perf was killed or is still writing, so the recording is unfinished");
    else if (damage->cut_short)
        write_text(text, "the recording is cut short");
    if (damage->places)
        write_text(text, text->size ? ", and damaged" : "the recording is damaged");
    if (damage->places > 1)
        write_format(text, " in %s places, first", format_count(damage->places).text);
    if (!text->size)
        write_text(text, "the recording is cut short or damaged after its records");
    write_format(text, " at byte %" PRIu64, damage->offset);
    if (tally->damaged_file)
        write_format(text, " of %s", tally->damaged_file);
    if (tally->cause)
        write_format(text, " (%s)", tally->cause);
}

static void report_damage(const struct perf_tally *tally, const char *name,
                          const struct reporter *reporter)
{
    const struct perf_totals *totals = &tally->totals;
    const struct perf_damage *damage = &totals->damage;
    CLEANUP(writer_free) struct writer text = {0};
    describe_place(&text, tally);
    write_format(&text, "; read %s sample%s", format_count(totals->samples).text,
                 plural(totals->samples));
    if (damage->bytes)
        write_format(
            &text, "; lost %s byte%s of records (%s)", format_count(damage->bytes).text,
            plural(damage->bytes),
            format_percent(damage->bytes, max_u64(tally->scanned_bytes, damage->bytes)).text);
    if (damage->features_lost)
        write_text(&text, "; build ids and the description of the machine may be missing");
    report(reporter, REPORT_WARNING, "%s: %s", name, writer_text(&text));
}

void perf_tally_report(const struct perf_tally *tally, const char *name,
                       const struct reporter *reporter)
{
    const struct perf_totals *totals = &tally->totals;
    if (perf_is_damaged(&totals->damage))
        report_damage(tally, name, reporter);
    if (tally->next_recording)
        report(reporter, REPORT_WARNING,
               "%s: another input follows the recording at byte %" PRIu64 ", and is not read; to "
               "sum recordings, name each as an input of its own",
               name, tally->next_recording);
    if (totals->lost)
        report(reporter, REPORT_WARNING,
               "%s: the kernel lost %s sample%s (%s); record with a larger -m or a lower -F", name,
               format_count(totals->lost).text, plural(totals->lost),
               format_percent(totals->lost, add_saturating(totals->lost, totals->samples)).text);
    if (totals->throttles)
        report(reporter, REPORT_WARNING,
               "%s: the kernel throttled sampling %s time%s; record with a lower -F", name,
               format_count(totals->throttles).text, plural(totals->throttles));
    if (tally->lacks_last_block)
        report(reporter, REPORT_NOTE,
               "%s: perf did not write the end of its compressed data, so up to 128 KiB of the "
               "last records are missing",
               name);
    if (totals->trace_bytes)
        report(reporter, REPORT_NOTE,
               "%s: skipped %s bytes of hardware trace; `perf inject --itrace` makes samples of it",
               name, format_count(totals->trace_bytes).text);
    if (totals->unknown_records)
        report(reporter, REPORT_NOTE, "%s: skipped %s record%s of an unknown type", name,
               format_count(totals->unknown_records).text, plural(totals->unknown_records));
}

void perf_tally_free(struct perf_tally *tally)
{
    free(tally->damaged_file);
    free(tally->cause);
}
