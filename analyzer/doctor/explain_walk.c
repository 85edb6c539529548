#include "analyzer/doctor/explain_walk.h"

#include <inttypes.h>

#include "analyzer/doctor/advice_text.h"
#include "analyzer/doctor/rule_text.h"
#include "analyzer/site_names.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/text.h"

/* One frame, ready to show. */
struct shown_step {
    char *name;
    uint64_t address, sp, cfa;
    const char *object, *found_by, *rule_source; /* NULL where there is none. */
    struct writer rule;
    enum cause gap;
};

static void shown_step_free(struct shown_step *step)
{
    free(step->name);
    writer_free(&step->rule);
}

static struct shown_step describe_step(const struct trace *trace, size_t index)
{
    const struct trace_frame *frame = &trace->frames.items[index];
    struct site *site = frame->site;
    if (frame->gap)
        return (struct shown_step){.name = mem_strdup(NAME_SKIPPED),
                                   .gap = gap_cause(site, frame->gap)};
    struct shown_step step = {
        .name = site_name(site),
        .address = site ? generated_location_address(site->info->object, site->address)
                        : unmapped_address(frame),
        .sp = frame->sp,
        .object = site ? site->info->object->path : NULL,
        .found_by = frame_method_name(frame->method),
    };
    const struct arch *arch = site ? unwind_info_rule_arch(site->info) : NULL;
    if (!arch)
        return step;
    uint64_t caller_sp = index + 1 < trace->frames.count ? frame[1].sp : trace->outcome.caller_sp;
    if (frame->sp && caller_sp)
        step.cfa = caller_sp + arch->cfa_above_sp;
    const struct unwind_rule *rule = site_rule(site);
    if (rule_is_known(rule)) {
        step.rule_source = frame_method_name(rule->method);
        write_rule(&step.rule, arch, rule);
    }
    return step;
}

static enum cause end_cause(const struct trace *trace)
{
    if (trace->outcome.end != END_CUT)
        return CAUSE_NONE;
    return gap_cause(VECTOR_LAST(&trace->frames).site, trace->outcome.cause);
}

static const char *end_in_words(const struct trace *trace)
{
    if (trace->outcome.end == END_OUTERMOST)
        return "this is the outermost frame";
    if (trace->outcome.end == END_OPEN)
        return "the sample holds no more";
    if (trace->outcome.bad_caller)
        return "the rule leads to an address that cannot be the caller";
    return cause_summary(end_cause(trace));
}

static void write_step(struct writer *out, size_t index, struct shown_step *step)
{
    write_format(out, "\n#%-3zu %s\n", index, step->name);
    if (step->gap) {
        write_format(out, "     %s: %s\n", cause_name(step->gap), cause_summary(step->gap));
        return;
    }
    write_format(out, "     address 0x%" PRIx64 " in ", step->address);
    write_safe_text(out, step->object ?: "no mapping");
    write_format(out, "; found by: %s\n", step->found_by);
    if (step->rule_source)
        write_format(out, "     rule (%s): %s\n", step->rule_source, writer_text(&step->rule));
    if (step->sp && step->cfa)
        write_format(out, "     sp 0x%" PRIx64 ", CFA 0x%" PRIx64 "\n", step->sp, step->cfa);
    else if (step->sp)
        write_format(out, "     sp 0x%" PRIx64 "\n", step->sp);
}

void write_walk(struct writer *out, const struct diagnosis *diagnosis)
{
    const struct observations *observations = diagnosis->input.observations;
    const struct profile *profile = diagnosis->input.profile;
    const struct sample_facts *sample = &observations->sample;
    const struct trace *trace = &observations->trace;
    write_format(out, "Sample %" PRIu64 " of %" PRIu64 ": ", observations->wanted_sample,
                 observations->samples);
    write_safe_text(out, profile_text(profile, profile->threads.items[sample->thread].name));
    write_format(out, ", thread %d, at ", (int32_t)sample->tid);
    write_weight(out, sample->time, 9);
    if (sample->dump_room)
        write_format(out, ", with room for %s bytes of stack",
                     format_count(sample->dump_room).text);
    write_text(out, trace->outcome.skid ? "\nIts address is older than its stack.\n" : "\n");
    for (size_t i = 0; i < trace->frames.count; i++) {
        CLEANUP(shown_step_free) struct shown_step step = describe_step(trace, i);
        write_step(out, i, &step);
    }
    write_format(out, "\nThe walk ended: %s", end_in_words(trace));
    if (end_cause(trace))
        write_format(out, " (%s)", cause_name(end_cause(trace)));
    write_text(out, ".\n");
}

static void json_known_address(struct json *json, const char *key, uint64_t address)
{
    if (address)
        json_address(json, key, address);
    else
        json_null(json, key);
}

void json_walk(struct json *json, const struct diagnosis *diagnosis)
{
    const struct observations *observations = diagnosis->input.observations;
    const struct trace *trace = &observations->trace;
    json_begin_object(json, "walk");
    json_number(json, "sample", observations->wanted_sample);
    json_signed(json, "tid", (int32_t)observations->sample.tid);
    json_number(json, "time", observations->sample.time);
    json_begin_array(json, "frames");
    for (size_t i = 0; i < trace->frames.count; i++) {
        CLEANUP(shown_step_free) struct shown_step step = describe_step(trace, i);
        json_begin_object(json, NULL);
        json_string(json, "name", step.name);
        json_known_address(json, "address", step.address);
        json_string(json, "object", step.object);
        json_string(json, "found_by", step.found_by);
        json_string(json, "rule_source", step.rule_source);
        json_string(json, "rule", step.rule_source ? writer_text(&step.rule) : NULL);
        json_known_address(json, "sp", step.sp);
        json_known_address(json, "cfa", step.cfa);
        json_string(json, "cause", step.gap ? cause_name(step.gap) : NULL);
        json_end_object(json);
    }
    json_end_array(json);
    json_string(json, "end", end_in_words(trace));
    json_string(json, "cause", end_cause(trace) ? cause_name(end_cause(trace)) : NULL);
    json_end_object(json);
}
