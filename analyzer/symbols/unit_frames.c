#include "analyzer/symbols/unit_frames.h"

#include "formats/dwarf/lines.h"
#include "formats/dwarf/scopes.h"
#include "formats/dwarf/split.h"
#include "formats/dwarf/units.h"

struct unit_facts {
    struct dwarf_scopes scopes;
    struct dwarf_lines lines;
    struct dwarf_namer *namer;
    struct arena *arena;
    bool no_inline;
};

static void set_source_line(struct unit_facts *facts, struct object_frame *frame,
                            struct line_row row)
{
    frame->file = row.line ? dwarf_lines_path(&facts->lines, row.file, facts->arena) : NULL;
    frame->line = frame->file ? row.line : 0;
}

static struct line_row call_site(const struct unit_facts *facts, Dwarf_Die *call)
{
    if (!facts->lines.rows)
        return (struct line_row){0};
    return (struct line_row){.file = die_number(call, DW_AT_call_file),
                             .line = die_number(call, DW_AT_call_line)};
}

static void name_function(struct unit_facts *facts, struct dwarf_scope *function,
                          struct object_frame *frame, struct resolved_address *result)
{
    const char *name = dwarf_function_name(facts->namer, &function->die);
    if (name && *name) {
        frame->name = name;
        result->function_start = function->start;
    }
}

/* Goes from the innermost scope outwards. Returns false if a name could not be read. */
static bool build_frames(struct unit_facts *facts, size_t index, struct resolved_address *result)
{
    uint32_t id = facts->scopes.innermost ? facts->scopes.innermost[index] : NO_ID;
    struct dwarf_scope *scope = id == NO_ID ? NULL : &facts->scopes.all.items[id];
    struct line_row row = facts->lines.rows ? facts->lines.rows[index] : (struct line_row){0};
    size_t room = scope && !facts->no_inline ? scope->depth + 1 : 1;
    struct object_frame *frames = arena_alloc(facts->arena, room * sizeof *frames);
    struct object_frame *end = frames + room, *frame = end;
    bool named = true;
    for (; scope && scope->parent != NO_ID; scope = &facts->scopes.all.items[scope->parent]) {
        const char *name = facts->no_inline ? "" : dwarf_function_name(facts->namer, &scope->die);
        named &= name != NULL;
        if (name && *name) {
            *--frame = (struct object_frame){.name = name, .inlined = true};
            set_source_line(facts, frame, row);
        }
        row = call_site(facts, &scope->die);
    }
    *--frame = result->frames[0];
    set_source_line(facts, frame, row);
    if (scope && !frame->name)
        name_function(facts, scope, frame, result);
    result->frames = frame;
    result->frame_count = named ? end - frame : 1;
    return named;
}

static struct error *find_scopes(struct unit_job *job, struct dwarf_unit *unit,
                                 struct split_unit *split, struct dwarf_scopes *scopes)
{
    if (!job->split_file)
        return dwarf_scopes_find(unit, &job->targets, scopes);
    struct error *error = split_unit_open(unit, job->split_file, split);
    if (!error)
        error = dwarf_scopes_find(&split->unit, &job->targets, scopes);
    return error_prefix(error, "%s", job->split_name);
}

static struct error *read_unit(struct unit_job *job, struct unit_reader *reader)
{
    struct dwarf_unit unit;
    TRY(dwarf_unit_open(reader->handle, job->root, &unit));
    CLEANUP(split_unit_close) struct split_unit split = {0};
    CLEANUP(dwarf_scopes_free) struct dwarf_scopes scopes = {0};
    TRY(find_scopes(job, &unit, &split, &scopes));
    CLEANUP(dwarf_namer_free)
    struct dwarf_namer split_namer = {.handle = split.handle, .arena = &reader->arena};
    struct unit_facts facts = {.scopes = scopes,
                               .namer = split.handle ? &split_namer : &reader->namer,
                               .arena = &reader->arena,
                               .no_inline = reader->options->no_inline};
    struct error *lines_damage =
        reader->options->lines ? dwarf_lines_find(&unit, &job->targets, &facts.lines) : NULL;
    for (size_t i = 0; i < job->targets.count; i++) {
        if (build_frames(&facts, i, job->results[i]))
            continue;
        job->results[i]->problem = UNIT_PROBLEM;
        job->lacks_names = true;
    }
    dwarf_lines_free(&facts.lines);
    return lines_damage;
}

void unit_job_run(struct unit_job *job, struct unit_reader *reader)
{
    job->damage = read_unit(job, reader);
    for (size_t i = 0; job->damage && i < job->targets.count; i++)
        job->results[i]->problem = UNIT_PROBLEM;
}
