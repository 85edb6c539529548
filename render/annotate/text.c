#include "render/annotate/output.h"
#include "render/annotate/rows.h"

static void write_share(struct row_printer *printer, const char *what, struct cost cost)
{
    write_format(printer->writer, "%s %s (%s sample%s)", what,
                 row_percent(printer, cost.weight).text, format_count(cost.samples).text,
                 plural(cost.samples));
}

static void write_heading(struct row_printer *printer)
{
    struct writer *writer = printer->writer;
    const struct annotated_function *function = printer->function;
    const struct function_list *list = &printer->annotation->list;
    const struct profile *profile = printer->annotation->view->profile;
    write_text(writer, printer->has_colour ? "\033[1m" : "");
    write_safe_text(writer, function_list_name(list, function->function));
    write_text(writer, printer->has_colour ? "\033[0m  " : "  ");
    write_safe_text(writer,
                    profile_text(profile, list->functions.items[function->function].object));
    write_char(writer, '\n');
    write_safe_text(writer, profile_text(profile, profile->events.items[function->event].name));
    write_share(printer, ": total", function->cost.total);
    write_share(printer, ", self", function->cost.self);
    if (function->cost.inlined.samples)
        write_share(printer, ", in inlined code", function->cost.inlined);
    write_char(writer, '\n');
    if (function->unplaced.samples)
        write_format(
            writer, "For %s sample%s the call is not known, and the first instruction stands in.\n",
            format_count(function->unplaced.samples).text, plural(function->unplaced.samples));
    const char *problem = annotated_function_problem(printer->annotation, function);
    if (problem)
        write_format(writer, "Only the sampled addresses are shown: %s.\n", problem);
    write_text(writer, "\n  Total    Self\n");
}

void write_annotation_text(struct writer *writer, const struct annotation *annotation,
                           const struct annotate_options *options, bool has_colour)
{
    VECTOR_EACH (function, &annotation->functions) {
        struct row_printer printer = {.writer = writer,
                                      .annotation = annotation,
                                      .function = function,
                                      .has_colour = has_colour,
                                      .is_full = options->full};
        if (function != annotation->functions.items)
            write_char(writer, '\n');
        write_heading(&printer);
        if (options->source_only)
            write_source_rows(&printer);
        else
            write_instruction_rows(&printer, !options->asm_only);
    }
    if (!annotation_is_precise(annotation))
        write_text(writer, "\nThe event is not precise: a cost may sit one instruction late, or a "
                           "few, after the one that caused it.\n");
}
