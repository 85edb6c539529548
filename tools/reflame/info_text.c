#include <inttypes.h>

#include "base/shell.h"
#include "base/text.h"
#include "tools/reflame/info_output.h"

enum {
    PROCESSES_SHOWN = 20
};

/* A labelled line of facts, with commas between them. */
struct line {
    struct writer *out;
    size_t facts;
};

static struct line begin_line(struct writer *out, const char *label)
{
    write_format(out, "%-11s", label);
    return (struct line){.out = out};
}

PRINTF_LIKE(2, 3) static void add_fact(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *fact = mem_vformat(format, arguments);
    va_end(arguments);
    write_text(line->out, line->facts++ ? ", " : "");
    write_safe_text(line->out, fact);
}

static void add_if_known(struct line *line, const char *before, const char *text)
{
    if (text)
        add_fact(line, "%s%s", before, text);
}

static void add_count(struct line *line, uint64_t count, const char *noun, const char *after)
{
    if (count)
        add_fact(line, "%s %s%s%s", format_count(count).text, noun, plural(count), after);
}

static void end_line(struct line *line, const char *if_empty)
{
    write_format(line->out, "%s\n", line->facts ? "" : if_empty);
}

static void write_form(struct writer *out, const struct info *info)
{
    const struct perf_header *header = info->contents->header;
    struct line line = begin_line(out, "Recording");
    add_fact(&line, "%s", input_name(info->input));
    add_fact(&line, "%s mode", perf_mode_name(header->mode));
    add_if_known(&line, "by perf ", header->perf_version);
    add_if_known(&line, "", header->compressed ? "compressed records" : NULL);
    add_if_known(&line, "compressed with ", input_compression(info->input));
    add_if_known(&line, "", header->counts_only ? "counts from `perf stat` only" : NULL);
    end_line(&line, "");
}

static void write_machine(struct writer *out, const struct perf_header *header)
{
    struct line line = begin_line(out, "Machine");
    add_if_known(&line, "", header->host);
    add_if_known(&line, "", header->arch);
    add_if_known(&line, "", header->big_endian ? "big-endian" : NULL);
    add_if_known(&line, "Linux ", header->kernel_release);
    add_if_known(&line, "", header->cpu_description);
    add_count(&line, header->cpus, "CPU", "");
    if (header->memory_bytes)
        add_fact(&line, "%s MiB", format_count(header->memory_bytes >> 20).text);
    end_line(&line, "not recorded");
}

static void write_command(struct writer *out, const struct perf_header *header)
{
    CLEANUP(writer_free) struct writer words = {0};
    VECTOR_EACH (word, &header->command) {
        write_text(&words, words.size ? " " : "");
        write_shell_word(&words, *word);
    }
    struct line line = begin_line(out, "Command");
    add_if_known(&line, "", words.size ? writer_text(&words) : NULL);
    end_line(&line, "not recorded");
}

static void write_samples(struct writer *out, const struct contents *contents)
{
    struct line line = begin_line(out, "Samples");
    add_fact(&line, "%s", format_count(contents->totals->samples).text);
    end_line(&line, "");
    line = begin_line(out, "Duration");
    if (contents_duration(contents))
        add_fact(&line, "%s from the first sample to the last",
                 format_weight(contents_duration(contents), 0, "ns").text);
    end_line(&line, "not known");
}

static void write_losses(struct writer *out, const struct perf_totals *totals)
{
    const struct perf_damage *damage = &totals->damage;
    struct line line = begin_line(out, "Losses");
    add_count(&line, totals->lost, "sample", " lost");
    add_count(&line, totals->throttles, "time", " throttled");
    add_if_known(&line, "", damage->unfinished ? "unfinished" : NULL);
    add_if_known(&line, "", damage->cut_short ? "cut short" : NULL);
    add_count(&line, damage->places, "damaged place", "");
    add_count(&line, damage->bytes, "byte", " of records lost");
    add_if_known(&line, "", damage->features_lost ? "descriptions missing" : NULL);
    add_count(&line, totals->trace_bytes, "byte", " of hardware trace skipped");
    end_line(&line, "none");
}

static void write_event(struct writer *out, const struct perf_event *event, uint64_t samples)
{
    const struct perf_attr *attr = &event->attr;
    enum perf_call_graph kind = perf_event_call_graph(event);
    struct number_text period = format_count(attr->sample_period);
    AUTO_FREE char *pace = !attr->sample_period ? mem_strdup("-")
                           : attr->freq         ? mem_format("%s Hz", period.text)
                                                : mem_format("every %s", period.text);
    AUTO_FREE char *call_graph = kind == PERF_CALL_GRAPH_DWARF
                                     ? mem_format("dwarf,%" PRIu32, attr->sample_stack_user)
                                     : mem_strdup(perf_call_graph_name(kind));
    write_format(out, "%11s  %-16s  %-11s  ", format_count(samples).text, pace, call_graph);
    write_safe_text(out, event->name);
    write_char(out, '\n');
}

static void write_events(struct writer *out, const struct contents *contents)
{
    write_format(out, "\n%11s  %-16s  %-11s  Event\n", "Samples", "Taken", "Call graph");
    VECTOR_EACH (event, &contents->header->events)
        write_event(out, *event, contents->event_samples.items[(*event)->index]);
}

static void write_processes(struct writer *out, const struct info *info)
{
    size_t count = info->contents->processes.count;
    size_t shown = info->all_processes ? count : min_u64(count, PROCESSES_SHOWN);
    if (count)
        write_format(out, "\n%11s  %7s  %7s  Process\n", "Samples", "PID", "Threads");
    for (size_t i = 0; i < shown; i++) {
        const struct contained_process *process = &info->contents->processes.items[i];
        write_format(out, "%11s  %7" PRId32 "  %7" PRIu64 "  ", format_count(process->samples).text,
                     (int32_t)process->pid, process->threads);
        write_safe_text(out, *process->name ? process->name : "-");
        write_char(out, '\n');
    }
    if (shown < count)
        write_format(out, "%31sand %s more; -v lists all\n", "", format_count(count - shown).text);
}

static void write_objects(struct writer *out, const struct contents *contents)
{
    const int width = BUILD_ID_TEXT - 1;
    if (contents->objects.count)
        write_format(out, "\n%-*s  Object\n", width, "Build id");
    VECTOR_EACH (object, &contents->objects) {
        char id[BUILD_ID_TEXT];
        write_format(out, "%-*s  ", width,
                     object->id.size ? build_id_format(&object->id, id) : "-");
        write_safe_text(out, object->path);
        write_char(out, '\n');
    }
}

void write_info_text(struct writer *out, const struct info *info)
{
    const struct contents *contents = info->contents;
    write_form(out, info);
    write_machine(out, contents->header);
    write_command(out, contents->header);
    write_samples(out, contents);
    write_losses(out, contents->totals);
    write_events(out, contents);
    write_processes(out, info);
    write_objects(out, contents);
}
