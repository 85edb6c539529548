#include "analyzer/objects/naming.h"

#include "analyzer/objects/jit.h"
#include "analyzer/objects/kernel/kernel.h"
#include "analyzer/objects/mapping_kind.h"
#include "analyzer/symbols/resolver.h"
#include "base/text.h"

static const char *place_of_names(const struct object_state *state)
{
    return state->debug.image ? state->debug.place : state->binary.place;
}

static void note_problems(struct object_state *state, const struct resolution *resolution)
{
    const char *damage = function_table_damage(state->functions);
    if (state->binary.image && state->binary.image->sections_damaged && !state->debug.image)
        damage = "its section headers are damaged or cut off";
    VECTOR_EACH (problem, &resolution->problems) {
        if (problem->kind != DWARF_CORRUPT)
            state->lacks_debug_info = true;
        else if (!damage)
            damage = problem->detail;
    }
    if (damage && once_begin(&state->warned)) {
        report(options_of(state)->reporter, REPORT_WARNING, "%s: %s; some names may be missing",
               place_of_names(state), damage);
        once_end(&state->warned);
    }
}

/* The addresses that have an ELF address, which are a stretch of all because none wraps. */
struct stretch {
    size_t first, count;
};

static struct stretch resolve(struct object_state *state, const struct naming_request *request,
                              const struct naming_plan *plan, struct resolution *resolution)
{
    AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, request->count);
    struct stretch stretch = {0};
    bool moves_down = state->object.kind == OBJECT_MODULE || (int64_t)plan->slide >= 0;
    for (size_t i = 0; i < request->count; i++) {
        uint64_t address = request->addresses[i] - plan->slide;
        if (moves_down ? address <= request->addresses[i] : address > request->addresses[i])
            addresses[stretch.count++] = address;
        else if (!stretch.count)
            stretch.first++;
    }
    struct resolver_options options = {request->no_inline, request->lines, request->symbol_versions,
                                       request->threads, object_dwarf_finder(&state->object)};
    resolve_addresses(plan->functions, addresses, stretch.count, &options, resolution);
    note_problems(state, resolution);
    return stretch;
}

void name_from_functions(struct object_state *state, const struct naming_request *request,
                         const struct naming_plan *plan)
{
    static const struct object_frame nameless;
    static const struct resolved_address unresolved = {0, &nameless, 1};
    CLEANUP(resolution_free) struct resolution resolution = {0};
    struct stretch stretch = {0};
    if (plan->functions)
        stretch = resolve(state, request, plan, &resolution);
    CLEANUP(writer_free) struct writer name = {0};
    AUTO_VECTOR VECTOR(struct object_frame) frames = {0};
    for (size_t i = 0; i < request->count; i++) {
        const struct resolved_address *resolved = i - stretch.first < stretch.count
                                                      ? &resolution.addresses[i - stretch.first]
                                                      : &unresolved;
        frames.count = 0;
        VECTOR_APPEND(&frames, resolved->frames, resolved->frame_count);
        struct named_address named = {frames.items, resolved->frame_count, .kind = plan->kind};
        if (resolved->frames->name) {
            named.offset = request->addresses[i] - plan->slide - resolved->function_start;
        } else {
            name.size = 0;
            plan->name_otherwise(plan->context, request->addresses[i], &name, &named);
            frames.items->name = writer_text(&name);
        }
        request->deliver(request->context, i, &named);
    }
}

struct file_naming {
    struct object_state *state;
    const struct naming_request *request;
    enum cause cause;
};

static void name_in_brackets(void *context, uint64_t address, struct writer *name,
                             struct named_address *named)
{
    const struct file_naming *naming = context;
    const struct naming_request *request = naming->request;
    uint64_t start;
    write_char(name, '[');
    write_text(name, naming->state->object.name);
    if (naming->state->binary.image && request->function_start &&
        request->function_start(request->context, address, &start)) {
        write_text(name, "+0x");
        write_hex(name, start, 0);
        named->offset = address - start;
    }
    write_char(name, ']');
    named->cause = naming->cause;
}

/* A debug file keeps the addresses of segments but not their offsets. The recorded mapping gives
 * the offset, if it is the one segment of code, whole. */
static bool slide_without_binary(const struct object_state *state, uint64_t *slide)
{
    const struct elf_image *image = state->debug.image;
    const struct recorded_mapping *mapping = &state->mapping;
    const struct elf_segment *code = NULL;
    for (size_t i = 0; i < image->segment_count; i++) {
        if (image->segments[i].type != PT_LOAD || !(image->segments[i].flags & PF_X))
            continue;
        if (code)
            return false;
        code = &image->segments[i];
    }
    for (uint64_t page = MIN_PAGE_SIZE; code && page <= MAX_PAGE_SIZE; page *= 2) {
        uint64_t start = code->address & -page;
        uint64_t length = ((code->address + code->memory_size + page - 1) & -page) - start;
        bool is_first = code == elf_image_segment_of_type(image, PT_LOAD) && !mapping->offset;
        *slide = mapping->offset - start;
        if (is_first || length == mapping->length)
            return true;
    }
    return false;
}

/* A file that is there but wrong is worth a warning, unless it is another machine's. */
static void warn_of_refusal(struct object_state *state)
{
    if (state->origin->relation == HOST_OTHER && !options_of(state)->sysroot)
        return;
    SCOPED_LOCK(&state->lock);
    VECTOR_EACH (entry, &state->log) {
        if (entry->step.goal == GOAL_BINARY && entry->step.outcome != SEARCH_ABSENT &&
            !entry->is_guess) {
            report(options_of(state)->reporter, REPORT_WARNING, "%s is not used: %s",
                   entry->step.place, entry->step.reason);
            return;
        }
    }
}

/* Names without DWARF are no fault, unless lines were asked for or the program says that it has a
 * debug file. Nearly every library of a distribution says so, and few want those. */
static bool misses_dwarf(const struct object_state *state, const struct naming_request *request,
                         const struct naming_plan *plan)
{
    const char *link;
    uint32_t crc;
    if (state->object.kind != OBJECT_FILE || !plan->functions ||
        function_table_dwarf(plan->functions) || !function_table_has_locals(plan->functions))
        return false;
    return request->lines || (!request->no_inline && plan->kind == FRAME_PROGRAM &&
                              elf_image_debug_link(state->binary.image, &link, &crc));
}

static void name_in_file(struct object_state *state, const struct naming_request *request)
{
    struct file_naming naming = {state, request, CAUSE_STRIPPED};
    bool is_program = state->object.kind == OBJECT_FILE && !is_library_name(state->object.name);
    struct naming_plan plan = {object_functions(state), 0,
                               is_program ? FRAME_PROGRAM : FRAME_LIBRARY, name_in_brackets,
                               &naming};
    if (!state->binary.image) {
        naming.cause = object_absence_cause(state);
        if (plan.functions && !slide_without_binary(state, &plan.slide))
            plan.functions = NULL;
        if (!plan.functions && once_begin(&state->warned)) {
            warn_of_refusal(state);
            once_end(&state->warned);
        }
    } else if (misses_dwarf(state, request, &plan)) {
        state->lacks_debug_info = true;
    }
    name_from_functions(state, request, &plan);
}

static void name_after_object(void *context, uint64_t address, struct writer *name,
                              struct named_address *named)
{
    const struct object_state *state = context;
    if (state->object.kind == OBJECT_KERNEL_SYMBOL) {
        write_text(name, state->object.name);
        named->offset = address - state->mapping.start;
    } else {
        write_format(name, "[%s]", state->object.name);
        named->cause = state->mapping.is_kernel     ? CAUSE_KERNEL_SYMBOLS_MISSING
                       : *state->object.path == '[' ? CAUSE_STRIPPED
                                                    : CAUSE_OBJECT_MISSING;
    }
}

void object_name_addresses(struct object *object, const struct naming_request *request)
{
    struct object_state *state = state_of(object);
    bool is_kernel = state->mapping.is_kernel || state->mapping.is_symbol;
    switch (object->kind) {
    case OBJECT_FILE:
    case OBJECT_VDSO:
        name_in_file(state, request);
        break;
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        kernel_name_addresses(state, request);
        break;
    case OBJECT_JIT:
        jit_name_addresses(state, request);
        break;
    case OBJECT_SPECIAL:
    case OBJECT_KERNEL_SYMBOL:
        name_from_functions(state, request,
                            &(struct naming_plan){.kind = is_kernel ? FRAME_KERNEL : FRAME_LIBRARY,
                                                  .name_otherwise = name_after_object,
                                                  .context = state});
        break;
    }
}
