#include "formats/text/text.h"

#include <inttypes.h>

#include "formats/text/folded.h"
#include "formats/text/messages.h"
#include "formats/text/script.h"
#include "formats/text/script_line.h"

enum {
    COUNTED_LINES = 1000, /* Reaches past perf's --header and several deep samples. */
    /* Prose and logs have a line that ends in a number, or has a time, now and then. */
    STACKS_PER_OTHER_LINE = 4,
};

/* What the first lines look like. A line may count as several things. */
struct line_counts {
    size_t lines;
    size_t timed_headings, event_headings, flat_samples, frames, gaps_after_frames;
    size_t folded, two_columns, with_callers;
    uint64_t first_number; /* Of the first line that is no folded stack. */
    char *first_excerpt;
};

static void line_counts_free(struct line_counts *counts)
{
    free(counts->first_excerpt);
}

static void count_as_script(struct line_counts *counts, struct span line, bool is_folded)
{
    struct script_heading heading, bare = parse_bare_heading(line);
    struct script_frame frame;
    bool is_heading = parse_script_heading(line, &heading);
    bool is_flat = !is_folded && is_flat_sample(line, &bare);
    counts->flat_samples += is_flat;
    if (is_heading && heading.has_time)
        counts->timed_headings++;
    else if (is_heading && *line.start != '\t')
        counts->event_headings++;
    else if (!is_folded && !is_flat && parse_script_frame(line, &frame) &&
             /* A list of symbols also has an address at the start of each line. */
             (is_blank(*line.start) || !span_is_empty(frame.object) || counts->timed_headings))
        counts->frames++;
}

static void count_line(struct line_counts *counts, struct span line, uint64_t number)
{
    struct folded_line folded;
    bool is_folded = parse_folded_line(line, &folded);
    bool has_callers = is_folded && span_find(folded.stack, ";");
    counts->lines++;
    counts->folded += is_folded;
    counts->with_callers += has_callers;
    counts->two_columns += is_folded && parse_folded_line(folded.stack, &folded);
    if (!has_callers)
        count_as_script(counts, line, is_folded);
    if (!is_folded && !counts->first_excerpt) {
        counts->first_number = number;
        counts->first_excerpt = line_excerpt(line);
    }
}

static void count_lines(struct line_counts *counts, struct lines *lines)
{
    for (struct span line; counts->lines < COUNTED_LINES && lines_next(lines, &line);) {
        if (span_is_empty(line))
            counts->gaps_after_frames += counts->frames > 0;
        else if (!is_folded_comment(line) && !is_tool_message(line))
            count_line(counts, line, lines->number);
    }
    lines_rewind(lines);
}

static struct error *refuse(const struct input *input, const struct line_counts *counts)
{
    return error_create(ERROR_UNSUPPORTED,
                        "%s: this is text, but neither folded stacks nor the output of "
                        "`perf script`; line %" PRIu64 " is %s",
                        input_name(input), counts->first_number, counts->first_excerpt);
}

/* Headings, source lines and the like may go unrecognized, up to two for each line that is. */
static bool is_script(const struct line_counts *counts)
{
    size_t sure = max_u64(counts->timed_headings, counts->flat_samples) + counts->frames;
    return sure > counts->with_callers && 3 * sure >= counts->lines;
}

static enum script_layout layout_of(const struct line_counts *counts)
{
    if (counts->timed_headings)
        return SCRIPT_TIMED_HEADINGS;
    if (counts->event_headings)
        return SCRIPT_EVENT_HEADINGS;
    if (counts->lines > counts->frames)
        return SCRIPT_BARE_HEADINGS;
    return counts->gaps_after_frames ? SCRIPT_STACKS_ALONE : SCRIPT_FRAMES_ALONE;
}

static struct error *read_as_counted(struct lines *lines, const struct line_counts *counts,
                                     const struct text_options *options, struct profile *profile)
{
    if (is_script(counts))
        return read_script(lines, layout_of(counts), options, profile);
    if (!counts->with_callers &&
        counts->lines - counts->folded > counts->folded / STACKS_PER_OTHER_LINE)
        return refuse(lines->input, counts);
    return read_folded(lines, counts->folded && counts->two_columns == counts->folded, options,
                       profile);
}

struct error *text_read(struct input *input, const struct text_options *options,
                        struct profile *profile)
{
    CLEANUP(lines_free) struct lines lines = lines_start(input, options->reporter);
    CLEANUP(line_counts_free) struct line_counts counts = {0};
    count_lines(&counts, &lines);
    size_t entries_before = profile->entries.count;
    TRY(read_as_counted(&lines, &counts, options, profile));
    if (lines.failure && profile->entries.count == entries_before)
        return TAKE(lines.failure);
    lines_report_skipped(&lines);
    if (lines.failure)
        report(options->reporter, REPORT_WARNING, "%s; all after line %" PRIu64 " is left out",
               lines.failure->message, lines.number);
    return NULL;
}
