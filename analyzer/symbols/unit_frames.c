#include "analyzer/symbols/unit_frames.h"

#include "formats/dwarf/lines.h"
#include "formats/dwarf/scopes.h"
#include "formats/dwarf/split.h"
#include "formats/dwarf/units.h"

struct inlined_call {
    const char *name; /* As unit_inlined_name gives it. */
    struct line_row site;
    bool is_split_off, is_read;
};

struct unit_facts {
    struct dwarf_scopes scopes;
    struct dwarf_lines lines;
    struct inlined_call *calls; /* For each scope. */
    struct unit_names *names;
    struct arena *arena;
    bool no_inline;

    /* The function and the symbol of the last address, and what unit_folded_name said of them. */
    const struct dwarf_scope *function;
    uint64_t symbol_start;
    const char *folded_name;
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

/* Gives the outermost frame DWARF's name where the symbol's is missing or another function's. */
static void name_function(struct unit_facts *facts, struct dwarf_scope *function, uint64_t address,
                          struct object_frame *frame, struct resolved_address *result)
{
    if (frame->name) {
        if (function != facts->function || result->function_start != facts->symbol_start)
            facts->folded_name = unit_folded_name(facts->names, &function->die, address);
        facts->function = function;
        facts->symbol_start = result->function_start;
        frame->name = facts->folded_name ? facts->folded_name : frame->name;
        return;
    }
    const char *name = dwarf_function_name(facts->names->namer, &function->die);
    if (name && *name) {
        frame->name = name;
        result->function_start = function->start;
    }
}

/* GCC's partial inlining splits a function in two, and may then inline the rest into the head
 * again. DWARF shows that as a call from the function to itself, made at its own name in the
 * source, where no real call can be. */
static bool is_split_off(const struct unit_facts *facts, struct dwarf_scope *call)
{
    const struct dwarf_handle *handle = facts->names->unit->handle;
    Dwarf_Die callee = call->die, caller = facts->scopes.all.items[call->parent].die;
    if (die_follow(handle, &callee, DW_AT_abstract_origin) ||
        die_follow(handle, &caller, DW_AT_abstract_origin) || callee.addr != caller.addr)
        return false;
    /* A definition repeats only those parts of its declaration's position that differ. */
    Dwarf_Die declaration = callee;
    die_follow(handle, &declaration, DW_AT_specification);
    uint64_t line = die_number(&callee, DW_AT_decl_line);
    uint64_t column = die_number(&callee, DW_AT_decl_column);
    return die_number(&call->die, DW_AT_call_line) ==
               (line ? line : die_number(&declaration, DW_AT_decl_line)) &&
           die_number(&call->die, DW_AT_call_column) ==
               (column ? column : die_number(&declaration, DW_AT_decl_column));
}

static const struct inlined_call *read_call(struct unit_facts *facts, struct dwarf_scope *scope)
{
    struct inlined_call *call = &facts->calls[scope - facts->scopes.all.items];
    if (!call->is_read)
        *call = (struct inlined_call){
            .name = facts->no_inline ? "" : unit_inlined_name(facts->names, &scope->die),
            .site = call_site(facts, &scope->die),
            .is_split_off = is_split_off(facts, scope),
            .is_read = true,
        };
    return call;
}

/* Goes from the innermost scope outwards. Returns false if a name could not be read. */
static bool build_frames(struct unit_facts *facts, size_t index, uint64_t address,
                         struct resolved_address *result)
{
    uint32_t id = facts->scopes.innermost ? facts->scopes.innermost[index] : NO_ID;
    struct dwarf_scope *scope = id == NO_ID ? NULL : &facts->scopes.all.items[id];
    struct line_row row = facts->lines.rows ? facts->lines.rows[index] : (struct line_row){0};
    size_t room = scope && !facts->no_inline ? scope->depth + 1 : 1;
    struct object_frame *frames = arena_alloc(facts->arena, room * sizeof *frames);
    struct object_frame *end = frames + room, *frame = end;
    bool named = true;
    for (; scope && scope->parent != NO_ID; scope = &facts->scopes.all.items[scope->parent]) {
        const struct inlined_call *call = read_call(facts, scope);
        if (call->is_split_off)
            continue;
        named &= call->name != NULL;
        if (call->name && *call->name) {
            *--frame = (struct object_frame){.name = call->name, .inlined = true};
            set_source_line(facts, frame, row);
        }
        row = call->site;
    }
    *--frame = result->frames[0];
    set_source_line(facts, frame, row);
    if (scope)
        name_function(facts, scope, address, frame, result);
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
    struct dwarf_namer split_namer = {
        .handle = split.handle, .arena = &reader->arena, .signatures = reader->options->signatures};
    CLEANUP(unit_names_free)
    struct unit_names names = {.unit = split.handle ? &split.unit : &unit,
                               .namer = split.handle ? &split_namer : &reader->namer,
                               .symbols = reader->symbols,
                               .c_definitions = reader->c_definitions,
                               .main_handle = reader->handle};
    AUTO_FREE struct inlined_call *calls = NEW_ARRAY(struct inlined_call, scopes.all.count);
    struct unit_facts facts = {.scopes = scopes,
                               .calls = calls,
                               .names = &names,
                               .arena = &reader->arena,
                               .no_inline = reader->options->no_inline};
    struct error *lines_damage =
        reader->options->lines ? dwarf_lines_find(&unit, &job->targets, &facts.lines) : NULL;
    for (size_t i = 0; i < job->targets.count; i++) {
        if (build_frames(&facts, i, job->targets.addresses[i], job->results[i]))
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
