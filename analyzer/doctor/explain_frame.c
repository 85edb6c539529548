#include "analyzer/doctor/explain_frame.h"

#include <inttypes.h>

#include "analyzer/doctor/advice_text.h"
#include "analyzer/doctor/print.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/text.h"

uint64_t parse_frame_address(const char *subject)
{
    bool has_prefix = strncasecmp(subject, "0x", 2) == 0;
    const char *digits = subject + (has_prefix ? 2 : 0);
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (digits[length] || length > 16 || length < (has_prefix ? 1 : 8))
        return 0;
    return strtoull(digits, NULL, 16);
}

/* Whether the frame is at the address, or is that of the function around it. */
static bool is_at(struct object *object, const struct location *location, uint64_t address)
{
    /* A caller's location is one byte before its return address. */
    if (address == location->address ||
        (address == location->address + 1 && location->method != METHOD_SAMPLED))
        return true;
    if (location->inlined || address < location->address - location->function_offset)
        return false;
    struct range function;
    return address < location->address ||
           (object && object_function_at(object, location->address, &function) &&
            range_contains(function, address));
}

static bool has_address(const struct diagnosis *diagnosis, const struct location *location)
{
    const struct observations *observations = diagnosis->input.observations;
    uint64_t address = observations->wanted_address;
    if (!address || location->kind == FRAME_GAP)
        return false;
    if (location->object == NO_ID)
        return location->address == address;
    VECTOR_EACH (seen, &observations->address_mappings) {
        struct object *object = seen->info->object;
        if (object == diagnosis->stored[location->object] &&
            is_at(object, location,
                  address - object_bias(object, seen->start, seen->length, seen->offset)))
            return true;
    }
    uint64_t bias = diagnosis->input.profile->objects.items[location->object].load_bias;
    struct object *object = diagnosis->stored[location->object];
    return !observations->address_mappings.count &&
           (is_at(object, location, address) || is_at(object, location, address + bias));
}

/* Folded stacks may add a tag such as "_[k]". */
static bool is_spelled(const char *name, const char *subject)
{
    if (!text_starts_with(subject, name))
        return false;
    const char *rest = subject + strlen(name);
    return !*rest || (strlen(rest) == strlen("_[k]") && text_starts_with(rest, "_["));
}

/* As it is, or as `fold` prints it. */
static bool has_name(const char *name, const char *subject, struct writer *scratch)
{
    scratch->size = 0;
    write_folded_frame(scratch, name, strlen(name));
    return is_spelled(name, subject) || is_spelled(writer_text(scratch), subject);
}

static uint64_t frame_key(const struct location *location)
{
    return (uint64_t)location->name << 32 | (location->kind == FRAME_GAP ? 0 : location->object);
}

static void add_finding(struct frame_explanation *frame, const struct finding *finding)
{
    VECTOR_EACH (known, &frame->findings)
        if (*known == finding)
            return;
    if (finding)
        VECTOR_PUSH(&frame->findings, finding);
}

static void count_frame(const struct diagnosis *diagnosis, size_t entry_id, stack_id stack,
                        struct frame_explanation *frame)
{
    const struct profile *profile = diagnosis->input.profile;
    const struct profile_entry *entry = &profile->entries.items[entry_id];
    const struct location *location = profile_leaf(profile, stack);
    stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
    frame->samples += frame->last_entry == entry_id + 1 ? 0 : entry->samples;
    frame->last_entry = entry_id + 1;
    frame->self_samples += stack == entry->stack ? entry->samples : 0;
    frame->by_method[location->method] += entry->samples;
    if (location->cause)
        add_finding(frame, diagnosis_finding_of(diagnosis, location));
    if (caller != EMPTY_STACK && profile_leaf(profile, caller)->kind == FRAME_GAP) {
        frame->callers_missing += entry->samples;
        add_finding(frame, diagnosis_finding_of(diagnosis, profile_leaf(profile, caller)));
    }
}

/* These bear on every frame of an object, although none is in brackets. */
static void add_findings_of_object(const struct diagnosis *diagnosis,
                                   struct frame_explanation *frame)
{
    if (frame->location->kind == FRAME_GAP || !frame->samples)
        return;
    VECTOR_EACH (finding, &diagnosis->findings)
        if (finding->object == frame->location->object &&
            (finding->cause == CAUSE_DEBUG_INFO_MISSING ||
             finding->cause == CAUSE_BUILD_ID_UNRECORDED))
            add_finding(frame, finding);
}

static int compare_explanations(const void *a, const void *b)
{
    const struct frame_explanation *first = a, *second = b;
    return COMPARE(second->samples, first->samples) ?: COMPARE(first->location, second->location);
}

static struct error *not_found(const struct diagnosis *diagnosis, const char *subject)
{
    const struct observations *observations = diagnosis->input.observations;
    if (!observations->address_mappings.count)
        return error_create(ERROR_NOT_FOUND,
                            "no sample has the frame '%s'; `reflame report` lists them", subject);
    const struct address_mapping *seen = observations->address_mappings.items;
    uint64_t address = observations->wanted_address -
                       object_bias(seen->info->object, seen->start, seen->length, seen->offset);
    AUTO_FREE char *name = site_name(site_at(seen->info, address, SITE_EXACT));
    return error_create(ERROR_NOT_FOUND,
                        "no sample has a frame at %s, which is 0x%" PRIx64 " in %s, in %s", subject,
                        address, seen->info->object->path, name);
}

struct error *explanations_find(struct frame_explanations *explanations,
                                const struct diagnosis *diagnosis, const char *subject)
{
    const struct profile *profile = diagnosis->input.profile;
    CLEANUP(map_free) struct map index = {0};
    CLEANUP(writer_free) struct writer scratch = {0};
    VECTOR_EACH (location, &profile->locations) {
        if (!has_name(profile_text(profile, location->name), subject, &scratch) &&
            !has_address(diagnosis, location))
            continue;
        union map_value *known = map_insert(&index, frame_key(location));
        if (!known->number) {
            VECTOR_PUSH(&explanations->frames, (struct frame_explanation){.location = location});
            known->number = explanations->frames.count;
        }
    }
    for (size_t i = 0; i < profile->entries.count && explanations->frames.count; i++) {
        for (stack_id stack = profile->entries.items[i].stack; stack != EMPTY_STACK;
             stack = stack_tree_node(&profile->stacks, stack).caller) {
            const union map_value *known =
                map_find(&index, frame_key(profile_leaf(profile, stack)));
            if (known)
                count_frame(diagnosis, i, stack, &explanations->frames.items[known->number - 1]);
        }
    }
    VECTOR_EACH (frame, &explanations->frames)
        add_findings_of_object(diagnosis, frame);
    VECTOR_SORT(&explanations->frames, compare_explanations);
    while (explanations->frames.count && !VECTOR_LAST(&explanations->frames).samples)
        explanations->frames.count--;
    return explanations->frames.count ? NULL : not_found(diagnosis, subject);
}

void explanations_free(struct frame_explanations *explanations)
{
    VECTOR_EACH (frame, &explanations->frames)
        VECTOR_FREE(&frame->findings);
    VECTOR_FREE(&explanations->frames);
}

static struct object *object_of(const struct diagnosis *diagnosis,
                                const struct frame_explanation *frame)
{
    bool has_one = frame->location->kind != FRAME_GAP && frame->location->object != NO_ID;
    return has_one ? diagnosis->stored[frame->location->object] : NULL;
}

static void write_fact(struct writer *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    write_format(out, "  %-12s", label);
    write_safe_text(out, text);
    write_char(out, '\n');
}

static void write_object_facts(struct writer *out, const struct frame_explanation *frame,
                               struct object *object)
{
    const struct location *location = frame->location;
    struct object_status status = object_status(object);
    char id[BUILD_ID_TEXT];
    AUTO_FREE char *start =
        mem_format("0x%" PRIx64 "%s", location->address - location->function_offset,
                   location->inlined ? " (the function that it is inlined into)" : "");
    write_fact(out, "Object", object->path);
    write_fact(out, "Build id", build_id_format(&object->build_id, id));
    write_fact(out, "Starts at", location->function_offset || !location->cause ? start : NULL);
    write_fact(out, "Read from", status.found_at);
    write_fact(out, "Debug file", status.debug_found_at);
}

static void write_methods(struct writer *out, const struct frame_explanation *frame)
{
    uint64_t frames = 0;
    for (enum frame_method method = METHOD_NONE + 1; method < METHOD_COUNT; method++)
        frames += frame->by_method[method];
    CLEANUP(writer_free) struct writer list = {0};
    for (enum frame_method method = METHOD_NONE + 1; method < METHOD_COUNT; method++)
        if (frame->by_method[method])
            write_format(&list, "%s%s %s", list.size ? ", " : "", frame_method_name(method),
                         format_share(frame->by_method[method], frames).text);
    write_fact(out, "Found by", writer_text(&list));
}

void write_explanations(struct writer *out, const struct diagnosis *diagnosis,
                        const struct frame_explanations *explanations, unsigned columns)
{
    VECTOR_EACH (frame, &explanations->frames) {
        write_text(out, frame == explanations->frames.items ? "" : "\n");
        write_safe_text(out, profile_text(diagnosis->input.profile, frame->location->name));
        write_format(out, "\n  %-12s%s (%s), innermost in %s\n", "Samples",
                     format_count(frame->samples).text,
                     format_share(frame->samples, diagnosis->health.samples).text,
                     format_count(frame->self_samples).text);
        if (object_of(diagnosis, frame))
            write_object_facts(out, frame, object_of(diagnosis, frame));
        write_methods(out, frame);
        if (frame->callers_missing)
            write_format(out, "  %-12smissing in %s sample%s\n", "Callers",
                         format_count(frame->callers_missing).text, plural(frame->callers_missing));
        if (!frame->findings.count)
            write_text(out, "\nNothing is wrong with this frame.\n");
        VECTOR_EACH (finding, &frame->findings)
            write_finding(out, diagnosis, *finding, columns);
    }
}

void json_explanations(struct json *json, const struct diagnosis *diagnosis,
                       const struct frame_explanations *explanations)
{
    json_begin_array(json, "frames");
    VECTOR_EACH (frame, &explanations->frames) {
        const struct object *object = object_of(diagnosis, frame);
        json_begin_object(json, NULL);
        json_string(json, "name", profile_text(diagnosis->input.profile, frame->location->name));
        json_string(json, "object", object ? object->path : NULL);
        json_number(json, "samples", frame->samples);
        json_number(json, "self_samples", frame->self_samples);
        json_number(json, "callers_missing", frame->callers_missing);
        json_begin_array(json, "findings");
        VECTOR_EACH (finding, &frame->findings)
            json_finding(json, diagnosis, *finding);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}
