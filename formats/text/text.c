#include "formats/text/text.h"

#include <inttypes.h>

#include "formats/text/folded.h"
#include "formats/text/messages.h"
#include "formats/text/script.h"
#include "formats/text/script_line.h"

enum {
    SURVEYED_LINES = 1000,
    /* Prose and logs have a line that ends in a number, or has a time, now and then. */
    STACKS_PER_OTHER_LINE = 4,
};

/* What the first lines look like. A line may count as several things. */
struct survey {
    size_t lines;
    size_t timed_headings, event_headings, flat_samples, frames, gaps_after_frames;
    size_t folded, two_columns, with_callers;
    uint64_t first_number; /* Of the first line that is no folded stack. */
    char *first_excerpt;
};

static void survey_free(struct survey *survey)
{
    free(survey->first_excerpt);
}

static void survey_as_script(struct survey *survey, struct span line, bool is_folded)
{
    struct script_heading heading, bare = parse_bare_heading(line);
    struct script_frame frame;
    bool is_heading = parse_script_heading(line, &heading);
    bool is_flat = !is_folded && is_flat_sample(line, &bare);
    survey->flat_samples += is_flat;
    if (is_heading && heading.has_time)
        survey->timed_headings++;
    else if (is_heading && *line.start != '\t')
        survey->event_headings++;
    else if (!is_folded && !is_flat && parse_script_frame(line, &frame) &&
             /* A list of symbols also has an address at the start of each line. */
             (is_blank(*line.start) || !span_is_empty(frame.object) || survey->timed_headings))
        survey->frames++;
}

static void survey_line(struct survey *survey, struct span line, uint64_t number)
{
    struct folded_line folded;
    bool is_folded = parse_folded_line(line, &folded);
    bool has_callers = is_folded && span_find(folded.stack, ";");
    survey->lines++;
    survey->folded += is_folded;
    survey->with_callers += has_callers;
    survey->two_columns += is_folded && parse_folded_line(folded.stack, &folded);
    if (!has_callers)
        survey_as_script(survey, line, is_folded);
    if (!is_folded && !survey->first_excerpt) {
        survey->first_number = number;
        survey->first_excerpt = line_excerpt(line);
    }
}

static void survey_lines(struct survey *survey, struct lines *lines)
{
    for (struct span line; survey->lines < SURVEYED_LINES && lines_next(lines, &line);) {
        if (span_is_empty(line))
            survey->gaps_after_frames += survey->frames > 0;
        else if (!is_folded_comment(line) && !is_tool_message(line))
            survey_line(survey, line, lines->number);
    }
    lines_rewind(lines);
}

static struct error *refuse(const struct input *input, const struct survey *survey)
{
    return error_create(ERROR_UNSUPPORTED,
                        "%s: this is text, but neither folded stacks nor the output of "
                        "`perf script`; line %" PRIu64 " is %s",
                        input_name(input), survey->first_number, survey->first_excerpt);
}

/* Headings, source lines and the like may go unrecognized, up to two for each line that is. */
static bool is_script(const struct survey *survey)
{
    size_t sure = max_u64(survey->timed_headings, survey->flat_samples) + survey->frames;
    return sure > survey->with_callers && 3 * sure >= survey->lines;
}

static enum script_layout layout_of(const struct survey *survey)
{
    if (survey->timed_headings)
        return SCRIPT_TIMED_HEADINGS;
    if (survey->event_headings)
        return SCRIPT_EVENT_HEADINGS;
    if (survey->lines > survey->frames)
        return SCRIPT_BARE_HEADINGS;
    return survey->gaps_after_frames ? SCRIPT_STACKS_ALONE : SCRIPT_FRAMES_ALONE;
}

static struct error *read_surveyed(struct lines *lines, const struct survey *survey,
                                   const struct text_options *options, struct profile *profile)
{
    if (is_script(survey))
        return read_script(lines, layout_of(survey), options, profile);
    if (!survey->with_callers &&
        survey->lines - survey->folded > survey->folded / STACKS_PER_OTHER_LINE)
        return refuse(lines->input, survey);
    return read_folded(lines, survey->folded && survey->two_columns == survey->folded, options,
                       profile);
}

struct error *text_read(struct input *input, const struct text_options *options,
                        struct profile *profile)
{
    CLEANUP(lines_free) struct lines lines = lines_start(input, options->reporter);
    CLEANUP(survey_free) struct survey survey = {0};
    survey_lines(&survey, &lines);
    size_t entries_before = profile->entries.count;
    TRY(read_surveyed(&lines, &survey, options, profile));
    if (lines.failure && profile->entries.count == entries_before)
        return TAKE(lines.failure);
    lines_report_skipped(&lines);
    if (lines.failure)
        report(options->reporter, REPORT_WARNING, "%s; all after line %" PRIu64 " is left out",
               lines.failure->message, lines.number);
    return NULL;
}
