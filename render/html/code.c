#include "render/html/code.h"

#include <inttypes.h>
#include <math.h>

#include "base/sorted.h"
#include "base/text.h"
#include "formats/svg/columns.h"
#include "render/functions.h"
#include "render/order.h"
#include "render/tally.h"

enum {
    /* A line that gave code brings its neighbours, for the signature and the closing brace. */
    CONTEXT_LINES = 2,
    /* Lines that gave no code, such as a comment, are kept between two that are this close. */
    MAX_BRIDGED_LINES = 12,
    MAX_LINE_SIZE = 400, /* In bytes. A longer line is generated, and is cut. */
};

/* A caller's code only shows which of its calls cost, so its total counts for less than self
 * cost. */
#define WORTH_OF_TOTAL 0.1

struct ranked_function {
    double worth;
    uint32_t id;
};

static int compare_worth(const void *a, const void *b)
{
    const struct ranked_function *left = a, *right = b;
    return COMPARE(right->worth, left->worth) ?: COMPARE(left->id, right->id);
}

/* Each function, by its largest share of any event. The caller frees the array. */
static struct ranked_function *rank_functions(const struct view *view,
                                              const struct function_list *list)
{
    const struct profile *profile = view->profile;
    size_t count = list->functions.count;
    struct ranked_function *ranked = NEW_ARRAY(struct ranked_function, count);
    AUTO_FREE uint32_t *keys = function_list_by_stack(list, profile);
    AUTO_FREE bool *outermost = find_outermost(&profile->stacks, keys, count);
    for (uint32_t event = 0; event < profile->events.count; event++) {
        AUTO_FREE struct tally *tallies = tally_by_key(profile, event, keys, count, outermost);
        double whole = (double)max_u64(view->event_totals[event].kept.weight, 1);
        for (uint32_t id = 0; id < count; id++) {
            double worth = fmax((double)tallies[id].self.weight,
                                (double)tallies[id].total.weight * WORTH_OF_TOTAL);
            ranked[id] =
                (struct ranked_function){.worth = fmax(ranked[id].worth, worth / whole), .id = id};
        }
    }
    qsort(ranked, count, sizeof *ranked, compare_worth);
    return ranked;
}

void page_code_choose(struct page_code *code, const struct view *view)
{
    CLEANUP(function_list_free) struct function_list list;
    function_list_build(&list, view, GROUP_BY_FUNCTION);
    AUTO_FREE struct ranked_function *ranked = rank_functions(view, &list);
    AUTO_FREE uint32_t *ranks = NEW_ARRAY(uint32_t, list.functions.count);
    for (size_t i = 0, taken = 0; i < list.functions.count && taken < MAX_PAGE_FUNCTIONS; i++)
        if (list.functions.items[ranked[i].id].object)
            ranks[ranked[i].id] = ++taken;
    size_t count = view->profile->locations.count;
    code->ranks = NEW_ARRAY(uint32_t, count);
    code->is_wanted = NEW_ARRAY(bool, count);
    for (size_t id = 0; id < count; id++) {
        code->ranks[id] = list.of_location[id] == NO_ID ? 0 : ranks[list.of_location[id]];
        code->is_wanted[id] = code->ranks[id];
    }
}

struct packed_file {
    const struct source_file *source; /* Or NULL. */
    VECTOR(uint64_t) lines;           /* Those that gave code, in any order and repeated. */
};

struct packer {
    struct page_code *code;
    const struct code_listing *listing;
    struct column_writer columns;
    struct string_pool strings;
    struct writer text;
    struct map file_rows;  /* By object and path, a row plus one. */
    struct map frame_rows; /* By object and the listing's frame, a row plus one. */
    VECTOR(struct packed_file) files;
};

static void packer_free(struct packer *packer)
{
    column_writer_free(&packer->columns);
    string_pool_free(&packer->strings);
    writer_free(&packer->text);
    map_free(&packer->file_rows);
    map_free(&packer->frame_rows);
    VECTOR_EACH (file, &packer->files)
        VECTOR_FREE(&file->lines);
    VECTOR_FREE(&packer->files);
}

/* Adds and empties packer->text. */
static void add_written(struct packer *packer, enum column column)
{
    column_add(&packer->columns, column,
               string_pool_add_text(&packer->strings, writer_text(&packer->text)));
    packer->text.size = 0;
}

static void add_safe(struct packer *packer, enum column column, const char *text)
{
    write_safe_text(&packer->text, text);
    add_written(packer, column);
}

/* Returns the file's row plus one, or 0 if the frame names none. */
static uint32_t pack_file(struct packer *packer, uint32_t object, const struct listed_frame *frame)
{
    if (!frame->file)
        return 0;
    union map_value *row = map_insert(&packer->file_rows, (uint64_t)object << 32 | frame->file);
    if (!row->number) {
        const struct source_file *source =
            code_listing_source(packer->listing, object, frame->file);
        add_safe(packer, COLUMN_FILE_PATH, code_listing_text(packer->listing, frame->file));
        add_safe(packer, COLUMN_FILE_PROBLEM, source && source->problem ? source->problem : "");
        VECTOR_PUSH(&packer->files, (struct packed_file){.source = source});
        row->number = packer->files.count;
    }
    if (frame->line)
        VECTOR_PUSH(&packer->files.items[row->number - 1].lines, frame->line);
    return row->number;
}

/* Returns the frame's row plus one, or 0 for NO_ID. Its callers follow it. */
static uint32_t pack_frame(struct packer *packer, uint32_t object, uint32_t id)
{
    const struct listed_frame *frames = packer->listing->frames.items;
    uint64_t key = (uint64_t)object << 32;
    for (uint32_t at = id; at != NO_ID && !map_find(&packer->frame_rows, key | at);) {
        const char *name = code_listing_text(packer->listing, frames[at].name);
        write_text(&packer->text, name);
        add_written(packer, COLUMN_FRAME_NAME);
        add_safe(packer, COLUMN_FRAME_SHOWN_NAME, name);
        column_add(&packer->columns, COLUMN_FRAME_FILE, pack_file(packer, object, &frames[at]));
        column_add(&packer->columns, COLUMN_FRAME_LINE, frames[at].line);
        uint64_t row = packer->columns.rows[COLUMN_FRAME_NAME];
        map_insert(&packer->frame_rows, key | at)->number = row;
        at = frames[at].caller;
        const union map_value *caller = map_find(&packer->frame_rows, key | at);
        column_add(&packer->columns, COLUMN_FRAME_CALLER,
                   at == NO_ID ? 0 : (caller ? caller->number : row + 1));
    }
    return id == NO_ID ? 0 : map_find(&packer->frame_rows, key | id)->number;
}

static void pack_range(struct packer *packer, const struct listed_range *range)
{
    const struct listed_instruction *first = &packer->listing->instructions.items[range->first];
    /* As text, since a kernel's addresses are more than the script's numbers can hold. */
    write_format(&packer->text, "0x%" PRIx64, first->address);
    add_written(packer, COLUMN_RANGE_ADDRESS);
    column_add(&packer->columns, COLUMN_RANGE_INSTRUCTIONS, range->count);
    for (const struct listed_instruction *code = first; code < first + range->count; code++) {
        column_add(&packer->columns, COLUMN_INSTRUCTION_STEP,
                   code > first ? code->address - code[-1].address : 0);
        add_safe(packer, COLUMN_INSTRUCTION_TEXT, code_listing_text(packer->listing, code->text));
        column_add(&packer->columns, COLUMN_INSTRUCTION_FRAME,
                   pack_frame(packer, range->object, code->frame));
        bool is_local = code->target != NO_ID && code->role != INSTRUCTION_CALL;
        if (code->target_name && !is_local) {
            write_safe_text(&packer->text, code_listing_text(packer->listing, code->target_name));
            if (code->target_offset)
                write_format(&packer->text, "+0x%" PRIx32, code->target_offset);
        }
        add_written(packer, COLUMN_INSTRUCTION_TARGET);
        uint32_t index = range->first + (code - first);
        column_add(&packer->columns, COLUMN_INSTRUCTION_LOOP,
                   code->closes_loop ? index - code->target + 1 : 0);
    }
}

/* Packs the ranges, the most important function's first, passing over those that no longer fit. */
static void pack_ranges(struct packer *packer, size_t location_count, const uint32_t *location_rows)
{
    struct page_code *code = packer->code;
    const struct code_listing *listing = packer->listing;
    AUTO_FREE uint32_t *first_rows = NEW_ARRAY(uint32_t, listing->ranges.count); /* Plus one. */
    AUTO_VECTOR VECTOR(uint32_t) of_location = {0}; /* By stored row, an instruction plus one. */
    AUTO_FREE uint32_t *order = order_by_key(code->ranks, location_count, MAX_PAGE_FUNCTIONS + 1);
    for (size_t i = 0; i < location_count; i++) {
        uint32_t instruction = listing->of_location[order[i]];
        if (!code->ranks[order[i]] || instruction == NO_ID)
            continue;
        const struct listed_range *range = code_listing_range(listing, instruction);
        uint32_t *first_row = &first_rows[range - listing->ranges.items];
        if (!*first_row && !range->problem &&
            code->instructions + range->count <= MAX_PAGE_INSTRUCTIONS) {
            *first_row = code->instructions + 1;
            code->instructions += range->count;
            pack_range(packer, range);
        }
        uint32_t row = location_rows[order[i]];
        if (*first_row && row) {
            VECTOR_EXTEND_TO(&of_location, row - 1);
            of_location.items[row - 1] = *first_row + instruction - range->first;
        }
    }
    VECTOR_EACH (instruction, &of_location)
        column_add(&packer->columns, COLUMN_INSTRUCTION_OF_LOCATION, *instruction);
}

/* Returns the line's size. Tabs stay, for the browser to expand. */
static size_t pack_line(struct packer *packer, size_t file_row, uint32_t number)
{
    size_t length;
    const char *text = source_file_line(packer->files.items[file_row].source, number, &length);
    if (!text)
        return 0;
    const char *end = text + min_u64(length, MAX_LINE_SIZE);
    for (const char *tab; (tab = memchr(text, '\t', end - text)); text = tab + 1) {
        write_safe_bytes(&packer->text, text, tab - text);
        write_char(&packer->text, '\t');
    }
    write_safe_bytes(&packer->text, text, end - text);
    write_text(&packer->text, length > MAX_LINE_SIZE ? "..." : "");
    size_t size = packer->text.size + 1;
    column_add(&packer->columns, COLUMN_LINE_FILE, file_row + 1);
    column_add(&packer->columns, COLUMN_LINE_NUMBER, number);
    add_written(packer, COLUMN_LINE_TEXT);
    packer->code->lines++;
    return size;
}

/* Files are in the order of their first use, so the limit cuts those of the lesser functions. */
static void pack_lines(struct packer *packer)
{
    size_t size = 0;
    for (size_t row = 0; row < packer->files.count; row++) {
        struct packed_file *file = &packer->files.items[row];
        if (!file->source || !file->source->place)
            continue;
        size_t lines_before = packer->code->lines;
        VECTOR_SORT(&file->lines, compare_leading_addresses);
        uint64_t next = 1, last = 0;
        VECTOR_EACH (line, &file->lines) {
            if ((!last || *line - last > MAX_BRIDGED_LINES) && *line > next + CONTEXT_LINES)
                next = *line - CONTEXT_LINES;
            for (; next <= *line + CONTEXT_LINES && size < MAX_PAGE_SOURCE_SIZE; next++)
                size += pack_line(packer, row, next);
            last = *line;
        }
        packer->code->files += packer->code->lines > lines_before;
    }
}

void page_code_pack(struct page_code *code, const struct profile *profile,
                    const struct code_listing *listing, const uint32_t *location_rows)
{
    CLEANUP(packer_free) struct packer packer = {.code = code, .listing = listing};
    pack_ranges(&packer, profile->locations.count, location_rows);
    if (!code->instructions)
        return;
    pack_lines(&packer);
    column_add_strings(&packer.columns, &packer.strings);
    column_writer_finish(&packer.columns, &code->packed);
}

void page_code_free(struct page_code *code)
{
    free(code->ranks);
    free(code->is_wanted);
    writer_free(&code->packed);
}
