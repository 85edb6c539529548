#include "analyzer/doctor/advice_text.h"

#include <inttypes.h>

#include "analyzer/objects/store.h"
#include "analyzer/site_names.h"
#include "base/shell.h"
#include "base/text.h"

enum {
    FEW_PLACES = 2 /* Listing so few takes no more room than saying how many there are. */
};

void say(struct advice *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = mem_vformat(format, arguments);
    va_end(arguments);
    write_safe_text(&advice->evidence, line);
    write_char(&advice->evidence, '\n');
}

void fix_comment(struct advice *advice, const char *text)
{
    write_format(&advice->fix, "# %s\n", text);
}

void fix_command(struct advice *advice, const char *command, const char *word)
{
    for (const char *slot; word && (slot = strstr(command, "{}")); command = slot + 2) {
        write_bytes(&advice->fix, command, slot - command);
        write_pasteable(&advice->fix, word);
    }
    write_format(&advice->fix, "%s\n", command);
}

void fix_record(struct advice *advice, const char *const *removed, const char *added)
{
    const struct observations *observations = advice->observations;
    write_record_line(&advice->fix, observations->command.items, observations->command.count,
                      (struct record_change){.removed = removed, .added = added});
    write_char(&advice->fix, '\n');
}

void fix_rerun(struct advice *advice, const char *before, const char *options)
{
    write_format(&advice->fix, "%sreflame doctor%s%s%s\n", before,
                 advice->diagnosis->input.arguments, *options ? " " : "", options);
}

const char *recorded_option(const struct advice *advice, const char *option)
{
    const struct observations *observations = advice->observations;
    return record_line_value(observations->command.items, observations->command.count, option);
}

void say_functions(struct advice *advice, const char *lead)
{
    const struct finding *finding = advice->finding;
    const struct profile *profile = advice->diagnosis->input.profile;
    struct writer *out = &advice->evidence;
    size_t named = min_u64(finding->function_count, MAX_LISTED_FUNCTIONS);
    for (size_t i = 0; i < named; i++) {
        const struct affected_function *function = &finding->functions[i];
        const struct location *location = &profile->locations.items[function->location];
        write_format(out, "%s ", i ? "," : lead);
        if (location->kind == FRAME_UNKNOWN)
            write_format(out, "0x%" PRIx64, location->address);
        else
            write_clipped(out, profile_text(profile, location->name), NAME_COLUMNS);
        write_format(out, " (%s)",
                     format_share(function->samples, advice->diagnosis->health.samples).text);
    }
    if (finding->function_count > named)
        write_format(out, " and %s more", format_count(finding->function_count - named).text);
    if (named)
        write_text(out, ".\n");
}

static void say_step(struct advice *advice, const struct search_step *step)
{
    char id[BUILD_ID_TEXT];
    if (step->outcome == SEARCH_OTHER_BUILD && step->build_id.size &&
        !strstr(step->reason, build_id_format(&step->build_id, id)))
        say(advice, "  %s: %s (build id %s)", step->place, step->reason, id);
    else
        say(advice, "  %s: %s", step->place, step->outcome == SEARCH_USED ? "used" : step->reason);
}

/* The search for a debug file also comes across copies of the binary itself. */
static bool is_remarkable(const struct search_step *step)
{
    return step->outcome != SEARCH_ABSENT && strcmp(step->reason, "it is stripped") != 0;
}

void say_search(struct advice *advice, const char *what, enum search_goal goal)
{
    const struct search_step *steps = advice->status.steps;
    size_t count = 0, remarkable = 0;
    for (size_t i = 0; i < advice->status.step_count; i++) {
        count += steps[i].goal == goal;
        remarkable += steps[i].goal == goal && is_remarkable(&steps[i]);
    }
    if (!count)
        return;
    enum cause cause = advice->finding->cause;
    bool lists_all = advice->diagnosis->input.lists_every_place || count <= FEW_PLACES ||
                     cause == CAUSE_OBJECT_MISSING || cause == CAUSE_BUILD_ID_MISMATCH;
    if (lists_all)
        say(advice, "Looked for %s at:", what);
    else
        say(advice, "Looked for %s in %zu places, which -v lists%s", what, count,
            remarkable ? ", among them:" : ".");
    for (size_t i = 0; i < advice->status.step_count; i++)
        if (steps[i].goal == goal && (lists_all || is_remarkable(&steps[i])))
            say_step(advice, &steps[i]);
}

bool is_archive(const struct advice *advice)
{
    return object_store_uses_archive(advice->diagnosis->input.objects);
}

bool was_given(const struct advice *advice, const char *option)
{
    AUTO_FREE char *word = mem_format(" %s", option);
    return strstr(advice->diagnosis->input.arguments, word);
}

uint64_t *count_leaves_by_object(const struct profile *profile)
{
    uint64_t *leaves = NEW_ARRAY(uint64_t, profile->objects.count);
    VECTOR_EACH (entry, &profile->entries)
        if (entry->stack && profile_leaf(profile, entry->stack)->object != NO_ID)
            leaves[profile_leaf(profile, entry->stack)->object] += entry->samples;
    return leaves;
}

char *site_name(struct site *site)
{
    if (!site)
        return mem_strdup(NAME_UNKNOWN);
    struct site_names names;
    site_names_find(&names, &site, 1, &(struct analyzer_options){.no_inline = true, .threads = 1});
    char *name = text_make_safe(names.names[0].frames[0].name);
    site_names_free(&names);
    return name;
}
