#include "render/report/gap_table.h"

#include <math.h>

enum {
    TIME_DECIMALS_IN_JSON = 6, /* As `script` prints times. */
    /* A sample further than this many nanoseconds from its gap may well be of other code. */
    MIN_NOTED_DISTANCE = 1000000,
};

struct printer {
    struct sheet *sheet;
    const struct profile *profile;
    uint64_t *origins; /* By input, the time that counts as 0. */
    struct writer name;
};

static void printer_free(struct printer *printer)
{
    free(printer->origins);
    writer_free(&printer->name);
}

/* An input with switches but no samples counts from its first switch. */
static uint64_t *find_origins(const struct profile *profile)
{
    uint64_t *origins = NEW_ARRAY(uint64_t, profile->inputs.count);
    for (size_t id = 0; id < profile->inputs.count; id++)
        origins[id] = profile->inputs.items[id].first_time;
    VECTOR_EACH (change, &profile->switches) {
        uint64_t *origin = &origins[profile->threads.items[change->thread].input];
        *origin = *origin ?: change->time;
    }
    return origins;
}

static const struct profile_thread *thread_of(const struct printer *printer,
                                              const struct thread_gap *gap)
{
    return &printer->profile->threads.items[gap->thread];
}

/* Negative before the first sample. */
static double seconds_at(const struct printer *printer, const struct thread_gap *gap, uint64_t time)
{
    return (double)(int64_t)(time - printer->origins[thread_of(printer, gap)->input]) / 1e9;
}

static stack_id stack_at(const struct printer *printer, struct gap_edge edge)
{
    return edge.entry == NO_ID ? EMPTY_STACK : printer->profile->entries.items[edge.entry].stack;
}

static stack_id caller_of(const struct printer *printer, stack_id stack)
{
    return stack_tree_node(&printer->profile->stacks, stack).caller;
}

static const char *leaf_name(struct printer *printer, stack_id stack)
{
    printer->name.size = 0;
    write_frame_name(&printer->name, &printer->sheet->view->naming, printer->profile,
                     profile_leaf(printer->profile, stack));
    return writer_text(&printer->name);
}

static void write_json_edge(struct printer *printer, const struct thread_gap *gap, const char *key,
                            const char *time_key, struct gap_edge edge)
{
    struct json *json = &printer->sheet->json;
    AUTO_VECTOR VECTOR(stack_id) path = {0};
    for (stack_id stack = stack_at(printer, edge); stack; stack = caller_of(printer, stack))
        VECTOR_PUSH(&path, stack);
    json_begin_array(json, key);
    while (path.count)
        json_string(json, NULL, leaf_name(printer, path.items[--path.count]));
    json_end_array(json);
    json_real(json, time_key, edge.entry == NO_ID ? NAN : seconds_at(printer, gap, edge.time),
              TIME_DECIMALS_IN_JSON);
}

static void write_json_id(struct json *json, const char *key, int32_t id)
{
    if (id == NOT_RECORDED)
        json_null(json, key);
    else
        json_signed(json, key, id);
}

static void write_json_row(struct printer *printer, const struct thread_gap *gap)
{
    struct json *json = &printer->sheet->json;
    const struct profile_thread *thread = thread_of(printer, gap);
    json_begin_object(json, NULL);
    sheet_json_text(printer->sheet, "input", printer->profile->inputs.items[thread->input].name);
    sheet_json_text(printer->sheet, "thread", thread->name);
    write_json_id(json, "pid", thread->pid);
    write_json_id(json, "tid", thread->tid);
    json_real(json, "start", seconds_at(printer, gap, gap->time.start), TIME_DECIMALS_IN_JSON);
    json_weight(json, "seconds", gap->time.end - gap->time.start, NANOSECOND_DECIMALS);
    if (gap->kind == GAP_UNSAMPLED)
        json_null(json, "preempted");
    else
        json_bool(json, "preempted", gap->kind == GAP_PREEMPTED);
    json_bool(json, "until_end", gap->is_open);
    json_bool(json, "lost_records", gap->may_be_loss);
    write_json_edge(printer, gap, "before", "before_time", gap->before);
    write_json_edge(printer, gap, "after", "after_time", gap->after);
    json_end_object(json);
}

/* A terminal shows only the start of a line. There the scheduler's frames, which are the same for
 * every wait, would hide the program's. */
static stack_id skip_kernel_frames(const struct printer *printer, stack_id stack)
{
    stack_id user = stack;
    while (user && profile_leaf(printer->profile, user)->kind == FRAME_KERNEL)
        user = caller_of(printer, user);
    return user && printer->sheet->columns != SIZE_MAX ? user : stack;
}

static void write_text_edge(struct printer *printer, const char *title, struct gap_edge edge,
                            uint64_t gap_time)
{
    struct writer *line = &printer->sheet->line;
    stack_id whole = stack_at(printer, edge), first = skip_kernel_frames(printer, whole);
    if (!whole)
        return;
    write_format(line, "    %s", title);
    uint64_t distance = max_u64(edge.time, gap_time) - min_u64(edge.time, gap_time);
    if (distance >= MIN_NOTED_DISTANCE)
        write_format(line, " (by %s)", format_weight(distance, 0, "ns").text);
    write_text(line, first == whole ? ": " : ": kernel <- ");
    for (stack_id stack = first; stack; stack = caller_of(printer, stack))
        write_format(line, "%s%s", stack == first ? "" : " <- ", leaf_name(printer, stack));
    sheet_end_line(printer->sheet);
}

static void write_text_row(struct printer *printer, const struct thread_gap *gap)
{
    static const char *const states[] = {
        [GAP_UNSAMPLED] = "no samples",
        [GAP_WAITING] = "waiting",
        [GAP_PREEMPTED] = "preempted",
    };
    const struct profile *profile = printer->profile;
    const struct profile_thread *thread = thread_of(printer, gap);
    struct writer *line = &printer->sheet->line;
    write_format(line, "%10.3f  %9s  %-10s  ", seconds_at(printer, gap, gap->time.start),
                 format_weight(gap->time.end - gap->time.start, 0, "ns").text, states[gap->kind]);
    write_root_name(line, &(struct naming){.tid = true}, profile,
                    &(struct profile_entry){.thread = gap->thread}, ROOT_THREAD);
    if (profile->inputs.count > 1)
        write_format(line, " in %s",
                     profile_text(profile, profile->inputs.items[thread->input].name));
    if (gap->is_open)
        write_text(line, ", until the recording ends");
    if (gap->may_be_loss)
        write_text(line, ", or records were lost");
    sheet_end_line(printer->sheet);
    write_text_edge(printer, "before", gap->before, gap->time.start);
    write_text_edge(printer, "after", gap->after, gap->time.end);
}

/* A timer if there is one, since its total is how long the threads ran. */
static uint32_t heading_event(const struct view *view)
{
    for (uint32_t event = 0; event < view->profile->events.count; event++)
        if (view_has_event(view, event) && profile_event_is_time(view->profile, event))
            return event;
    return view->profile->entries.count ? view->profile->entries.items[0].event : NO_ID;
}

void write_gap_table(struct sheet *sheet, const struct gap_list *list)
{
    const struct profile *profile = sheet->view->profile;
    CLEANUP(printer_free)
    struct printer printer = {.sheet = sheet, .profile = profile, .origins = find_origins(profile)};
    sheet_begin(sheet, BY_GAP);
    sheet_begin_table(sheet, heading_event(sheet->view));
    if (sheet->is_json) {
        json_begin_array(&sheet->json, "rows");
        VECTOR_EACH (gap, &list->gaps)
            write_json_row(&printer, gap);
        json_end_array(&sheet->json);
    } else if (list->gaps.count) {
        sheet_end_line(sheet);
        write_format(&sheet->line, "%10s  %9s  %-10s  Thread", "Start (s)", "Length", "State");
        sheet_end_line(sheet);
        VECTOR_EACH (gap, &list->gaps)
            write_text_row(&printer, gap);
    }
    sheet_note_left_out(sheet, list->left_out);
    sheet_end_table(sheet);
    sheet_end(sheet);
}
