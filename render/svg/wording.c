#include "render/svg/wording.h"

#include "base/text.h"

#define SEPARATOR " \u00b7 "

enum {
    /* In columns. Both are more than a window shows; they keep a huge name from filling the
     * file. */
    MAX_FACT_LENGTH = 400,
    MAX_TOOLTIP_NAME_LENGTH = 400,
};

/* The inputs of one side of a comparison, or all. */
struct side {
    const struct graph *graph;
    uint32_t first_input, end_input;
};

static void start_fact(struct writer *line)
{
    if (line->size)
        write_text(line, SEPARATOR);
}

static void add_fact(struct writer *line, const char *before, const char *text, const char *after)
{
    if (!*text)
        return;
    start_fact(line);
    write_text(line, before);
    write_clipped(line, text, MAX_FACT_LENGTH);
    write_text(line, after);
}

/* "1.25 s, 5,000 samples", or "5,000 samples" if the weight is the sample count. */
static void write_cost(struct writer *writer, const struct graph *graph, struct cost cost,
                       struct profile_event event)
{
    struct number_text weight =
        format_weight(cost.weight, graph->view.profile->weight_decimals, graph_unit(graph, event));
    struct number_text samples = format_weight(cost.samples, 0, "samples");
    write_text(writer, weight.text);
    if (cost.samples && strcmp(weight.text, samples.text) != 0)
        write_format(writer, ", %s", samples.text);
}

static void add_event(struct writer *line, const struct graph *graph, struct profile_event event,
                      struct cost cost)
{
    start_fact(line);
    if (event.name) {
        write_clipped(line, profile_text(graph->view.profile, event.name), MAX_FACT_LENGTH);
        write_text(line, ": ");
    }
    write_cost(line, graph, cost, event);
}

static void add_source(struct writer *line, struct side side)
{
    const struct profile *profile = side.graph->view.profile;
    if (side.first_input == side.end_input)
        return;
    const struct profile_input *input = &profile->inputs.items[side.first_input];
    const char *name = profile_text(profile, input->name);
    if (side.end_input - side.first_input > 1) {
        add_fact(line, "", name, "");
        write_format(line, " and %u more", side.end_input - side.first_input - 1);
        return;
    }
    if (strcmp(name, "-") != 0 && strcmp(name, "standard input") != 0)
        add_fact(line, "", path_base_name(name), "");
    if (side.graph->comparison)
        return;
    add_fact(line, "", profile_text(profile, input->host), "");
    add_fact(line, "", profile_text(profile, input->arch), "");
    add_fact(line, "Linux ", profile_text(profile, input->kernel), "");
    const char *command = profile_text(profile, input->command);
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    add_fact(line, "", slash ? slash + 1 : command, "");
}

static void add_health(struct writer *line, struct side side)
{
    const struct profile *profile = side.graph->view.profile;
    uint64_t samples = 0, complete = 0, stitched = 0, lost = 0;
    VECTOR_EACH (entry, &profile->entries) {
        uint32_t input = profile->threads.items[entry->thread].input;
        if (input < side.first_input || input >= side.end_input)
            continue;
        samples += entry->samples;
        complete += entry->flags & STACK_COMPLETE ? entry->samples : 0;
        stitched += entry->flags & STACK_STITCHED ? entry->samples : 0;
    }
    for (uint32_t input = side.first_input; input < side.end_input; input++)
        lost = add_saturating(lost, profile->inputs.items[input].lost_samples);
    if (side.end_input - side.first_input == 1) {
        const struct profile_input *input = &profile->inputs.items[side.first_input];
        if (input->last_time > input->first_time)
            add_fact(line, "recorded over ",
                     format_weight(input->last_time - input->first_time, 0, "ns").text, "");
    }
    /* Text does not say whether a stack is complete. */
    if (complete)
        add_fact(line, "", format_percent(complete, samples).text, " complete stacks");
    if (stitched)
        add_fact(line, "", format_percent(stitched, samples).text, " stitched");
    if (lost)
        add_fact(line, "", format_weight(lost, 0, "samples").text, " lost");
}

static void end_line(struct heading *heading, struct writer *line, const char *start)
{
    if (line->size)
        heading->lines[heading->count++] = mem_format("%s%s", start, writer_text(line));
    line->size = 0;
}

static void describe_comparison(struct heading *heading, struct writer *line,
                                const struct graph *graph)
{
    const struct comparison *comparison = graph->comparison;
    const struct side sides[] = {
        {.graph = graph, .end_input = comparison->before_inputs},
        {.graph = graph,
         .first_input = comparison->before_inputs,
         .end_input = comparison->profile.inputs.count},
    };
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        add_source(line, sides[i]);
        add_event(line, graph, i ? comparison->event_after : comparison->event_before,
                  i ? comparison->whole.after : comparison->whole.before);
        add_health(line, sides[i]);
        add_fact(line, "filters keep ", comparison->kept[i] ?: "", "");
        if (!i && comparison->scale != 1)
            add_fact(line, "", "scaled to the same total", "");
        end_line(heading, line, i ? "After: " : "Before: ");
    }
}

struct heading make_heading(const struct graph *graph)
{
    struct heading heading = {0};
    CLEANUP(writer_free) struct writer line = {0};
    if (graph->comparison) {
        describe_comparison(&heading, &line, graph);
        return heading;
    }
    const struct view *view = &graph->view;
    struct side all = {.graph = graph, .end_input = view->profile->inputs.count};
    add_source(&line, all);
    end_line(&heading, &line, "");
    for (size_t event = 0; event < view->profile->events.count; event++) {
        struct cost cost = view->event_totals[event].kept;
        if (cost.weight || cost.samples)
            add_event(&line, graph, view->profile->events.items[event], cost);
    }
    if (view_total_is_partial(&view->total)) {
        AUTO_FREE char *kept = view_describe_kept(view, &view->total);
        add_fact(&line, "filters keep ", kept, "");
    }
    add_health(&line, all);
    end_line(&heading, &line, "");
    return heading;
}

void heading_free(struct heading *heading)
{
    while (heading->count)
        free(heading->lines[--heading->count]);
}

const char *describe_kind(enum frame_kind kind)
{
    static const char *const words[FRAME_KIND_COUNT] = {
        [FRAME_PROGRAM] = "program",      [FRAME_LIBRARY] = "library",
        [FRAME_KERNEL] = "kernel",        [FRAME_JIT] = "generated code (JIT)",
        [FRAME_UNKNOWN] = "unknown code", [FRAME_GAP] = "callers that are missing",
        [FRAME_LABEL] = "label",
    };
    return words[kind] ?: frame_kind_name(kind);
}

const char *describe_method(enum frame_method method)
{
    static const char *const words[METHOD_COUNT] = {
        [METHOD_SAMPLED] = "the sampled address",
        [METHOD_CFI] = "unwind tables (CFI)",
        [METHOD_EXIDX] = "unwind tables (.ARM.exidx)",
        [METHOD_ANALYZED] = "analyzed instructions",
        [METHOD_FRAME_POINTER] = "the frame pointer",
        [METHOD_SIGNAL] = "a signal frame",
        [METHOD_CHAIN] = "the recorded call chain",
        [METHOD_LINK_REGISTER] = "the link register",
        [METHOD_LBR] = "the processor's call stack (LBR)",
        [METHOD_STITCHED] = "stitched from another sample",
        [METHOD_BRIDGED] = "bridged from another sample",
        [METHOD_REPAIRED] = "repaired after the event's skid",
        [METHOD_UNVERIFIED] = "a return address, unverified",
    };
    return words[method] ?: frame_method_name(method);
}

const char *cause_advice(enum cause cause)
{
    static const char *const advice[CAUSE_COUNT] = {
        [CAUSE_NO_CALL_GRAPH] = "Record with `perf record --call-graph dwarf`.",
        [CAUSE_JIT_MAP_MISSING] = "Have the runtime write a perf map or a jitdump, and keep it.",
        [CAUSE_NO_FRAME_POINTER] =
            "Record with `--call-graph dwarf`, or build with frame pointers.",
        [CAUSE_CHAIN_DEPTH_LIMIT] =
            "Raise the sysctl kernel.perf_event_max_stack, and record again.",
        [CAUSE_STACK_DUMP_TOO_SMALL] = "Record larger dumps, as with `--call-graph dwarf,65528`.",
        [CAUSE_STACK_UNREADABLE] = "Record with `-g` and frame pointers, which need no copy.",
        [CAUSE_NO_UNWIND_INFO] = "Build the code with unwind tables, or give its debug file.",
        [CAUSE_ANALYSIS_LIMIT] = "Build the code with unwind tables, or give its debug file.",
        [CAUSE_GOROUTINE_STACK] =
            "Record with `-g`, whose chains cross from one stack to the other.",
        [CAUSE_RESOURCE_LIMIT] = "Run reflame again with higher limits (`ulimit -v`, `ulimit -n`).",
        [CAUSE_PRECISE_SKID] = "Record the event without the modifier `p`.",
        [CAUSE_OBJECT_MISSING] = "Give reflame the binary, with --symbol-dir or --sysroot.",
        [CAUSE_BUILD_ID_MISMATCH] = "Give reflame the build that ran, with --symbol-dir.",
        [CAUSE_BUILD_ID_UNRECORDED] = "Record with `perf record --buildid-all`.",
        [CAUSE_STRIPPED] =
            "Install its debug symbols, or give an unstripped copy with --symbol-dir.",
        [CAUSE_DEBUG_INFO_MISSING] = "Install its debug package, or set DEBUGINFOD_URLS.",
        [CAUSE_UNMAPPED_ADDRESS] = "Start perf before the program, so that it sees every mapping.",
        [CAUSE_KERNEL_SYMBOLS_MISSING] = "Give that machine's /proc/kallsyms with --kallsyms.",
        [CAUSE_KERNEL_ADDRESSES_HIDDEN] =
            "Record as root, or with the sysctl kernel.kptr_restrict=0.",
        [CAUSE_LOST_SAMPLES] = "Record with a larger buffer (`-m`) or a lower frequency (`-F`).",
        [CAUSE_RECORDING_INCOMPLETE] =
            "Let perf end by itself or with Ctrl+C, and copy all of the file.",
        [CAUSE_TOO_FEW_SAMPLES] = "Record for longer, or more often with `-F`.",
    };
    return advice[cause] ?: "Run `reflame doctor` on the recording that this was drawn from.";
}

const char *box_name(const struct graph *graph, const struct box *box)
{
    return box->level ? call_tree_name(&graph->tree, box->node).text : "all";
}

static void write_change(struct writer *writer, const struct graph *graph,
                         const struct change *change)
{
    const struct comparison *comparison = graph->comparison;
    write_cost(writer, graph, change->after, comparison->event_after);
    write_format(writer, ", %s; %+.2f%%)\nBefore: ",
                 format_percent(change->after.weight, comparison->whole.after.weight).text,
                 100 * comparison_change(comparison, change));
    write_cost(writer, graph, change->before, comparison->event_before);
    write_format(writer, ", %s",
                 format_percent(change->before.weight, comparison->whole.before.weight).text);
    if (comparison_change(comparison, change) != 0 && comparison_is_noise(comparison, change))
        write_text(writer, "\nThe change is within noise");
}

/* Says how the node's frames were found, unless all came from unwind tables or a recorded chain,
 * and why any is unnamed. */
static void write_origin(struct writer *writer, const struct call_node *node)
{
    const unsigned usual = 1U << METHOD_SAMPLED | 1U << METHOD_CFI | 1U << METHOD_EXIDX |
                           1U << METHOD_CHAIN | 1U << METHOD_SIGNAL;
    const char *separator = "\nFound by: ";
    for (enum frame_method method = 0; method < METHOD_COUNT && node->methods & ~usual; method++) {
        if (node->methods >> method & 1) {
            write_format(writer, "%s%s", separator, describe_method(method));
            separator = "; ";
        }
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (node->causes >> cause & 1)
            write_format(writer, "\nCause: %s. %s", cause_summary(cause), cause_advice(cause));
    }
}

void write_box_tooltip(struct writer *writer, const struct graph *graph, const struct box *box)
{
    write_clipped(writer, box_name(graph, box), MAX_TOOLTIP_NAME_LENGTH);
    write_text(writer, " (");
    struct cost cost = box->cost.after;
    if (graph->comparison) {
        write_change(writer, graph, &box->cost);
    } else if (!box->level && graph->has_several_events) {
        write_format(writer, "%s, 100%%)", format_weight(cost.samples, 0, "samples").text);
    } else {
        uint64_t whole = graph->view.event_totals[box->event].kept.weight;
        write_cost(writer, graph, cost, graph->view.profile->events.items[box->event]);
        write_format(writer, ", %s)",
                     box->level ? format_percent(cost.weight, whole).text : "100%");
    }
    write_origin(writer, &graph->tree.nodes.items[box->node]);
}
