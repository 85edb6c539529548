#include "formats/text/text.h"

#include <inttypes.h>

#include "formats/text/folded.h"
#include "formats/text/listing.h"
#include "formats/text/messages.h"
#include "formats/text/script.h"
#include "formats/text/script_extras.h"
#include "formats/text/script_heading.h"
#include "formats/text/script_line.h"

enum {
    COUNTED_LINES = 1000, /* Reaches past perf's --header and several deep samples. */
    /* Prose and logs have a line that ends in a number, or has a time, now and then. */
    STACKS_PER_OTHER_LINE = 4,
};

/* What the first lines look like. A line may count as several things. */
struct line_counts {
    size_t lines;
    size_t timed_headings, event_headings, flat_samples, frames, frames_with_tabs,
        gaps_after_frames;
    bool in_sample; /* The last line that counted was a frame, or had one. */
    size_t folded, two_columns, with_callers;
    uint64_t first_number; /* Of the first line that is no folded stack. */
    char *first_excerpt;
};

static void line_counts_free(struct line_counts *counts)
{
    free(counts->first_excerpt);
}

/* Lists of symbols, disassembly and hex dumps also start each line with an address, and a function
 * may be called "add". Without headings that vouch for it, a frame must look like perf's. */
static bool has_frame_layout(const struct line_counts *counts, struct span line,
                             const struct script_frame *frame)
{
    struct span rest = line, address = span_take_first_word(&rest);
    if (counts->timed_headings)
        return true;
    if (!is_perf_number(address) && *line.start != '\t')
        return false;
    return span_starts_with(frame->object, "/") || span_starts_with(frame->object, "[") ||
           frame->offset ||
           (*line.start == '\t' && !span_is_empty(rest) && !span_find(rest, " ")) ||
           (is_blank(*line.start) && address.end - line.start >= ADDRESS_COLUMNS);
}

static void count_as_script(struct line_counts *counts, struct span line, bool is_folded)
{
    struct script_heading heading, bare = parse_bare_heading(line);
    struct script_frame frame;
    bool is_heading = parse_script_heading(line, &heading), has_tab = *line.start == '\t';
    bool is_flat =
        (!is_folded || without_trailing_fields(line).end < line.end) && is_flat_sample(line, &bare);
    counts->flat_samples += is_flat;
    if (is_heading && heading.has_time) {
        counts->timed_headings++;
    } else if (is_heading && !has_tab) {
        counts->event_headings++;
    } else if (!is_flat && (!is_folded || has_tab) && parse_script_frame(line, &frame) &&
               has_frame_layout(counts, line, &frame)) {
        counts->frames++;
        counts->frames_with_tabs += has_tab;
    }
}

/* Whether the line belongs to the sample above, and is neither its heading nor a frame. */
static bool is_addition(const struct line_counts *counts, struct span line)
{
    struct script_source source;
    if ((counts->frames || counts->flat_samples) && is_script_extra(line))
        return true;
    return counts->in_sample && (is_trailing_fields(line) ||
                                 (span_starts_with(line, "  ") && !span_starts_with(line, "   ") &&
                                  parse_script_source(without_trailing_fields(line), &source)));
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

/* "#0 0x4008 in main", as debuggers and sanitizers print, is no comment. */
static bool is_numbered_frame(struct span line)
{
    struct span word = span_take_first_word(&line);
    uint64_t number;
    return span_take_prefix(&word, "#") && span_to_decimal(word, &number) &&
           span_starts_with(line, "0x");
}

static void count_lines(struct line_counts *counts, struct lines *lines)
{
    for (struct span line; counts->lines < COUNTED_LINES && lines_next(lines, &line);) {
        if (span_is_empty(line)) {
            counts->gaps_after_frames += counts->frames > 0;
            counts->in_sample = false;
        } else if (is_addition(counts, line)) {
            bool is_gap = counts->frames_with_tabs && is_trailing_fields(line);
            counts->gaps_after_frames += is_gap;
            counts->in_sample = !is_gap;
        } else if ((!is_folded_comment(line) || is_numbered_frame(line)) &&
                   !is_tool_message(line)) {
            size_t frames = counts->frames + counts->flat_samples;
            count_line(counts, line, lines->number);
            counts->in_sample = counts->frames + counts->flat_samples > frames;
        }
    }
    lines_look_again(lines);
}

static struct error *refuse(const struct input *input, const struct line_counts *counts)
{
    return error_create(ERROR_UNSUPPORTED,
                        "%s: this is text, but neither folded stacks nor the output of "
                        "`perf script`, bpftrace or bcc; line %" PRIu64 " is %s",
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
    if (counts->lines > counts->frames ||
        (counts->frames_with_tabs && counts->frames > counts->frames_with_tabs))
        return SCRIPT_BARE_HEADINGS;
    return counts->gaps_after_frames ? SCRIPT_STACKS_ALONE : SCRIPT_FRAMES_ALONE;
}

static struct error *read_as_counted(struct lines *lines, const struct line_counts *counts,
                                     const struct text_options *options, struct profile *profile)
{
    struct listing_format listing = {0};
    if (!counts->timed_headings || !is_script(counts))
        listing = find_listing_format(lines);
    lines_rewind(lines);
    if (listing.kind)
        return read_listing(lines, &listing, options, profile);
    if (is_script(counts))
        return read_script(lines,
                           (struct script_format){.layout = layout_of(counts),
                                                  .frames_have_tabs = counts->frames_with_tabs},
                           options, profile);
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
    if (lines.is_refused || (lines.failure && profile->entries.count == entries_before))
        return TAKE(lines.failure);
    lines_report_skipped(&lines);
    if (lines.failure)
        report(options->reporter, REPORT_WARNING, "%s; all after line %" PRIu64 " is left out",
               lines.failure->message, lines.number);
    return NULL;
}
