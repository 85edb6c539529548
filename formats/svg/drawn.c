#include "formats/svg/drawn.h"

#include <math.h>

#include "base/text.h"
#include "formats/text/folded.h"

#define ROOT_ENDING ", 100%)"

enum {
    /* When this many thin frames lie within the rounding error of one position, the caller is
     * ambiguous anyway. Giving up there keeps the search linear. */
    MAX_CANDIDATES = 64,
    SCALED_DECIMALS = 2,
    SCALED_UNIT = 100,
};

/* The frames of one level, from left to right. */
struct frame_row {
    struct drawn_frame *first, *end;
};

struct rebuilder {
    struct drawing *drawing;
    const struct text_options *options;
    struct profile *profile;
    struct span unit;
    size_t unplaced;
    bool counts_are_rounded;
};

void drawing_add(struct drawing *drawing, const char *title, struct drawn_place place)
{
    VECTOR_PUSH(&drawing->frames,
                (struct drawn_frame){.place = place,
                                     .title = string_pool_add_text(&drawing->titles, title)});
}

void drawing_free(struct drawing *drawing)
{
    string_pool_free(&drawing->titles);
    VECTOR_FREE(&drawing->frames);
}

static struct span title_of(const struct drawing *drawing, const struct drawn_frame *frame)
{
    return span_of(string_pool_get(&drawing->titles, frame->title).text);
}

/* Removes the longest suffix that consists of these characters, and returns it. */
static struct span take_last(struct span *text, const char *characters)
{
    struct span taken = {text->end, text->end};
    while (taken.start > text->start && strchr(characters, taken.start[-1]))
        taken.start--;
    text->end = taken.start;
    return taken;
}

static bool parse_grouped(struct span digits, uint64_t *count)
{
    *count = 0;
    for (const char *at = digits.start; at < digits.end; at++)
        if (*at != ',' && (!is_digit(*at) || __builtin_mul_overflow(*count, 10, count) ||
                           __builtin_add_overflow(*count, *at - '0', count)))
            return false;
    return !span_is_empty(digits);
}

/* "all (1,234 samples, 100%)". Any other frame's percentage has decimals. */
static bool parse_root_title(struct span title, uint64_t *count, struct span *unit)
{
    const char *opening = span_find(title, " (");
    if (!opening || !span_take_suffix(&title, ROOT_ENDING))
        return false;
    title.start = opening + strlen(" (");
    const char *space = span_find(title, " ");
    if (!space)
        return false;
    *unit = (struct span){space + 1, title.end};
    return parse_grouped((struct span){title.start, space}, count);
}

/* "NAME (1,234 UNIT, 5.67%)", or in a differential graph "... 5.67%; +0.12%)". Names and units may
 * hold anything, so it is read from the end. */
static bool parse_title(struct span title, struct span unit, struct span *name, uint64_t *count)
{
    if (!span_take_suffix(&title, "%)"))
        return false;
    take_last(&title, "0123456789.+-");
    if (span_take_suffix(&title, "%; "))
        take_last(&title, "0123456789.");
    if (!span_take_suffix(&title, ", ") || span_length(title) < span_length(unit))
        return false;
    title.end -= span_length(unit);
    if (memcmp(title.end, unit.start, span_length(unit)) != 0 || !span_take_suffix(&title, " "))
        return false;
    struct span digits = take_last(&title, "0123456789,");
    bool is_whole = span_take_suffix(&title, " (") && parse_grouped(digits, count);
    *name = title;
    return is_whole;
}

static int compare_places(const void *a, const void *b)
{
    const struct drawn_frame *left = a, *right = b;
    return COMPARE(left->place.y, right->place.y)
               ?: COMPARE(left->place.left, right->place.left)
                      ?: COMPARE(left->place.right, right->place.right)
                             ?: COMPARE(left->title, right->title);
}

/* Sorts the frames by level, with the root first. */
static struct error *put_in_order(struct rebuilder *rebuilder)
{
    struct drawing *drawing = rebuilder->drawing;
    struct drawn_frame *root = NULL;
    VECTOR_EACH (frame, &drawing->frames)
        if (!root && parse_root_title(title_of(drawing, frame), &frame->total, &rebuilder->unit))
            root = frame;
    if (!root)
        return error_create(ERROR_UNSUPPORTED, "this is an SVG image, but no flame graph of "
                                               "reflame, flamegraph.pl or inferno");
    root->is_placed = true;
    double root_y = root->place.y;
    size_t above = 0, below = 0;
    VECTOR_EACH (frame, &drawing->frames) {
        above += frame->place.y < root_y;
        below += frame->place.y > root_y;
        frame->place.y = fabs(frame->place.y - root_y);
    }
    if ((above && below) || above + below + 1 != drawing->frames.count)
        return error_create(ERROR_UNSUPPORTED, "its frames do not all stand on the root, as those "
                                               "of one flame graph do");
    VECTOR_SORT(&drawing->frames, compare_places);
    return NULL;
}

/* Returns NULL unless exactly one frame of the row can be the caller. Frames are asked about from
 * left to right, so the row's start moves past the callers that end before this frame. */
static struct drawn_frame *find_caller(struct frame_row *callers, const struct drawn_frame *frame)
{
    struct drawn_place place = frame->place;
    while (callers->first < callers->end &&
           callers->first->place.right + place.tolerance < place.left)
        callers->first++;
    struct drawn_frame *found = NULL;
    for (struct drawn_frame *caller = callers->first;
         caller < callers->end && caller->place.left - place.tolerance <= place.left; caller++) {
        if (caller - callers->first > MAX_CANDIDATES)
            return NULL;
        if (place.right > caller->place.right + place.tolerance || frame->total > caller->total)
            continue;
        if (found)
            return NULL;
        found = caller;
    }
    return found;
}

static stack_id push_frame(const struct rebuilder *rebuilder, stack_id caller, struct span name)
{
    struct profile *profile = rebuilder->profile;
    bool inlined = span_ends_with(name, "_[i]");
    if (span_is_empty(name) || (inlined && rebuilder->options->no_inline))
        return caller;
    struct location location = {
        .object = NO_ID,
        .name = string_pool_add(&profile->strings, name.start, span_length(name)),
        .kind = folded_frame_kind(name),
        .inlined = inlined,
    };
    return stack_tree_push(&profile->stacks, caller, profile_add_location(profile, &location));
}

static struct error *place_frame(struct rebuilder *rebuilder, struct frame_row *callers,
                                 struct drawn_frame *frame)
{
    struct span title = title_of(rebuilder->drawing, frame), name;
    if (!parse_title(title, rebuilder->unit, &name, &frame->total))
        return error_create(ERROR_UNSUPPORTED,
                            "the title '%.100s' does not give a frame's name and count",
                            title.start);
    struct drawn_frame *caller = find_caller(callers, frame);
    if (!caller || !caller->is_placed) {
        rebuilder->unplaced++;
        return NULL;
    }
    caller->callees = add_saturating(caller->callees, frame->total);
    caller->unweighed = caller->callees;
    rebuilder->counts_are_rounded |= caller->callees > caller->total;
    frame->caller = caller;
    frame->stack = push_frame(rebuilder, caller->stack, name);
    frame->is_placed = true;
    return NULL;
}

static struct error *place_frames(struct rebuilder *rebuilder)
{
    struct drawn_frame *root = rebuilder->drawing->frames.items;
    struct drawn_frame *end = root + rebuilder->drawing->frames.count, *level = root;
    struct frame_row callers = {root, root};
    for (struct drawn_frame *frame = root + 1; frame < end; frame++) {
        if (frame->place.y != level->place.y) {
            callers = (struct frame_row){level, frame};
            level = frame;
        }
        TRY(place_frame(rebuilder, &callers, frame));
    }
    return NULL;
}

/* Titles round fractional counts, so callees may add up to more than their caller. They are then
 * scaled down to fit, which keeps the root's total. Callers come first in the list. */
static void weigh_frames(const struct rebuilder *rebuilder)
{
    struct drawn_frame *root = rebuilder->drawing->frames.items;
    bool has_decimals = rebuilder->counts_are_rounded && root->total <= UINT64_MAX / SCALED_UNIT;
    uint64_t unit = has_decimals ? SCALED_UNIT : 1;
    rebuilder->profile->weight_decimals = has_decimals ? SCALED_DECIMALS : 0;
    root->self = root->weight = root->total * unit;
    VECTOR_EACH (frame, &rebuilder->drawing->frames) {
        struct drawn_frame *caller = frame->caller;
        if (!caller)
            continue;
        uint64_t weight = frame->total * unit;
        if (caller->callees > caller->weight / unit) {
            /* Each takes its share of what is left, so the last leaves nothing over. */
            double share = (double)frame->total / (double)max_u64(caller->unweighed, 1);
            weight = share < 1 ? (uint64_t)(share * (double)caller->self) : caller->self;
        }
        caller->unweighed -= min_u64(caller->unweighed, frame->total);
        frame->self = frame->weight = min_u64(weight, caller->self);
        caller->self -= frame->weight;
    }
}

static void add_entries(const struct rebuilder *rebuilder, const char *input_name)
{
    struct profile *profile = rebuilder->profile;
    struct profile_thread thread = {
        .input = profile->inputs.count, .pid = NOT_RECORDED, .tid = NOT_RECORDED};
    VECTOR_PUSH(&profile->inputs,
                (struct profile_input){.name = profile_intern(profile, input_name)});
    struct profile_event event = {.unit = string_pool_add(&profile->strings, rebuilder->unit.start,
                                                          span_length(rebuilder->unit))};
    struct profile_entry entry = {.thread = profile_add_thread(profile, thread),
                                  .event = profile_add_event(profile, event)};
    VECTOR_EACH (frame, &rebuilder->drawing->frames) {
        if (!frame->self)
            continue;
        entry.stack = frame->stack ?: push_frame(rebuilder, EMPTY_STACK, span_of(NAME_UNKNOWN));
        entry.weight = frame->self;
        profile_add_entry(profile, &entry);
    }
}

struct error *drawing_read(struct drawing *drawing, const char *input_name,
                           const struct text_options *options, struct profile *profile)
{
    struct rebuilder rebuilder = {
        .drawing = drawing, .options = options, .profile = profile, .unit = span_of("")};
    TRY(put_in_order(&rebuilder));
    TRY(place_frames(&rebuilder));
    weigh_frames(&rebuilder);
    add_entries(&rebuilder, input_name);
    if (rebuilder.counts_are_rounded)
        report(options->reporter, REPORT_NOTE,
               "%s: its counts were rounded; callees that add up to more than their caller are "
               "scaled to fit",
               input_name);
    if (rebuilder.unplaced)
        report(options->reporter, REPORT_WARNING,
               "%s: the picture does not show who calls %s of its frames; their cost stays with "
               "the frames below",
               input_name, format_count(rebuilder.unplaced).text);
    const struct drawn_frame *root = drawing->frames.items;
    if (root->self)
        report(options->reporter, REPORT_NOTE,
               "%s: %s of the total lies under no drawn frame, and is shown as " NAME_UNKNOWN,
               input_name, format_percent(root->self, root->weight).text);
    return NULL;
}
