#include "base/json.h"
#include "base/text.h"
#include "render/annotate/lines.h"
#include "render/annotate/output.h"

struct annotation_json {
    struct json json;
    const struct annotation *annotation;
    const struct code_listing *listing;
    const struct profile *profile;
    const struct annotate_options *options;
    struct writer scratch;
};

static void print_cost(struct annotation_json *out, const struct instruction_cost *cost)
{
    json_number(&out->json, "self_samples", cost->self.samples);
    json_number(&out->json, "total_samples", cost->total.samples);
    json_number(&out->json, "inlined_samples", cost->inlined.samples);
    json_weight(&out->json, "self", cost->self.weight, out->profile->weight_decimals);
    json_weight(&out->json, "total", cost->total.weight, out->profile->weight_decimals);
}

static void print_position(struct annotation_json *out, string_id name, string_id file,
                           uint32_t line)
{
    json_string(&out->json, "function", code_listing_text(out->listing, name));
    json_string(&out->json, "file", file ? code_listing_text(out->listing, file) : NULL);
    if (file)
        json_number(&out->json, "line", line);
    else
        json_null(&out->json, "line");
}

/* The cost of instructions without a line goes to a line of nulls, so that the lines add up. */
static void print_lines(struct annotation_json *out, const struct annotated_function *function)
{
    AUTO_VECTOR annotated_lines lines = {0};
    if (!out->options->asm_only)
        annotated_lines_find(&lines, out->annotation, function, AT_ORIGIN_ONLY);
    json_begin_array(&out->json, "lines");
    VECTOR_EACH (line, &lines) {
        if (!line->file && !line->cost.total.samples)
            continue;
        size_t length;
        const char *text =
            annotated_line_text(out->annotation, line->object, line->file, line->line, &length);
        json_begin_object(&out->json, NULL);
        print_position(out, line->name, line->file, line->line);
        if (text)
            json_string_bytes(&out->json, "text", text, length);
        else
            json_null(&out->json, "text");
        print_cost(out, &line->cost);
        json_end_object(&out->json);
    }
    json_end_array(&out->json);
}

static void print_text(struct annotation_json *out, const struct listed_instruction *code)
{
    out->scratch.size = 0;
    write_text(&out->scratch, code_listing_text(out->listing, code->text));
    if (code->target_name) {
        write_format(&out->scratch, " <%s", code_listing_text(out->listing, code->target_name));
        if (code->target_offset)
            write_format(&out->scratch, "+0x%x", code->target_offset);
        write_char(&out->scratch, '>');
    }
    json_string(&out->json, "text", writer_text(&out->scratch));
}

/* The calls through which an instruction was inlined, innermost first. */
static void print_inlined_at(struct annotation_json *out, const struct listed_frame *frame)
{
    if (frame->caller == NO_ID)
        return;
    json_begin_array(&out->json, "inlined_at");
    while (frame->caller != NO_ID) {
        frame = &out->listing->frames.items[frame->caller];
        json_begin_object(&out->json, NULL);
        print_position(out, frame->name, frame->file, frame->line);
        json_end_object(&out->json);
    }
    json_end_array(&out->json);
}

static void print_instruction(struct annotation_json *out, const struct annotated_instruction *row)
{
    const struct listed_instruction *code = annotated_code(out->annotation, row);
    const struct listed_frame *origin = annotated_origin(out->annotation, row);
    json_begin_object(&out->json, NULL);
    json_address(&out->json, "address", code->address);
    json_number(&out->json, "size", code->size);
    print_text(out, code);
    print_position(out, origin->name, origin->file, origin->line);
    print_inlined_at(out, origin);
    print_cost(out, &row->cost);
    if (row->recursive.samples)
        json_number(&out->json, "recursive_samples", row->recursive.samples);
    if (code->closes_loop)
        json_address(&out->json, "loops_to",
                     out->listing->instructions.items[code->target].address);
    json_end_object(&out->json);
}

static void print_function(struct annotation_json *out, const struct annotated_function *function)
{
    const struct function_list *list = &out->annotation->list;
    json_begin_object(&out->json, NULL);
    json_string(&out->json, "name", function_list_name(list, function->function));
    json_string(&out->json, "object",
                profile_text(out->profile, list->functions.items[function->function].object));
    json_string(&out->json, "event",
                profile_text(out->profile, out->profile->events.items[function->event].name));
    print_cost(out, &function->cost);
    json_string(&out->json, "problem", annotated_function_problem(out->annotation, function));
    print_lines(out, function);
    json_begin_array(&out->json, "instructions");
    for (size_t i = 0; !out->options->source_only && i < function->instructions.count; i++)
        print_instruction(out, &function->instructions.items[i]);
    json_end_array(&out->json);
    json_end_object(&out->json);
}

void write_annotation_json(struct writer *writer, const struct annotation *annotation,
                           const struct annotate_options *options)
{
    struct annotation_json out = {.json = {.writer = writer},
                                  .annotation = annotation,
                                  .options = options,
                                  .listing = annotation->listing,
                                  .profile = annotation->view->profile};
    json_begin_object(&out.json, NULL);
    json_bool(&out.json, "precise", annotation_is_precise(annotation));
    json_begin_array(&out.json, "functions");
    VECTOR_EACH (function, &annotation->functions)
        print_function(&out, function);
    json_end_array(&out.json);
    json_end_object(&out.json);
    writer_free(&out.scratch);
}
