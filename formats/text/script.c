#include "formats/text/script.h"

#include "formats/text/messages.h"
#include "formats/text/script_events.h"
#include "formats/text/script_extras.h"
#include "formats/text/script_frames.h"

enum {
    MAX_COMM_LENGTH = 15
};

struct script {
    struct lines *lines;
    enum script_layout layout;
    bool frames_have_tabs;
    struct profile *profile;
    uint32_t input_id;
    struct profile_input input;
    struct script_events events;
    struct script_frames frames;

    /* The sample that is being read. */
    bool in_sample, is_chosen;
    bool after_gap;          /* A blank line has come since its last line. */
    bool frame_from_details; /* It has only the frame that its heading seemed to end with. */
    struct profile_entry entry;
    uint64_t time;
    int32_t cpu;

    uint64_t samples;
    struct writer broken_line; /* The start of a line that a message interrupted. */
    bool in_warning;           /* A message of several lines, blank ones among them. */
};

static void script_free(struct script *script)
{
    script_events_free(&script->events);
    script_frames_free(&script->frames);
    writer_free(&script->broken_line);
}

static void end_sample(struct script *script)
{
    if (script->in_sample && script->is_chosen) {
        struct profile *profile = script->profile;
        if (!script->frames.sample.count && !profile->threads.items[script->entry.thread].name)
            script_frames_add_mark(&script->frames, NAME_UNKNOWN);
        script->entry.stack = script_frames_intern(&script->frames);
        profile_add_sample(profile, &script->entry, script->time, script->cpu);
        struct profile_input *input = &script->input;
        input->first_time =
            script->samples++ ? min_u64(input->first_time, script->time) : script->time;
        input->last_time = max_u64(input->last_time, script->time);
    }
    script->in_sample = false;
    script_frames_clear(&script->frames);
}

/* --show-lost-events, --show-mmap-events and their like print records that are no samples. */
static bool read_other_record(struct script *script, struct span details)
{
    uint64_t lost;
    details = span_trim(details);
    if (span_starts_with(details, "PERF_RECORD_LOST") &&
        span_to_decimal(span_take_last_word(&details), &lost))
        script->input.lost_samples = add_saturating(script->input.lost_samples, lost);
    return span_starts_with(details, "PERF_RECORD_");
}

static void begin_sample(struct script *script, const struct script_heading *heading)
{
    end_sample(script);
    if (span_starts_with(heading->event, "PERF_RECORD_") ||
        read_other_record(script, heading->details))
        return;
    script->in_sample = true;
    script->after_gap = script->frame_from_details = false;
    script->is_chosen = script_events_weigh(&script->events, heading, &script->entry);
    if (!script->is_chosen)
        return;
    struct profile *profile = script->profile;
    struct profile_thread thread = {.input = script->input_id,
                                    .pid = heading->pid,
                                    .tid = heading->tid,
                                    .name = string_pool_add(&profile->strings, heading->comm.start,
                                                            span_length(heading->comm))};
    script->entry.thread = profile_add_thread(profile, thread);
    script->time = heading->time;
    script->cpu = heading->cpu;
    struct span frame = find_frame_in_details(heading);
    script->frame_from_details = !span_is_empty(frame) && script_frames_add(&script->frames, frame);
}

/* What `perf script --header` prints. */
static void read_comment(struct script *script, struct span line)
{
    const struct {
        const char *label;
        string_id *field;
    } facts[] = {
        {"# hostname : ", &script->input.host},
        {"# arch : ", &script->input.arch},
        {"# os release : ", &script->input.kernel},
        {"# cmdline : ", &script->input.command},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (span_take_prefix(&line, facts[i].label))
            *facts[i].field =
                string_pool_add(&script->profile->strings, line.start, span_length(line));
    }
}

/* Whether the line is a frame. If there are no headings, it may begin a sample. */
static bool read_frame(struct script *script, struct span line, bool only_if_known)
{
    struct script_frame frame;
    bool ends_sample =
        script->layout == SCRIPT_FRAMES_ALONE ? *line.start != '\t' : script->after_gap;
    ends_sample &= script->frames.sample.count > 0;
    if (script->layout >= SCRIPT_STACKS_ALONE && (ends_sample || !script->in_sample) &&
        parse_script_frame(line, &frame)) {
        struct script_heading none = parse_bare_heading((struct span){line.end, line.end});
        begin_sample(script, &none);
    }
    if (UNLIKELY(!script->in_sample || script->frame_from_details)) {
        if (only_if_known || !parse_script_frame(line, &frame))
            return false;
        if (!script->in_sample) {
            lines_skip(script->lines, line, "is a frame of no sample");
            return true;
        }
        script->frame_from_details = false;
        script_frames_clear(&script->frames);
    }
    bool added = only_if_known ? script_frames_add_known(&script->frames, line)
                               : script_frames_add(&script->frames, line);
    script->after_gap &= !added;
    return added;
}

/* An unreadable line among frames was a frame. After a blank line it was a heading, and the frames
 * that follow are not the last sample's. */
static void skip_line(struct script *script, struct span line)
{
    lines_skip(script->lines, line, "is neither a sample's first line nor a frame");
    if (script->after_gap)
        end_sample(script);
    else if (script->in_sample && !script->frame_from_details && is_blank(*line.start))
        script_frames_add_mark(&script->frames, NAME_SKIPPED);
}

/* A thread's name may start with '#'. */
static bool is_comment(struct span line)
{
    struct script_heading heading;
    line = span_trim(line);
    if (*line.start != '#')
        return false;
    return !parse_script_heading(line, &heading) ||
           (is_blank(line.start[1]) && !(heading.has_time && heading.tid != NOT_RECORDED &&
                                         span_length(heading.comm) <= MAX_COMM_LENGTH));
}

static bool read_heading(struct script *script, struct span line)
{
    /* A JIT's names can look like anything. */
    if (*line.start == '\t' && script->frames_have_tabs)
        return false;
    struct script_heading heading;
    bool found = parse_script_heading(line, &heading);
    if (script->layout == SCRIPT_BARE_HEADINGS) {
        heading = parse_bare_heading(line);
        found = is_flat_sample(line, &heading) ||
                (script->frames_have_tabs && (script->after_gap || !script->in_sample));
    } else if (!heading.has_time) {
        found &= script->layout == SCRIPT_EVENT_HEADINGS && *line.start != '\t';
    }
    if (found)
        begin_sample(script, &heading);
    return found;
}

static void read_line(struct script *script, struct span line)
{
    struct script_source source;
    if (memchr(line.start, '\0', span_length(line))) {
        skip_line(script, line);
        return;
    }
    if (is_comment(line)) {
        read_comment(script, line);
    } else if (script->in_sample && !script->after_gap && is_trailing_fields(line)) {
        script->after_gap = true;
    } else if (is_script_extra(line) || read_heading(script, line) ||
               read_frame(script, line, false)) {
        return;
    } else if (parse_script_source(without_trailing_fields(line), &source)) {
        script_frames_add_source(&script->frames, &source);
    } else if (script->layout == SCRIPT_BARE_HEADINGS && *line.start != '\t') {
        struct script_heading heading = parse_bare_heading(line);
        begin_sample(script, &heading);
    } else {
        skip_line(script, line);
    }
}

static void read_mended_line(struct script *script, struct span rest)
{
    struct writer *broken = &script->broken_line;
    if (!broken->size)
        return;
    write_bytes(broken, rest.start, span_length(rest));
    struct span line = {broken->data, broken->data + broken->size};
    broken->size = 0;
    if (!span_is_empty(span_trim(line)))
        read_line(script, line);
}

/* The line may have been whole but for its newline, which is lost among a warning's blank lines. */
static bool continues_line(const struct writer *broken, struct span rest)
{
    struct script_heading heading;
    return *rest.start != '\t' &&
           !(broken->data[broken->size - 1] == ')' && parse_script_heading(rest, &heading));
}

/* Takes messages out of the text, and mends the lines that they broke. */
static void read_among_messages(struct script *script, struct span line)
{
    struct writer *broken = &script->broken_line;
    const char *message = find_tool_message(line);
    struct script_heading heading;
    bool has_message = message;
    if (!has_message && is_tool_message(line) &&
        !(parse_script_heading(line, &heading) && heading.has_time)) {
        has_message = true;
        message = line.start;
    }
    script->in_warning = has_message && (script->in_warning || span_ends_with(line, "Warning:"));
    if (has_message) {
        write_bytes(broken, line.start, message - line.start);
        lines_skip(script->lines, (struct span){message, line.end}, IS_A_MESSAGE);
    } else if (broken->size && continues_line(broken, line)) {
        read_mended_line(script, line);
    } else {
        read_mended_line(script, span_of(""));
        read_line(script, line);
    }
}

struct error *read_script(struct lines *lines, struct script_format format,
                          const struct text_options *options, struct profile *profile)
{
    const char *name = input_name(lines->input);
    CLEANUP(script_free)
    struct script script = {
        .lines = lines,
        .layout = format.layout,
        .frames_have_tabs = format.frames_have_tabs,
        .profile = profile,
        .input_id = profile->inputs.count,
        .input.name = profile_intern(profile, name),
        .events = {profile, options},
        .frames = {profile, options},
    };
    for (struct span line; lines_next(lines, &line);) {
        if (span_is_empty(line) && script.broken_line.size && !script.in_warning)
            read_mended_line(&script, line);
        else if (span_is_empty(line))
            script.after_gap = true;
        else if (script.broken_line.size || (script.frames_have_tabs && *line.start != '\t') ||
                 !read_frame(&script, line, true))
            read_among_messages(&script, line);
        if (UNLIKELY(script.frames.sample.count > MAX_STACK_DEPTH))
            return lines_too_deep(lines);
    }
    read_mended_line(&script, span_of(""));
    if (lines->failure && script.in_sample && !script.after_gap)
        script_frames_add_mark(&script.frames, NAME_TRUNCATED);
    end_sample(&script);
    VECTOR_PUSH(&profile->inputs, script.input);
    return script_events_finish(&script.events, name);
}
