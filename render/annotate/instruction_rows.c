/* The view of a function in order of address, with each loop bracketed in the margin:
 *
 *       walk.c:12  sum += node->value;
 *     ,-> 1150  addq 8(%rdi), %rax
 *     | walk.c:11  for (; node; node = node->next)
 *     |   1154  movq (%rdi), %rdi
 *     |   1157  testq %rdi, %rdi
 *     '-- 115a  jne 0x1150 <+0x10>
 */
#include "base/sorted.h"
#include "render/annotate/lines.h"
#include "render/annotate/rows.h"

enum {
    MAX_LANES = 4, /* How deeply loops are nested in the margin. Longer ones give way. */
    /* Of the functions that a copy is inlined through, so many are named, and the outermost. C++
     * and Rust have chains of a dozen. */
    NAMED_HOSTS = 2,
};

struct loop_bracket {
    size_t head, tail; /* Rows. */
};

/* What one lane of the margin holds at a row. */
enum lane_mark {
    LANE_EMPTY,
    LANE_HEAD,
    LANE_BODY,
    LANE_TAIL
};

struct instruction_view {
    struct row_printer *printer;
    const struct annotated_instruction *rows;
    size_t count;
    bool with_source;
    bool *is_shown;
    uint8_t (*lanes)[MAX_LANES]; /* enum lane_mark by row, with the innermost loop first. */
    unsigned lane_count;
};

static const struct listed_instruction *code_at(const struct instruction_view *view, size_t row)
{
    return annotated_code(view->printer->annotation, &view->rows[row]);
}

/* Whether a row's instruction comes straight after that of the row before. */
static bool is_adjacent(const struct instruction_view *view, size_t row)
{
    return row && view->rows[row].object == view->rows[row - 1].object &&
           code_at(view, row)->address ==
               code_at(view, row - 1)->address + code_at(view, row - 1)->size;
}

/* The row of a loop's head, or SIZE_MAX if that is no part of this function's inlined copy. */
static size_t head_of(const struct instruction_view *view, size_t tail)
{
    uint32_t target = code_at(view, tail)->target;
    size_t head = tail;
    while (head && view->rows[head].instruction > target)
        head--;
    return view->rows[head].instruction == target ? head : SIZE_MAX;
}

static int compare_shortest_first(const void *a, const void *b)
{
    const struct loop_bracket *first = a, *second = b;
    return COMPARE(first->tail - first->head, second->tail - second->head)
               ?: COMPARE(first->head, second->head);
}

/* A loop takes the lane beyond those of all the loops that it overlaps. */
static void draw_loop(struct instruction_view *view, struct loop_bracket loop)
{
    unsigned lane = 0;
    bool has_warm_row = view->printer->is_full;
    for (size_t row = loop.head; row <= loop.tail; row++) {
        has_warm_row |= view->is_shown[row];
        for (unsigned used = lane; used < MAX_LANES; used++)
            if (view->lanes[row][used])
                lane = used + 1;
    }
    if (lane == MAX_LANES || !has_warm_row)
        return;
    for (size_t row = loop.head; row <= loop.tail; row++)
        view->lanes[row][lane] = row == loop.tail   ? LANE_TAIL
                                 : row == loop.head ? LANE_HEAD
                                                    : LANE_BODY;
    view->lane_count = max_u64(view->lane_count, lane + 1);
}

/* Jumps back to one head make one loop, which ends at the last of them. */
static void draw_loops(struct instruction_view *view)
{
    AUTO_VECTOR VECTOR(struct loop_bracket) loops = {0};
    AUTO_FREE bool *is_head = NEW_ARRAY(bool, view->count);
    for (size_t tail = view->count; tail--;) {
        size_t head = code_at(view, tail)->closes_loop ? head_of(view, tail) : SIZE_MAX;
        if (head != SIZE_MAX && !is_head[head]) {
            is_head[head] = true;
            VECTOR_PUSH(&loops, (struct loop_bracket){.head = head, .tail = tail});
        }
    }
    VECTOR_SORT(&loops, compare_shortest_first);
    VECTOR_EACH (loop, &loops)
        draw_loop(view, *loop);
}

static void write_margin(const struct instruction_view *view, size_t row)
{
    struct writer *writer = view->printer->writer;
    const char *ending = "   ";
    for (unsigned lane = view->lane_count; lane--;) {
        enum lane_mark mark = view->lanes[row][lane];
        write_char(writer, mark ? " ,|'"[mark] : ending[0]);
        if (mark == LANE_HEAD || (mark == LANE_TAIL && ending[0] == ' '))
            ending = mark == LANE_HEAD ? "-> " : "-- ";
    }
    write_text(writer, ending);
}

/* The margin of a line that comes just before a row. */
static void write_margin_above(const struct instruction_view *view, size_t row)
{
    for (unsigned lane = view->lane_count; lane--;)
        write_char(view->printer->writer, "  ||"[view->lanes[row][lane]]);
    write_spaces(view->printer->writer, view->lane_count != 0);
}

static void write_target(const struct instruction_view *view, size_t row)
{
    struct row_printer *printer = view->printer;
    const struct listed_instruction *code = code_at(view, row);
    uint32_t callee = view->rows[row].top_callee;
    if (code->target_name) {
        bool is_local = code->target != NO_ID && code->target_offset;
        write_text(printer->writer, " <");
        if (!is_local)
            row_write_listed(printer, code->target_name);
        if (code->target_offset)
            write_format(printer->writer, "+0x%x", code->target_offset);
        write_char(printer->writer, '>');
    } else if (callee != NO_ID && (code->role == INSTRUCTION_CALL || !code->size)) {
        write_text(printer->writer, "  (most often to ");
        write_safe_text(printer->writer, function_list_name(&printer->annotation->list, callee));
        write_char(printer->writer, ')');
    }
}

static void write_instruction(const struct instruction_view *view, size_t row)
{
    struct row_printer *printer = view->printer;
    const struct listed_instruction *code = code_at(view, row);
    row_begin(printer, &view->rows[row].cost);
    write_margin(view, row);
    write_hex(printer->writer, code->address, 0);
    if (code->text) {
        write_text(printer->writer, "  ");
        row_write_listed(printer, code->text);
    }
    write_target(view, row);
    if (view->rows[row].recursive.weight)
        write_format(printer->writer, "  (%s more beneath it, by recursion)",
                     row_percent(printer, view->rows[row].recursive.weight).text);
    row_end(printer);
}

/* "  [name, inlined at file.c:12]". The line is that of the call in the annotated function, or if
 * that function is itself the inlined one, in the function that holds the copy. */
static void write_inlined_origin(struct row_printer *printer,
                                 const struct annotated_instruction *row)
{
    const struct listed_frame *frames = printer->annotation->listing->frames.items;
    const struct listed_frame *origin = annotated_origin(printer->annotation, row);
    const struct listed_frame *call = &frames[row->own_frame];
    if (origin == call)
        return;
    write_text(printer->writer, "  [");
    row_write_listed(printer, origin->name);
    write_text(printer->writer, ", inlined");
    if (call->file) {
        write_text(printer->writer, " at ");
        row_write_position(printer, call->file, call->line);
    }
    write_char(printer->writer, ']');
}

/* The heading of the instructions from `first` on that came from one source line. */
static void write_source_line(const struct instruction_view *view, size_t first)
{
    struct row_printer *printer = view->printer;
    const struct annotated_instruction *row = &view->rows[first];
    const struct listed_frame *origin = annotated_origin(printer->annotation, row);
    if (!origin->file && code_at(view, first)->frame == row->own_frame)
        return;
    struct instruction_cost cost = {0};
    for (size_t i = first; i < view->count && view->is_shown[i] &&
                           code_at(view, i)->frame == code_at(view, first)->frame;
         i++)
        instruction_cost_add(&cost, &view->rows[i].cost);
    row_begin(printer, &cost);
    write_margin_above(view, first);
    if (origin->file)
        row_write_position(printer, origin->file, origin->line);
    size_t length;
    const char *text =
        annotated_line_text(printer->annotation, row->object, origin->file, origin->line, &length);
    while (length && (*text == ' ' || *text == '\t'))
        text++, length--;
    if (length) {
        write_text(printer->writer, "  ");
        row_write_source(printer, text, length);
    }
    write_inlined_origin(printer, row);
    row_end(printer);
}

/* The frame that the annotated function is inlined into at a row, or NO_ID. */
static uint32_t host_at(const struct instruction_view *view, size_t row)
{
    return view->printer->annotation->listing->frames.items[view->rows[row].own_frame].caller;
}

/* Introduces an inlined copy of the function, or a part of it that lies apart. Returns whether the
 * row starts one. */
static bool write_part_heading(const struct instruction_view *view, size_t row, size_t previous)
{
    struct row_printer *printer = view->printer;
    const struct code_listing *listing = printer->annotation->listing;
    uint32_t host = host_at(view, row);
    bool is_first = previous == SIZE_MAX;
    bool is_new_range = !is_first && !is_adjacent(view, row) &&
                        code_listing_range(listing, view->rows[row].instruction) !=
                            code_listing_range(listing, view->rows[previous].instruction);
    if (!is_new_range && host == (is_first ? NO_ID : host_at(view, previous)))
        return false;
    if (!is_first)
        write_char(printer->writer, '\n');
    row_begin(printer, NULL);
    write_text(printer->writer, host != NO_ID  ? "Inlined into "
                                : is_new_range ? "In another part or copy"
                                               : "Not inlined");
    for (unsigned depth = 0; host != NO_ID; host = listing->frames.items[host].caller, depth++) {
        const struct listed_frame *frame = &listing->frames.items[host];
        if (depth >= NAMED_HOSTS && frame->caller != NO_ID) {
            write_text(printer->writer, depth == NAMED_HOSTS ? "..., in " : "");
            continue;
        }
        row_write_listed(printer, frame->name);
        if (frame->file) {
            write_text(printer->writer, " at ");
            row_write_position(printer, frame->file, frame->line);
        }
        write_text(printer->writer, frame->caller != NO_ID ? ", in " : "");
    }
    write_char(printer->writer, ':');
    row_end(printer);
    return true;
}

static void write_rows(const struct instruction_view *view)
{
    size_t previous = SIZE_MAX; /* The last row that was shown. */
    for (size_t row = 0; row < view->count;) {
        if (!view->is_shown[row]) {
            struct instruction_cost cost = {0};
            size_t first = row;
            for (; row < view->count && !view->is_shown[row]; row++)
                instruction_cost_add(&cost, &view->rows[row].cost);
            row_write_fold(view->printer, &cost, row - first,
                           code_at(view, first)->size ? "instructions" : "addresses");
            continue;
        }
        bool starts_part = write_part_heading(view, row, previous);
        if (view->with_source && (starts_part || previous + 1 != row || !row ||
                                  code_at(view, row)->frame != code_at(view, previous)->frame))
            write_source_line(view, row);
        write_instruction(view, row);
        previous = row++;
    }
}

void write_instruction_rows(struct row_printer *printer, bool with_source)
{
    size_t count = printer->function->instructions.count;
    AUTO_FREE bool *is_shown = NEW_ARRAY(bool, count);
    AUTO_FREE uint8_t(*lanes)[MAX_LANES] = mem_alloc(count, MAX_LANES);
    struct instruction_view view = {.printer = printer,
                                    .rows = printer->function->instructions.items,
                                    .count = count,
                                    .with_source = with_source,
                                    .is_shown = is_shown,
                                    .lanes = lanes};
    for (size_t row = 0; row < count; row++) {
        struct instruction_cost cost = view.rows[row].cost;
        add_cost(&cost.total, view.rows[row].recursive);
        is_shown[row] = row_is_warm(printer, &cost);
    }
    draw_loops(&view);
    rows_choose_shown(printer, is_shown, count);
    write_rows(&view);
}
