/* An annotated function's cost by source line. */
#pragma once

#include "render/annotate/annotation.h"

struct annotated_line {
    string_id name,
        file; /* In the listing's pool. The name is of the function that has the line. */
    uint32_t line, object;
    bool is_inlined; /* It belongs to a function that was inlined into the annotated one. */
    struct instruction_cost cost;
};

typedef VECTOR(struct annotated_line) annotated_lines;

enum line_totals {
    /* An instruction counts at the line that it came from, so the lines add up to the function. */
    AT_ORIGIN_ONLY,
    /* Its total also counts at each inlined call that leads there, as a real call's would. */
    ALSO_AT_INLINED_CALLS,
};

/* The lines that have instructions: the function's own first, then by function, file and number.
 * Instructions without a line are summed in one whose file is "". */
void annotated_lines_find(annotated_lines *lines, const struct annotation *annotation,
                          const struct annotated_function *function, enum line_totals totals);

/* The text of a line, which is not terminated; or NULL. */
const char *annotated_line_text(const struct annotation *annotation, uint32_t object,
                                string_id file, uint32_t line, size_t *length);
