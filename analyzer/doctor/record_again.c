#include "analyzer/doctor/record_again.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/shell.h"
#include "base/text.h"
#include "formats/event_name.h"

enum {
    SAMPLE_FIELDS = 300, /* About the bytes of a sample without its dump. */
    /* More than 6 MB a second of large dumps overruns perf's default buffer. */
    MAX_LARGE_RATE = 97,
    NOTABLE_CUT = 20, /* One sample in this many. */
};

bool was_recorded_with(const struct advice *advice, const char *mode)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    return strcmp(profile_text(profile, profile->inputs.items[0].call_graph), mode) == 0;
}

bool command_mentions(const struct advice *advice, const char *text)
{
    VECTOR_EACH (word, &advice->observations->command)
        if (strstr(*word, text))
            return true;
    return false;
}

const struct recorded_event *large_dump_event(const struct advice *advice)
{
    const struct recorded_event *shown = shown_event(advice->observations);
    VECTOR_EACH (event, &advice->observations->events)
        if (shown->attr.sample_stack_user && event->attr.type == PERF_TYPE_SOFTWARE &&
            event->attr.sample_stack_user >= 2 * shown->attr.sample_stack_user)
            return event;
    return NULL;
}

static bool is_listed(const char *term, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(term, *prefixes))
            return true;
    return false;
}

/* "cycles/freq=99,stack-size=512/u" without "stack-size=" is "cycles/freq=99/u", and without both
 * terms it is "cycles:u". */
static void write_without_terms(struct writer *out, const char *name, const char *const *terms)
{
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    if (open == close) {
        write_text(out, name);
        return;
    }
    write_bytes(out, name, open - name);
    size_t kept = 0;
    for (const char *term = open + 1; term < close; term += strcspn(term, ",/") + 1) {
        if (is_listed(term, terms))
            continue;
        write_char(out, kept++ ? ',' : '/');
        write_bytes(out, term, strcspn(term, ",/"));
    }
    write_format(out, "%s%s", kept ? "/" : close[1] ? ":" : "", close + 1);
}

/* Writes an -e for each event but `dropped`. False if the user's own options will do. */
static bool write_events(struct writer *out, const struct advice *advice, const char *const *terms,
                         const struct recorded_event *dropped)
{
    bool must_change = dropped;
    for (const char *const *term = terms; *term; term++)
        VECTOR_EACH (event, &advice->observations->events)
            must_change |= strstr(event->name, *term) != NULL;
    if (!must_change)
        return false;
    VECTOR_EACH (event, &advice->observations->events) {
        if (event == dropped || event->is_implicit)
            continue;
        CLEANUP(writer_free) struct writer name = {0};
        write_without_terms(&name, event->name, terms);
        write_text(out, " -e ");
        write_pasteable(out, writer_text(&name));
    }
    return true;
}

static void write_line(struct advice *advice, struct record_change change)
{
    const struct observations *observations = advice->observations;
    write_record_line(&advice->fix, observations->command.items, observations->command.count,
                      change);
    write_char(&advice->fix, '\n');
}

static void change_call_graph(struct advice *advice, const char *mode, const char *appended)
{
    CLEANUP(writer_free) struct writer added = {0};
    write_format(&added, "--call-graph %s", mode);
    bool lists_events =
        write_events(&added, advice, OPTIONS("call-graph=", "stack-size=", "max-stack="),
                     large_dump_event(advice));
    /* With an -e for the timer, perf would no longer add its default event. */
    if (appended && !lists_events && !recorded_option(advice, "event")) {
        write_text(&added, " -e ");
        write_pasteable(&added, shown_event(advice->observations)->family);
    }
    write_line(advice, (struct record_change){
                           .removed = OPTIONS("call-graph", "user-callchains", "kernel-callchains",
                                              lists_events ? "event" : NULL),
                           .added = writer_text(&added),
                           .appended = appended,
                       });
}

void fix_call_graph(struct advice *advice, const char *mode)
{
    change_call_graph(advice, mode, NULL);
}

/* With -z perf lists no build ids at the end. Since Linux 5.12 each mapping can carry its own. */
static char *compressed_mode(const struct advice *advice, uint32_t size)
{
    char *rest;
    unsigned long major = strtoul(advice->observations->kernel_release, &rest, 10);
    unsigned long minor = *rest ? strtoul(rest + 1, NULL, 10) : 0;
    bool adds_ids =
        (major > 5 || (major == 5 && minor >= 12)) && !recorded_option(advice, "buildid-mmap");
    if (recorded_option(advice, "compression-level"))
        return mem_format("dwarf,%u", size);
    return mem_format("dwarf,%u -z%s", size, adds_ids ? " --buildid-mmap" : "");
}

void fix_compressed(struct advice *advice, uint32_t size)
{
    AUTO_FREE char *mode = compressed_mode(advice, size);
    fix_call_graph(advice, mode);
}

void fix_paired(struct advice *advice, uint32_t size, uint32_t large_size, unsigned large_rate)
{
    const struct recorded_event *shown = shown_event(advice->observations);
    AUTO_FREE char *mode =
        size == DEFAULT_DUMP_SIZE ? mem_strdup("dwarf") : mem_format("dwarf,%u", size);
    AUTO_FREE char *timer =
        mem_format("-e %s/freq=%u,call-graph=dwarf,stack-size=%u/%s",
                   event_names_share_stem(shown->name, "task-clock") ? "cpu-clock" : "task-clock",
                   large_rate, large_size, shown->attr.exclude_kernel ? "u" : "");
    change_call_graph(advice, mode, timer);
}

/* An event with a period has no rate of its own, so the recording's average stands in. */
uint64_t sampling_rate(const struct advice *advice)
{
    const struct recorded_event *shown = shown_event(advice->observations);
    const struct perf_totals *totals = &advice->observations->totals;
    if (shown->attr.freq)
        return min_u64(shown->attr.sample_period, UINT32_MAX);
    double seconds = (double)(totals->last_sample_time - totals->first_sample_time + 1) / 1e9;
    return min_u64((uint64_t)((double)advice->observations->samples / seconds), UINT32_MAX);
}

unsigned affordable_rate(const struct advice *advice, uint32_t large_size)
{
    uint64_t size = shown_event(advice->observations)->attr.sample_stack_user ?: DEFAULT_DUMP_SIZE;
    uint64_t rate =
        sampling_rate(advice) * (size + SAMPLE_FIELDS) * 3 / 4 / (large_size + SAMPLE_FIELDS);
    /* An odd rate does not run in step with the usual round ones. */
    return min_u64(rate > 1 ? (rate - 1) | 1 : 1, MAX_LARGE_RATE);
}

void fix_frequency(struct advice *advice, uint64_t frequency)
{
    CLEANUP(writer_free) struct writer added = {0};
    write_format(&added, "-F %" PRIu64, frequency);
    const struct recorded_event *large = large_dump_event(advice),
                                *shown = shown_event(advice->observations);
    bool has_own_rate = strstr(shown->name, "freq=") || strstr(shown->name, "period=");
    bool lists_events =
        has_own_rate && write_events(&added, advice, OPTIONS("freq=", "period="), large);
    if (lists_events && large) {
        write_text(&added, " -e ");
        write_pasteable(&added, large->name);
    }
    write_line(advice, (struct record_change){
                           .removed = OPTIONS("freq", "count", lists_events ? "event" : NULL),
                           .added = writer_text(&added)});
}

void fix_program(struct advice *advice, const char *program, const char *flag, const char *variable,
                 const char *perf_option)
{
    const struct observations *observations = advice->observations;
    const char *word =
        record_line_program(observations->command.items, observations->command.count);
    bool is_attached = recorded_option(advice, "pid") || recorded_option(advice, "tid") ||
                       recorded_option(advice, "uid") || !word;
    const char *name = word && strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    static const char *const call_graph[] = {"call-graph", NULL};
    struct record_change change = {.added = perf_option};
    AUTO_FREE char *text = NULL, *added = NULL;
    /* One new recording should be enough, so it also gets the dumps that another finding asks
     * for. */
    const struct health *health = &advice->diagnosis->health;
    if (health->by_cause[CAUSE_STACK_DUMP_TOO_SMALL] > health->samples / NOTABLE_CUT &&
        observations->stack_use.dump_room < USABLE_DUMP &&
        !command_mentions(advice, "stack-size=")) {
        AUTO_FREE char *mode =
            compressed_mode(advice, stack_use_need(&observations->stack_use).size);
        change.added = added =
            mem_format("--call-graph %s%s%s", mode, perf_option ? " " : "", perf_option ?: "");
        change.removed = call_graph;
    }
    if (!is_attached && flag && fnmatch(program, name, FNM_EXTMATCH) == 0) {
        change.after_program = flag;
    } else if (!is_attached && variable) {
        change.before_program = text = mem_format("env %s", variable);
    } else {
        text = mem_format("  restart the program with %s, and then run", flag ?: variable);
        fix_comment(advice, text);
    }
    write_line(advice, change);
}
