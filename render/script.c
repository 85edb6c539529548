/* Readers of this text match whole lines, and take the event and the period from the end of a
 * sample's first line. What they all skip is a line that starts with '#', except as the first of
 * the file. So that is how a sample is marked, just below its first line. */
#include "render/script.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    ADDRESS_WIDTH = 16,
    NS_PER_US = 1000,
    NS_PER_SECOND = 1000000000,
};

struct script {
    const struct view *view;
    bool explain;
    struct writer name;
    /* Each location's line is made once. */
    struct writer lines;
    struct range *line_of_location;
};

static void script_free(struct script *script)
{
    writer_free(&script->name);
    writer_free(&script->lines);
    free(script->line_of_location);
}

bool script_has_samples(const struct view *view)
{
    const struct profile *profile = view->profile;
    if (!profile->entries.count)
        return true;
    /* Each line of folded stacks is listed as a sample, but has neither a count nor a time. */
    return profile->samples.count &&
           (view->total.unfiltered.samples || VECTOR_LAST(&profile->samples).time);
}

/* A first line must not look like a comment or a frame. */
static void write_thread_name(struct writer *writer, const char *name)
{
    if (!*name)
        write_text(writer, NAME_UNKNOWN);
    else if (*name == '#' || *name == ' ')
        write_text(writer, *name++ == '#' ? "\\x23" : "_");
    write_safe_text(writer, name);
}

static void write_ids(struct writer *writer, const struct naming *naming,
                      const struct profile_thread *thread)
{
    int32_t tid = thread->tid == NOT_RECORDED ? -1 : thread->tid;
    if ((naming->pid || naming->tid) && thread->pid != NOT_RECORDED)
        write_format(writer, " %5d/%-5d ", thread->pid, tid);
    else
        write_format(writer, " %5d ", tid);
}

static void write_first_line(struct writer *writer, const struct view *view,
                             const struct profile_sample *sample)
{
    const struct profile *profile = view->profile;
    const struct profile_entry *entry = &profile->entries.items[sample->entry];
    const struct profile_thread *thread = &profile->threads.items[entry->thread];
    write_thread_name(writer, profile_text(profile, thread->name));
    write_ids(writer, &view->naming, thread);
    if (sample->cpu != NOT_RECORDED)
        write_format(writer, "[%03d] ", sample->cpu);
    write_format(writer, "%5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ", sample->time / NS_PER_SECOND,
                 sample->time % NS_PER_SECOND / NS_PER_US, sample->weight);
    string_id event = profile->events.items[entry->event].name;
    write_safe_text(writer, event ? profile_text(profile, event) : "unknown");
    write_text(writer, ": \n");
}

static void write_explanation(struct writer *writer, const struct location *location)
{
    if (location->method != METHOD_NONE)
        write_format(writer, " [%s]", frame_method_name(location->method));
    if (location->cause != CAUSE_NONE)
        write_format(writer, " [%s]", cause_name(location->cause));
}

static const char *object_text(const struct profile *profile, const struct location *location)
{
    if (location->inlined)
        return "inlined";
    string_id path = location_object_path(profile, location);
    return path ? profile_text(profile, path) : NAME_UNKNOWN;
}

static void write_frame_line(struct script *script, const struct location *location)
{
    const struct profile *profile = script->view->profile;
    struct writer *line = &script->lines;
    bool is_code = location_is_code(location);
    write_char(line, '\t');
    write_hex(line, is_code ? location_shown_address(profile, location) : 0, ADDRESS_WIDTH);
    write_char(line, ' ');
    script->name.size = 0;
    write_frame_name(&script->name, &script->view->naming, profile, location);
    write_safe_text(line, writer_text(&script->name));
    if (is_code && !location_is_unnamed(profile, location)) {
        write_text(line, "+0x");
        write_hex(line, (uint64_t)location->function_offset + location_return_step(location), 0);
    }
    write_text(line, " (");
    write_safe_text(line, object_text(profile, location));
    write_char(line, ')');
    if (script->explain)
        write_explanation(line, location);
    write_char(line, '\n');
}

static void write_frames(struct writer *writer, struct script *script, stack_id stack)
{
    const struct profile *profile = script->view->profile;
    while (stack) {
        struct stack_node node = stack_tree_node(&profile->stacks, stack);
        struct range *line = &script->line_of_location[node.frame];
        if (UNLIKELY(!line->end)) {
            line->start = script->lines.size;
            write_frame_line(script, &profile->locations.items[node.frame]);
            line->end = script->lines.size;
        }
        write_bytes(writer, script->lines.data + line->start, line->end - line->start);
        stack = node.caller;
    }
}

/* The layout has no place above the thread's name, so the label is the outermost frame. */
static void write_input_label(struct writer *writer, struct script *script,
                              const struct profile_entry *entry)
{
    script->name.size = 0;
    write_root_name(&script->name, &script->view->naming, script->view->profile, entry, ROOT_INPUT);
    if (!script->name.size)
        return;
    write_char(writer, '\t');
    write_hex(writer, 0, ADDRESS_WIDTH);
    write_char(writer, ' ');
    write_safe_text(writer, writer_text(&script->name));
    write_text(writer, " (" NAME_UNKNOWN ")\n");
}

void write_script(struct writer *writer, const struct view *view, bool explain)
{
    const struct profile *profile = view->profile;
    CLEANUP(script_free)
    struct script script = {
        .view = view,
        .explain = explain,
        .line_of_location = NEW_ARRAY(struct range, profile->locations.count),
    };
    writer_make_room(&script.lines, profile->locations.count * ADDRESS_WIDTH);
    for (size_t i = 0; i < profile->samples.count && !writer->failure; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_entry *entry = &profile->entries.items[sample->entry];
        write_first_line(writer, view, sample);
        if (entry->flags & STACK_SKID)
            write_text(writer, "# skid: the sampled address is from before the stack was taken\n");
        write_frames(writer, &script, entry->stack);
        write_input_label(writer, &script, entry);
        write_char(writer, '\n');
    }
}
