#include "analyzer/objects/elf_files.h"

#include "analyzer/symbols/resolver.h"
#include "formats/dwarf/sections.h"

enum {
    /* A smaller .debug_info is inflated whole. That costs little, and serves any later lookup
     * too. */
    MIN_SPARSE_SIZE = 32 << 20
};

void elf_files_read_functions(struct elf_files *files)
{
    if (!files->binary.image && !files->debug.image)
        return;
    files->functions = function_table_create(files->binary.image, files->debug.image);
    const struct elf_image *dwarf = function_table_dwarf(files->functions);
    files->sparse_info = dwarf ? sparse_info_create(dwarf, MIN_SPARSE_SIZE) : NULL;
}

void elf_files_prefetch_dwarf(struct elf_files *files, bool lines, unsigned threads)
{
    const struct elf_image *dwarf =
        files->functions ? function_table_dwarf(files->functions) : NULL;
    if (dwarf)
        dwarf_sections_prefetch(
            dwarf, (struct dwarf_sections_request){
                       .lines = lines, .threads = threads, .sparse_info = files->sparse_info});
}

void elf_files_free(struct elf_files *files)
{
    sparse_info_destroy(files->sparse_info);
    function_table_destroy(files->functions);
    dwarf_links_free(&files->links);
}

static const struct found_elf *best_file(const struct elf_files *files)
{
    return files->debug.image ? &files->debug : &files->binary;
}

struct dwarf_file_finder elf_files_dwarf_finder(struct elf_files *files,
                                                struct search_target *target)
{
    return dwarf_links_finder(&files->links, target, best_file(files));
}

bool elf_files_view(const struct elf_files *files, uint64_t slide, struct elf_view *view)
{
    *view = (struct elf_view){.binary = files->binary.image,
                              .debug = files->debug.image,
                              .functions = files->functions,
                              .slide = slide};
    return files->functions;
}

static void note_problems(struct elf_files *files, struct search_target *target,
                          const struct resolution *resolution)
{
    const char *damage = function_table_damage(files->functions);
    if (files->binary.image && files->binary.image->sections_damaged && !files->debug.image)
        damage = "its section headers are damaged or cut off";
    VECTOR_EACH (problem, &resolution->problems) {
        if (problem->kind != DWARF_CORRUPT)
            files->lacks_debug_info = true;
        else if (!damage)
            damage = problem->detail;
    }
    files->lacked_memory = (files->binary.image && elf_image_lacked_memory(files->binary.image)) ||
                           (files->debug.image && elf_image_lacked_memory(files->debug.image));
    if (files->lacked_memory)
        damage = "there is not enough memory to inflate its debug information; " SHORTAGE_ADVICE;
    if (damage && once_begin(&files->warned)) {
        report(search_options(target)->reporter, REPORT_WARNING,
               "%s: %s; some names may be missing", best_file(files)->place, damage);
        once_end(&files->warned);
    }
}

/* The requested addresses that have an ELF address: those from which the slide can be subtracted
 * without wrapping around. As the addresses ascend, they are consecutive. */
struct index_range {
    size_t first, count;
};

static struct index_range resolve(struct elf_files *files, struct search_target *target,
                                  const struct naming_request *request,
                                  const struct naming_plan *plan, struct resolution *resolution)
{
    AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, request->count);
    struct index_range span = {0};
    bool moves_down = target->object->kind == OBJECT_MODULE || (int64_t)plan->slide >= 0;
    for (size_t i = 0; i < request->count; i++) {
        uint64_t address = request->addresses[i] - plan->slide;
        if (moves_down ? address <= request->addresses[i] : address > request->addresses[i])
            addresses[span.count++] = address;
        else if (!span.count)
            span.first++;
    }
    struct resolver_options options = {
        .no_inline = request->no_inline,
        .lines = request->lines,
        .symbol_versions = request->symbol_versions,
        .signatures = request->signatures,
        .threads = request->threads,
        .finder = elf_files_dwarf_finder(files, target),
        .sparse_info = files->sparse_info,
    };
    resolve_addresses(files->functions, addresses, span.count, &options, resolution);
    /* An entry may have referred to a unit that was left out. The second time, none is. */
    if (files->sparse_info && sparse_info_take_miss(files->sparse_info)) {
        report(search_options(target)->reporter, REPORT_DETAIL,
               "%s: its units refer to each other, so all of .debug_info is inflated",
               target->object->name);
        resolution_free(resolution);
        resolve_addresses(files->functions, addresses, span.count, &options, resolution);
    }
    note_problems(files, target, resolution);
    return span;
}

void elf_files_name_addresses(struct elf_files *files, struct search_target *target,
                              const struct naming_request *request, const struct naming_plan *plan)
{
    static const struct object_frame nameless;
    static const struct resolved_address unresolved = {.frames = &nameless, .frame_count = 1};
    CLEANUP(resolution_free) struct resolution resolution = {0};
    struct index_range span = {0};
    if (plan->use_functions && files->functions)
        span = resolve(files, target, request, plan, &resolution);
    CLEANUP(writer_free) struct writer name = {0};
    AUTO_VECTOR VECTOR(struct object_frame) frames = {0};
    for (size_t i = 0; i < request->count; i++) {
        const struct resolved_address *resolved =
            i - span.first < span.count ? &resolution.addresses[i - span.first] : &unresolved;
        frames.count = 0;
        VECTOR_APPEND(&frames, resolved->frames, resolved->frame_count);
        struct named_address named = {
            .frames = frames.items, .frame_count = resolved->frame_count, .kind = plan->kind};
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
