/* pprof's profile.proto, compressed with gzip.
 *
 * A message is any sequence of fields, so the parts are written as they are made, and the strings
 * last. Ids start at 1. A pprof location is one address with all the functions inlined there, which
 * are a run of our locations. */
#include "base/text.h"
#include "formats/pprof/fields.h"
#include "render/export/export.h"
#include "render/export/gzip.h"
#include "render/export/protobuf.h"
#include "render/functions.h"
#include "render/tally.h"

enum {
    PAGE_MASK = 0xfff
};

/* What the locations show of an object. */
struct extent {
    uint64_t lowest, highest;
    size_t locations;
    bool is_program, has_lines, has_inlines;
};

struct exporter {
    const struct view *view;
    const struct profile *profile;
    struct gzip_writer gzip;
    struct writer message, part; /* A field of the profile, and a field of that. */
    struct string_pool strings;
    struct function_list functions;
    struct stack_tree runs; /* Of our locations. A run's id is that of pprof's location. */
    struct run_of_stack {
        stack_id run;    /* That the stack ends with. */
        stack_id caller; /* The stack without that run. */
    } * stacks;
};

static void exporter_free(struct exporter *exporter)
{
    writer_free(&exporter->message);
    writer_free(&exporter->part);
    string_pool_free(&exporter->strings);
    function_list_free(&exporter->functions);
    stack_tree_free(&exporter->runs);
    free(exporter->stacks);
}

static void put_string(struct exporter *exporter, struct writer *message, unsigned field,
                       const char *text)
{
    proto_number(message, field, string_pool_add_text(&exporter->strings, text));
}

static void end_message(struct exporter *exporter, unsigned field)
{
    proto_embed(&exporter->gzip.plain, field, &exporter->message);
    gzip_drain(&exporter->gzip);
}

static void write_type(struct exporter *exporter, const char *name, const char *unit)
{
    put_string(exporter, &exporter->message, TYPE_NAME, name);
    put_string(exporter, &exporter->message, TYPE_UNIT, unit);
    end_message(exporter, PROFILE_SAMPLE_TYPE);
}

/* Whether the event has a value for its count of samples, before that for its weight. */
static bool counts_samples(const struct exporter *exporter, uint32_t event)
{
    string_id unit = exporter->profile->events.items[event].unit;
    return exporter->view->event_totals[event].unfiltered.samples &&
           strcmp(profile_text(exporter->profile, unit), "samples") != 0;
}

static void write_types(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    bool is_first = true;
    for (uint32_t id = 0; id < profile->events.count; id++) {
        if (!view_has_event(exporter->view, id))
            continue;
        const struct profile_event *event = &profile->events.items[id];
        const char *name = event->name ? profile_text(profile, event->name) : "weight";
        bool is_time = strcmp(profile_text(profile, event->unit), "ns") == 0;
        AUTO_FREE char *count_name = mem_format("%s_samples", name);
        if (counts_samples(exporter, id))
            write_type(exporter, exporter->view->naming.label_events ? count_name : "samples",
                       "count");
        write_type(exporter, name, is_time && !profile->weight_decimals ? "nanoseconds" : "count");
        if (is_first)
            put_string(exporter, &exporter->gzip.plain, PROFILE_DEFAULT_SAMPLE_TYPE, name);
        is_first = false;
    }
    if (is_first)
        write_type(exporter, "samples", "count");
}

static bool is_inlined_into(const struct location *inner, const struct location *outer)
{
    return inner->inlined && location_is_code(outer) && inner->address == outer->address &&
           inner->object == outer->object;
}

static void find_runs(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    AUTO_FREE bool *used = find_used_stacks(profile);
    exporter->stacks = NEW_ARRAY(struct run_of_stack, stack_tree_size(&profile->stacks));
    for (stack_id stack = 1; stack < stack_tree_size(&profile->stacks); stack++) {
        if (!used[stack])
            continue;
        struct stack_node node = stack_tree_node(&profile->stacks, stack);
        struct run_of_stack found = {.run = EMPTY_STACK, .caller = node.caller};
        if (node.caller &&
            is_inlined_into(profile_leaf(profile, stack), profile_leaf(profile, node.caller)))
            found = exporter->stacks[node.caller];
        found.run = stack_tree_push(&exporter->runs, found.run, node.frame);
        exporter->stacks[stack] = found;
    }
}

static void put_number_label(struct exporter *exporter, const char *key, int32_t number)
{
    if (number == NOT_RECORDED)
        return;
    put_string(exporter, &exporter->part, LABEL_KEY, key);
    proto_number(&exporter->part, LABEL_NUMBER, (int64_t)number);
    proto_embed(&exporter->message, SAMPLE_LABEL, &exporter->part);
}

static void put_labels(struct exporter *exporter, const struct profile_thread *thread)
{
    if (thread->name) {
        put_string(exporter, &exporter->part, LABEL_KEY, "thread");
        put_string(exporter, &exporter->part, LABEL_TEXT,
                   profile_text(exporter->profile, thread->name));
        proto_embed(&exporter->message, SAMPLE_LABEL, &exporter->part);
    }
    put_number_label(exporter, "pid", thread->pid);
    put_number_label(exporter, "tid", thread->tid);
}

static void write_sample(struct exporter *exporter, const struct profile_entry *entry,
                         bool *written_runs)
{
    for (stack_id stack = entry->stack; stack; stack = exporter->stacks[stack].caller) {
        write_uleb(&exporter->part, exporter->stacks[stack].run);
        written_runs[exporter->stacks[stack].run] = true;
    }
    proto_embed(&exporter->message, SAMPLE_LOCATIONS, &exporter->part);
    for (uint32_t event = 0; event < exporter->profile->events.count; event++) {
        if (counts_samples(exporter, event))
            write_uleb(&exporter->part, event == entry->event ? entry->samples : 0);
        if (view_has_event(exporter->view, event))
            write_uleb(&exporter->part, event == entry->event ? entry->weight : 0);
    }
    proto_embed(&exporter->message, SAMPLE_VALUES, &exporter->part);
    put_labels(exporter, &exporter->profile->threads.items[entry->thread]);
    end_message(exporter, PROFILE_SAMPLE);
}

static void write_location(struct exporter *exporter, stack_id run)
{
    const struct location *locations = exporter->profile->locations.items;
    const struct location *leaf = &locations[stack_tree_node(&exporter->runs, run).frame];
    proto_number(&exporter->message, LOCATION_ID, run);
    if (location_object_path(exporter->profile, leaf))
        proto_number(&exporter->message, LOCATION_MAPPING, leaf->object + 1);
    proto_number(&exporter->message, LOCATION_ADDRESS, location_is_code(leaf) ? leaf->address : 0);
    for (; run; run = stack_tree_node(&exporter->runs, run).caller) {
        uint32_t frame = stack_tree_node(&exporter->runs, run).frame;
        proto_number(&exporter->part, LINE_FUNCTION, exporter->functions.of_location[frame] + 1);
        proto_number(&exporter->part, LINE_NUMBER, locations[frame].line);
        proto_embed(&exporter->message, LOCATION_LINE, &exporter->part);
    }
    end_message(exporter, PROFILE_LOCATION);
}

static void write_samples_and_locations(struct exporter *exporter)
{
    find_runs(exporter);
    AUTO_FREE bool *written_runs = NEW_ARRAY(bool, stack_tree_size(&exporter->runs));
    VECTOR_EACH (entry, &exporter->profile->entries)
        write_sample(exporter, entry, written_runs);
    for (stack_id run = 1; run < stack_tree_size(&exporter->runs); run++)
        if (written_runs[run])
            write_location(exporter, run);
}

/* There is no system name: pprof would shorten a name that equals it. */
static void write_functions(struct exporter *exporter)
{
    const struct function_list *list = &exporter->functions;
    for (uint32_t id = 0; id < list->functions.count; id++) {
        proto_number(&exporter->message, FUNCTION_ID, id + 1);
        put_string(exporter, &exporter->message, FUNCTION_NAME, function_list_name(list, id));
        put_string(exporter, &exporter->message, FUNCTION_FILE,
                   profile_text(exporter->profile, list->functions.items[id].file));
        end_message(exporter, PROFILE_FUNCTION);
    }
}

static struct extent *find_extents(const struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    struct extent *extents = NEW_ARRAY(struct extent, profile->objects.count);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (exporter->functions.of_location[id] == NO_ID ||
            !location_object_path(profile, location))
            continue;
        struct extent *extent = &extents[location->object];
        if (!extent->locations++ || location->address < extent->lowest)
            extent->lowest = location->address;
        extent->highest = max_u64(extent->highest, location->address);
        extent->is_program |= location->kind == FRAME_PROGRAM;
        extent->has_lines |= location->file != 0;
        extent->has_inlines |= location->inlined;
    }
    return extents;
}

/* Each object is mapped at its own ELF addresses, so that all processes share it. A mapping covers
 * the whole code segment, as the loader's does: `go tool pprof` takes its start for the segment's
 * first page, and pprof merges the mappings of two profiles only if their sizes agree. Where the
 * segment is not known, the sampled pages stand in. */
static void write_mapping(struct exporter *exporter, uint32_t id, const struct extent *extent)
{
    const struct profile_object *object = &exporter->profile->objects.items[id];
    struct writer *message = &exporter->message;
    uint64_t lowest = extent->lowest, highest = extent->highest;
    if (object->code.end) {
        lowest = min_u64(lowest, object->code.start);
        highest = max_u64(highest, object->code.end - 1);
    }
    uint64_t into_page = (lowest - object->load_bias) & PAGE_MASK;
    uint64_t start = lowest - min_u64(into_page, lowest);
    char build_id[BUILD_ID_TEXT];
    proto_number(message, MAPPING_ID, id + 1);
    proto_number(message, MAPPING_START, start);
    proto_number(message, MAPPING_LIMIT, add_saturating(highest | PAGE_MASK, 1));
    proto_number(message, MAPPING_OFFSET, start - object->load_bias);
    put_string(exporter, message, MAPPING_PATH, profile_text(exporter->profile, object->path));
    put_string(exporter, message, MAPPING_BUILD_ID, build_id_format(&object->build_id, build_id));
    proto_number(message, MAPPING_HAS_FUNCTIONS, true);
    proto_number(message, MAPPING_HAS_FILES, extent->has_lines);
    proto_number(message, MAPPING_HAS_LINES, extent->has_lines);
    proto_number(message, MAPPING_HAS_INLINES, extent->has_inlines);
    end_message(exporter, PROFILE_MAPPING);
}

/* pprof takes the first for the main program. */
static void write_mappings(struct exporter *exporter)
{
    AUTO_FREE struct extent *extents = find_extents(exporter);
    uint32_t count = exporter->profile->objects.count, first = NO_ID;
    for (uint32_t id = 0; id < count; id++)
        if (extents[id].is_program &&
            (first == NO_ID || extents[id].locations > extents[first].locations))
            first = id;
    if (first != NO_ID)
        write_mapping(exporter, first, &extents[first]);
    for (uint32_t id = 0; id < count; id++)
        if (id != first && extents[id].locations)
            write_mapping(exporter, id, &extents[id]);
}

static void write_remarks(struct exporter *exporter)
{
    uint64_t duration = 0;
    VECTOR_EACH (input, &exporter->profile->inputs)
        if (input->last_time > input->first_time)
            duration = add_saturating(duration, input->last_time - input->first_time);
    proto_number(&exporter->gzip.plain, PROFILE_DURATION, min_u64(duration, INT64_MAX));

    if (view_total_is_partial(&exporter->view->total)) {
        AUTO_FREE char *kept = view_describe_kept(exporter->view, &exporter->view->total);
        AUTO_FREE char *remark = mem_format("The filters keep %s.", kept);
        put_string(exporter, &exporter->gzip.plain, PROFILE_COMMENT, remark);
    }
}

/* The format wants UTF-8, and pprof prints names to the terminal as they are. */
static void write_strings(struct exporter *exporter)
{
    for (string_id id = 0; id < string_pool_size(&exporter->strings); id++) {
        write_safe_text(&exporter->message, string_pool_get(&exporter->strings, id).text);
        end_message(exporter, PROFILE_STRING);
    }
}

static struct error *write_pprof(struct writer *writer, const struct view *view)
{
    for (uint32_t event = 0; event < view->profile->events.count; event++)
        if (view->event_totals[event].kept.weight > INT64_MAX)
            return error_create(ERROR_UNSUPPORTED, "the weights add up to more than the 63 bits "
                                                   "that pprof holds; try --weight samples");
    CLEANUP(exporter_free) struct exporter exporter = {.view = view, .profile = view->profile};
    function_list_build(&exporter.functions, view, GROUP_BY_FILE);
    gzip_begin(&exporter.gzip, writer);
    write_types(&exporter);
    write_samples_and_locations(&exporter);
    write_functions(&exporter);
    write_mappings(&exporter);
    write_remarks(&exporter);
    write_strings(&exporter);
    gzip_end(&exporter.gzip);
    return NULL;
}

const struct export_format pprof_format = {
    .default_name = "profile.pb.gz",
    .is_binary = true,
    .needs_lines = true,
    .needs_whole_weights = true,
    .roots = ROOTS_ASKED_FOR,
    .write = write_pprof,
};
