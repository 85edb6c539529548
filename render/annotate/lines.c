#include "render/annotate/lines.h"

static int compare_lines(const void *a, const void *b)
{
    const struct annotated_line *first = a, *second = b;
    return COMPARE(first->is_inlined, second->is_inlined) ?: COMPARE(first->name, second->name) ?: COMPARE(first->file, second->file) ?: COMPARE(first->line, second->line) ?: COMPARE(first->object, second->object);
}

/* Adds an instruction's cost at its frames, from the innermost out to the function's own. */
static void add_instruction(annotated_lines *lines, const struct annotation *annotation,
                            const struct annotated_instruction *row, enum line_totals totals)
{
    const struct listed_frame *frames = annotation->listing->frames.items;
    size_t first = lines->count;
    struct instruction_cost cost = row->cost;
    for (uint32_t id = annotated_code(annotation, row)->frame;; id = frames[id].caller) {
        struct annotated_line line = {.name = frames[id].name,
                                      .file = frames[id].file,
                                      .line = frames[id].line,
                                      .object = row->object,
                                      .is_inlined = id != row->own_frame,
                                      .cost = cost};
        bool is_new = true;
        for (size_t i = first; i < lines->count; i++)
            is_new &= compare_lines(&lines->items[i], &line) != 0;
        if (is_new)
            VECTOR_PUSH(lines, line);
        if (totals == AT_ORIGIN_ONLY || !line.is_inlined)
            return;
        cost = (struct instruction_cost){.total = cost.total};
    }
}

void annotated_lines_find(annotated_lines *lines, const struct annotation *annotation,
                          const struct annotated_function *function, enum line_totals totals)
{
    lines->count = 0;
    VECTOR_EACH (row, &function->instructions)
        add_instruction(lines, annotation, row, totals);
    VECTOR_SORT(lines, compare_lines);
    size_t kept = 0;
    VECTOR_EACH (line, lines)
        if (kept && compare_lines(&lines->items[kept - 1], line) == 0)
            instruction_cost_add(&lines->items[kept - 1].cost, &line->cost);
        else
            lines->items[kept++] = *line;
    lines->count = kept;
}

const char *annotated_line_text(const struct annotation *annotation, uint32_t object,
                                string_id file, uint32_t line, size_t *length)
{
    const struct source_file *source = code_listing_source(annotation->listing, object, file);
    *length = 0;
    return source ? source_file_line(source, line, length) : NULL;
}
