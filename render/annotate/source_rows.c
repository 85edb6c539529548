/* The view of a function as source: its own lines in order, then those of each function that was
 * inlined into it, the most costly first. */
#include "render/annotate/lines.h"
#include "render/annotate/rows.h"

enum {
    /* The lines without code that are shown between two that have some. A longer way leads to a
     * macro's definition or to other functions. */
    MAX_LINES_BETWEEN = 200,
    NUMBER_WIDTH = 5,
};

/* The lines of one function in one file. */
struct source_section {
    const struct annotated_line *lines;
    size_t count;
    struct instruction_cost cost;
};

static void write_line(struct row_printer *printer, const struct annotated_line *line)
{
    size_t length;
    const char *text =
        annotated_line_text(printer->annotation, line->object, line->file, line->line, &length);
    row_begin(printer, &line->cost);
    if (!line->file)
        write_text(printer->writer, "(instructions without a line)");
    else if (!text)
        row_write_position(printer, line->file, line->line);
    else
        write_format(printer->writer, length ? "%*u  " : "%*u", NUMBER_WIDTH, line->line);
    row_write_source(printer, text, length);
    row_end(printer);
}

/* The section's lines, and where the source is at hand, those between them. */
static void fill_in(const struct row_printer *printer, const struct source_section *section,
                    annotated_lines *filled)
{
    for (const struct annotated_line *line = section->lines; line < section->lines + section->count;
         line++) {
        size_t length;
        uint32_t from =
            filled->count && VECTOR_LAST(filled).line ? VECTOR_LAST(filled).line + 1 : line->line;
        if (line->line - from <= MAX_LINES_BETWEEN &&
            annotated_line_text(printer->annotation, line->object, line->file, line->line, &length))
            for (; from < line->line; from++)
                VECTOR_PUSH(filled, (struct annotated_line){
                                        .file = line->file, .line = from, .object = line->object});
        VECTOR_PUSH(filled, *line);
    }
}

static void write_section(struct row_printer *printer, const struct source_section *section)
{
    const struct annotated_line *first = section->lines;
    if (first->file || first->is_inlined) {
        row_begin(printer, NULL);
        if (first->is_inlined) {
            row_write_listed(printer, first->name);
            write_text(printer->writer, first->file ? ", inlined from " : ", inlined");
        }
        row_write_listed(printer, first->file);
        write_char(printer->writer, ':');
        row_end(printer);
    }
    AUTO_VECTOR annotated_lines lines = {0};
    fill_in(printer, section, &lines);
    AUTO_FREE bool *is_shown = NEW_ARRAY(bool, lines.count);
    for (size_t i = 0; i < lines.count; i++)
        is_shown[i] = row_is_warm(printer, &lines.items[i].cost);
    rows_choose_shown(printer, is_shown, lines.count);
    for (size_t i = 0; i < lines.count;) {
        struct instruction_cost cost = {0};
        size_t start = i;
        for (; i < lines.count && !is_shown[i]; i++)
            instruction_cost_add(&cost, &lines.items[i].cost);
        if (i > start)
            row_write_fold(printer, &cost, i - start, "lines");
        else
            write_line(printer, &lines.items[i++]);
    }
}

static int compare_sections(const void *a, const void *b)
{
    const struct source_section *first = a, *second = b;
    return COMPARE(first->lines->is_inlined, second->lines->is_inlined) ?: COMPARE(second->cost.total.weight, first->cost.total.weight) ?: COMPARE(first->lines, second->lines);
}

void write_source_rows(struct row_printer *printer)
{
    AUTO_VECTOR annotated_lines lines = {0};
    annotated_lines_find(&lines, printer->annotation, printer->function, ALSO_AT_INLINED_CALLS);
    AUTO_VECTOR VECTOR(struct source_section) sections = {0};
    VECTOR_EACH (line, &lines) {
        if (line == lines.items || line->name != line[-1].name || line->file != line[-1].file ||
            line->is_inlined != line[-1].is_inlined)
            VECTOR_PUSH(&sections, (struct source_section){.lines = line});
        struct source_section *section = &VECTOR_LAST(&sections);
        section->count++;
        instruction_cost_add(&section->cost, &line->cost);
    }
    VECTOR_SORT(&sections, compare_sections);
    VECTOR_EACH (section, &sections) {
        if (section != sections.items && !printer->is_full && !row_is_warm(printer, &section->cost))
            continue;
        if (section != sections.items)
            write_char(printer->writer, '\n');
        write_section(printer, section);
    }
}
