#include "base/json.h"
#include "tools/reflame/info_output.h"

enum {
    NANOSECOND_DECIMALS = 9
};

static void json_number_or_null(struct json *json, const char *key, uint64_t value)
{
    if (value)
        json_number(json, key, value);
    else
        json_null(json, key);
}

static void write_machine(struct json *json, const struct perf_header *header)
{
    json_string(json, "arch", header->arch);
    json_string(json, "byte_order", header->big_endian ? "big" : "little");
    json_string(json, "host", header->host);
    json_string(json, "kernel", header->kernel_release);
    json_string(json, "cpu", header->cpu_description);
    json_number_or_null(json, "cpus", header->cpus);
    json_number_or_null(json, "memory_bytes", header->memory_bytes);
    json_string(json, "perf_version", header->perf_version);
    json_begin_array(json, "command");
    VECTOR_EACH (word, &header->command)
        json_string(json, NULL, *word);
    json_end_array(json);
}

static void write_event(struct json *json, const struct perf_event *event, uint64_t samples)
{
    const struct perf_attr *attr = &event->attr;
    json_begin_object(json, NULL);
    json_string(json, "name", event->name);
    json_number(json, "samples", samples);
    json_number_or_null(json, "frequency", attr->freq ? attr->sample_period : 0);
    json_number_or_null(json, "period", attr->freq ? 0 : attr->sample_period);
    enum perf_call_graph call_graph = perf_event_call_graph(event);
    json_string(json, "call_graph", perf_call_graph_name(call_graph));
    json_number_or_null(json, "stack_dump_bytes",
                        call_graph == PERF_CALL_GRAPH_DWARF ? attr->sample_stack_user : 0);
    json_end_object(json);
}

static void write_process(struct json *json, const struct contained_process *process)
{
    json_begin_object(json, NULL);
    json_signed(json, "pid", (int32_t)process->pid);
    json_string(json, "name", *process->name ? process->name : NULL);
    json_number(json, "threads", process->threads);
    json_number(json, "samples", process->samples);
    json_end_object(json);
}

static void write_object(struct json *json, const struct contained_object *object)
{
    char id[BUILD_ID_TEXT];
    json_begin_object(json, NULL);
    json_string(json, "path", object->path);
    json_string(json, "build_id", build_id_format(&object->id, id));
    json_end_object(json);
}

static void write_losses(struct json *json, const struct perf_totals *totals)
{
    const struct perf_damage *damage = &totals->damage;
    json_number(json, "lost_samples", totals->lost);
    json_number(json, "throttles", totals->throttles);
    json_number(json, "skipped_trace_bytes", totals->trace_bytes);
    if (!perf_is_damaged(damage)) {
        json_null(json, "damage");
        return;
    }
    json_begin_object(json, "damage");
    json_bool(json, "unfinished", damage->unfinished);
    json_bool(json, "cut_short", damage->cut_short);
    json_number(json, "places", damage->places);
    json_number(json, "offset", damage->offset);
    json_number(json, "bytes", damage->bytes);
    json_end_object(json);
}

void write_info_json(struct writer *out, const struct info *info)
{
    const struct contents *contents = info->contents;
    const struct perf_header *header = contents->header;
    struct json json = {.writer = out, .indent = true};
    json_begin_object(&json, NULL);
    json_number(&json, "samples", contents->totals->samples);
    json_weight(&json, "duration_seconds", contents_duration(contents), NANOSECOND_DECIMALS);
    json_string(&json, "mode", perf_mode_name(header->mode));
    json_bool(&json, "compressed_records", header->compressed);
    write_machine(&json, header);
    write_losses(&json, contents->totals);

    json_begin_array(&json, "events");
    VECTOR_EACH (event, &header->events)
        write_event(&json, *event, contents->event_samples.items[(*event)->index]);
    json_end_array(&json);
    json_begin_array(&json, "processes");
    VECTOR_EACH (process, &contents->processes)
        write_process(&json, process);
    json_end_array(&json);
    json_begin_array(&json, "objects");
    VECTOR_EACH (object, &contents->objects)
        write_object(&json, object);
    json_end_array(&json);
    json_end_object(&json);
}
