#include "render/report/slices.h"

#include <math.h>

#include "render/functions.h"
#include "render/order.h"

enum {
    /* The default interval is the shortest round one that gives no more rows than a tall window. */
    MAX_DEFAULT_SLICES = 50,
    /* A quarter of an hour by the millisecond. More than this is a mistyped --interval. */
    MAX_SLICES = 1000000,
    MIN_DEFAULT_INTERVAL = 1000, /* In nanoseconds: `script` prints no finer times. */
    TOP_FUNCTIONS = 5,
    TOP_FUNCTIONS_IN_TEXT = 3,
    BAR_WIDTH = 16,
};

struct function_cost {
    uint32_t function;
    struct cost self;
};

struct slicer {
    struct sheet *sheet;
    const struct profile *profile;
    struct function_list functions;
    uint64_t start, interval; /* In nanoseconds; the start is from each input's first sample. */
    size_t slices, shown;
    uint32_t *slice_of; /* By sample. */
    uint32_t *order;    /* The samples by event, then by slice. */
    size_t next;        /* In `order`. */
    /* Of the slice that is being written. */
    VECTOR(struct function_cost) top;
    uint32_t *place_in_top; /* By function, plus one. */
};

static void slicer_free(struct slicer *slicer)
{
    function_list_free(&slicer->functions);
    free(slicer->slice_of);
    free(slicer->order);
    VECTOR_FREE(&slicer->top);
    free(slicer->place_in_top);
}

static uint64_t since(uint64_t time, uint64_t origin)
{
    return time > origin ? time - origin : 0;
}

/* From the earliest to the last selected nanosecond of any input, counted from its first sample. */
static struct range selected_span(const struct view *view)
{
    struct range span = {.start = UINT64_MAX};
    VECTOR_EACH (input, &view->profile->inputs) {
        struct range selected = selection_time_range(&view->selection, input);
        if (!input->last_time || selected.start > input->last_time ||
            selected.end <= input->first_time)
            continue;
        uint64_t last = min_u64(selected.end - 1, input->last_time);
        span.start = min_u64(span.start, since(selected.start, input->first_time));
        span.end = max_u64(span.end, add_saturating(since(last, input->first_time), 1));
    }
    return span.start < span.end ? span : (struct range){0};
}

/* 1, 2 or 5 times a power of ten. */
static uint64_t round_interval(uint64_t length)
{
    static const unsigned steps[] = {1, 2, 5};
    for (uint64_t power = MIN_DEFAULT_INTERVAL;; power *= 10)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (length / MAX_DEFAULT_SLICES < power * steps[i])
                return power * steps[i];
}

static struct error *choose_slices(struct slicer *slicer, const struct table_options *options)
{
    struct range span = selected_span(slicer->sheet->view);
    uint64_t length = span.end - span.start;
    slicer->start = span.start;
    slicer->interval = options->interval > 0 ? max_u64(llround(options->interval * 1e9), 1)
                                             : round_interval(length);
    uint64_t slices = length ? (length - 1) / slicer->interval + 1 : 0;
    if (slices > MAX_SLICES)
        return error_create(ERROR_USAGE,
                            "--interval cuts %s into %s rows, and the most is %s; give a longer "
                            "one, or choose a part with --time",
                            format_weight(length, 0, "ns").text, format_count(slices).text,
                            format_count(MAX_SLICES).text);
    slicer->slices = slices;
    slicer->shown = min_u64(slices, options->limit ?: SIZE_MAX);
    return NULL;
}

static const struct profile_entry *entry_of(const struct profile *profile, uint32_t sample)
{
    return &profile->entries.items[profile->samples.items[sample].entry];
}

static void sort_samples(struct slicer *slicer)
{
    const struct profile *profile = slicer->profile;
    size_t count = profile->samples.count;
    slicer->slice_of = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t input = profile->threads.items[entry_of(profile, i)->thread].input;
        uint64_t time =
            since(profile->samples.items[i].time, profile->inputs.items[input].first_time);
        slicer->slice_of[i] =
            min_u64(since(time, slicer->start) / slicer->interval, since(slicer->slices, 1));
    }
    AUTO_FREE uint32_t *by_slice = order_by_key(slicer->slice_of, count, slicer->slices + 1);
    AUTO_FREE uint32_t *events = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        events[i] = entry_of(profile, by_slice[i])->event;
    slicer->order = order_by_key(events, count, profile->events.count);
    for (size_t i = 0; i < count; i++)
        slicer->order[i] = by_slice[slicer->order[i]];
}

static int compare_costs(const void *first, const void *second, void *functions)
{
    const struct function_cost *a = first, *b = second;
    return COMPARE(b->self.weight, a->self.weight)
               ?: strcmp(function_list_name(functions, a->function),
                         function_list_name(functions, b->function))
                      ?: COMPARE(a->function, b->function);
}

/* Takes the slice's samples from `order`, fills `top`, and returns their cost. */
static struct cost sum_slice(struct slicer *slicer, uint32_t event, size_t slice)
{
    const struct profile *profile = slicer->profile;
    struct cost sum = {0};
    slicer->top.count = 0;
    for (; slicer->next < profile->samples.count; slicer->next++) {
        uint32_t sample = slicer->order[slicer->next];
        struct profile_entry one = *entry_of(profile, sample);
        if (one.event != event || slicer->slice_of[sample] != slice)
            break;
        one.weight = profile->samples.items[sample].weight;
        one.samples = 1;
        uint32_t function = function_of_stack(&slicer->functions, profile, one.stack);
        if (!slicer->place_in_top[function]) {
            VECTOR_PUSH(&slicer->top, (struct function_cost){.function = function});
            slicer->place_in_top[function] = slicer->top.count;
        }
        cost_add(&slicer->top.items[slicer->place_in_top[function] - 1].self, &one);
        cost_add(&sum, &one);
    }
    VECTOR_EACH (cost, &slicer->top)
        slicer->place_in_top[cost->function] = 0;
    if (slicer->top.count > 1)
        qsort_r(slicer->top.items, slicer->top.count, sizeof *slicer->top.items, compare_costs,
                &slicer->functions);
    slicer->top.count = min_u64(slicer->top.count, TOP_FUNCTIONS);
    return sum;
}

static void write_json_row(struct slicer *slicer, uint64_t start, struct cost cost)
{
    struct json *json = &slicer->sheet->json;
    json_begin_object(json, NULL);
    json_weight(json, "start", start, NANOSECOND_DECIMALS);
    json_number(json, "samples", cost.samples);
    sheet_json_weight(slicer->sheet, "total", cost.weight);
    json_begin_array(json, "top");
    VECTOR_EACH (top, &slicer->top) {
        json_begin_object(json, NULL);
        json_string(json, "name", function_list_name(&slicer->functions, top->function));
        json_number(json, "samples", top->self.samples);
        sheet_json_weight(slicer->sheet, "self", top->self.weight);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* As many as tell the slices' starts exactly, down to microseconds. */
static int decimals_of_starts(const struct slicer *slicer)
{
    int decimals = 0;
    for (uint64_t unit = 1000000000;
         slicer->interval % unit || (decimals < 6 && slicer->start % unit); unit /= 10)
        decimals++;
    return decimals;
}

static void write_text_row(struct slicer *slicer, uint32_t event, uint64_t start, struct cost cost,
                           uint64_t largest)
{
    struct writer *line = &slicer->sheet->line;
    write_format(line, "%10.*f  %9s  %7s", decimals_of_starts(slicer), (double)start / 1e9,
                 cost.samples ? sheet_cost_text(slicer->sheet, event, cost.weight).text : "-",
                 format_count(cost.samples).text);
    if (cost.samples) {
        size_t bar =
            cost.weight ? max_u64(lround(BAR_WIDTH * (double)cost.weight / (double)largest), 1) : 0;
        write_spaces(line, 2);
        for (size_t i = 0; i < BAR_WIDTH; i++)
            write_char(line, i < bar ? '#' : ' ');
    }
    for (size_t i = 0; i < min_u64(slicer->top.count, TOP_FUNCTIONS_IN_TEXT); i++) {
        const struct function_cost *top = &slicer->top.items[i];
        write_format(line, "%s%.0f%% %s", i ? ", " : "  ",
                     cost.weight ? 100 * (double)top->self.weight / (double)cost.weight : 0,
                     function_list_name(&slicer->functions, top->function));
    }
    sheet_end_line(slicer->sheet);
}

static void write_table(struct slicer *slicer, uint32_t event)
{
    struct sheet *sheet = slicer->sheet;
    size_t first = slicer->next;
    uint64_t largest = 0;
    for (size_t slice = 0; slice < slicer->slices; slice++)
        largest = max_u64(largest, sum_slice(slicer, event, slice).weight);
    size_t end = slicer->next;

    sheet_begin_table(sheet, event);
    if (sheet->is_json) {
        json_weight(&sheet->json, "interval", slicer->interval, NANOSECOND_DECIMALS);
        json_begin_array(&sheet->json, "rows");
    } else if (slicer->slices) {
        sheet_end_line(sheet);
        write_format(&sheet->line, "%10s  %9s  %7s  %-*s  Self cost in each %s", "Start (s)",
                     "Cost", "Samples", BAR_WIDTH, "",
                     format_weight(slicer->interval, 0, "ns").text);
        sheet_end_line(sheet);
    }
    slicer->next = first;
    for (size_t slice = 0; slice < slicer->shown; slice++) {
        struct cost cost = sum_slice(slicer, event, slice);
        uint64_t start = slicer->start + slice * slicer->interval;
        if (sheet->is_json)
            write_json_row(slicer, start, cost);
        else
            write_text_row(slicer, event, start, cost, largest);
    }
    slicer->next = end;
    if (sheet->is_json)
        json_end_array(&sheet->json);
    sheet_note_left_out(sheet, slicer->slices - slicer->shown);
    sheet_end_table(sheet);
}

struct error *write_time_slices(struct sheet *sheet, const struct table_options *options)
{
    const struct view *view = sheet->view;
    CLEANUP(slicer_free) struct slicer slicer = {.sheet = sheet, .profile = view->profile};
    TRY(choose_slices(&slicer, options));
    function_list_build(&slicer.functions, view,
                        view->naming.lines ? GROUP_BY_LINE : GROUP_BY_FUNCTION);
    slicer.place_in_top = NEW_ARRAY(uint32_t, slicer.functions.functions.count);
    sort_samples(&slicer);
    sheet_begin(sheet, BY_TIME);
    for (uint32_t event = 0; event < view->profile->events.count; event++)
        if (view_has_event(view, event))
            write_table(&slicer, event);
    sheet_end(sheet);
    return NULL;
}
