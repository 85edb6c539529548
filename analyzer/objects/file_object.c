#include "analyzer/objects/file_object.h"

#include "analyzer/objects/elf_files.h"
#include "analyzer/objects/find_binary.h"
#include "analyzer/objects/find_debug.h"
#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/pack/layout.h"
#include "analyzer/symbols/function_table.h"
#include "base/text.h"

struct file_object {
    struct object_base base;
    struct once binary_sought, debug_sought, functions_read;
    struct elf_files files;
    enum binary_evidence evidence;
    atomic_flag was_hit;
};

static struct file_object *file_of(struct object_base *base)
{
    return (struct file_object *)base;
}

static void release(struct object_base *base)
{
    elf_files_free(&file_of(base)->files);
}

struct error *file_object_open_named(struct object_base *base, const char *path)
{
    struct file_object *file = file_of(base);
    struct error *error = NULL;
    if (once_begin(&file->binary_sought)) {
        error = find_named_file(&base->target, path, &file->files.binary);
        once_end(&file->binary_sought);
    }
    return error;
}

static const struct elf_image *binary_image(struct object_base *base)
{
    struct file_object *file = file_of(base);
    if (once_begin(&file->binary_sought)) {
        file->files.binary = find_binary(&base->target, &file->evidence);
        once_end(&file->binary_sought);
    }
    return file->files.binary.image;
}

bool file_object_is_shareable(struct object_base *base)
{
    return base->ops == &file_object_ops && !base->object.build_id.size &&
           file_of(base)->files.binary.image;
}

static uint64_t packed_files_of(const struct object_base *base)
{
    const struct archive_contents *archive = base->target.origin->archive;
    return archive ? packed_fingerprint(archive, &base->object, &base->target.mapping) : 0;
}

bool file_object_can_share(struct object_base *earlier, struct object_base *later)
{
    if (later->object.kind != earlier->object.kind || later->object.build_id.size ||
        strcmp(later->object.path, earlier->object.path) != 0 ||
        packed_files_of(later) != packed_files_of(earlier) || !binary_image(later) ||
        file_of(later)->evidence != file_of(earlier)->evidence)
        return false;
    const struct found_elf *a = &file_of(earlier)->files.binary, *b = &file_of(later)->files.binary;
    /* What has no path is a member of equal archives, or the running kernel's vDSO. */
    return strcmp(a->path ?: "", b->path ?: "") == 0 &&
           a->image->file.size == b->image->file.size &&
           memcmp(a->image->build_id.bytes, b->image->build_id.bytes, BUILD_ID_MAX) == 0;
}

static const struct elf_image *debug_image(struct object_base *base)
{
    struct file_object *file = file_of(base);
    if (once_begin(&file->debug_sought)) {
        binary_image(base);
        file->files.debug = find_debug_file(&base->target, &file->files.binary);
        once_end(&file->debug_sought);
    }
    return file->files.debug.image;
}

static void read_functions(struct object_base *base)
{
    struct file_object *file = file_of(base);
    if (once_begin(&file->functions_read)) {
        debug_image(base);
        elf_files_read_functions(&file->files);
        once_end(&file->functions_read);
    }
}

static struct dwarf_file_finder dwarf_finder(struct object_base *base)
{
    debug_image(base);
    return elf_files_dwarf_finder(&file_of(base)->files, &base->target);
}

static void prefetch_task(void *context, size_t index __attribute__((unused)))
{
    struct object_base *base = context;
    const struct prefetcher *prefetcher = &base->target.origin->places->prefetcher;
    if (!prefetcher->is_on)
        return;
    struct prefetch_options options = prefetcher->options;
    read_functions(base);
    if (options.inlines || options.lines)
        elf_files_prefetch_dwarf(&file_of(base)->files, options.lines, options.threads);
}

static void start_prefetch(struct object_base *base)
{
    struct prefetcher *prefetcher = &base->target.origin->places->prefetcher;
    if (prefetcher->is_on && !atomic_flag_test_and_set(&file_of(base)->was_hit) &&
        binary_image(base))
        task_start(&prefetcher->tasks, prefetcher->options.threads, prefetch_task, base, 0);
}

/* The first sample that hits a mapping asks for this. */
static uint64_t bias(struct object_base *base, uint64_t start, uint64_t length, uint64_t offset)
{
    start_prefetch(base);
    /* Old kernels recorded the vDSO's address as its offset. */
    if (base->object.kind == OBJECT_VDSO && offset == start)
        offset = 0;
    const struct elf_image *image = binary_image(base);
    const struct elf_segment *segment =
        image ? elf_image_mapped_segment(image, offset, length) : NULL;
    uint64_t address = offset;
    if (segment)
        address = offset - segment->offset + segment->address;
    else if (image)
        elf_image_address_of_offset(image, offset, &address);
    return start - address;
}

static bool function_at(struct object_base *base, uint64_t address, struct range *range)
{
    if (!binary_image(base))
        return false;
    read_functions(base);
    struct function function;
    if (!function_table_find(file_of(base)->files.functions, address, &function))
        return false;
    *range = function.range;
    return true;
}

/* A debug file keeps the addresses of segments but not their offsets. The recorded mapping gives
 * the offset, if it is the one segment of code, whole. */
static bool slide_without_binary(const struct file_object *file, uint64_t *slide)
{
    const struct elf_image *image = file->files.debug.image;
    const struct recorded_mapping *mapping = &file->base.target.mapping;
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

static bool elf_view(struct object_base *base, struct elf_view *view)
{
    struct file_object *file = file_of(base);
    read_functions(base);
    uint64_t slide = 0;
    if (!file->files.functions ||
        (!file->files.binary.image && !slide_without_binary(file, &slide)))
        return false;
    return elf_files_view(&file->files, slide, view);
}

struct file_naming {
    const struct file_object *file;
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
    write_text(name, naming->file->base.object.name);
    if (naming->file->files.binary.image && request->function_start &&
        request->function_start(request->context, address, &start)) {
        write_text(name, "+0x");
        write_hex(name, start, 0);
        named->offset = address - start;
    }
    write_char(name, ']');
    named->cause = naming->cause;
}

static void warn_of_refusal(struct search_target *target)
{
    struct search_step step;
    if (search_log_first_refusal(&target->log, &step))
        report(search_options(target)->reporter, REPORT_WARNING, "%s is not used: %s", step.place,
               step.reason);
}

/* Symbols without DWARF are no fault, unless lines were asked for or the program has a
 * .gnu_debuglink. A library's link does not count: nearly every library of a distribution has one,
 * and few users want those debug files. */
static bool misses_dwarf(const struct file_object *file, const struct naming_request *request,
                         enum frame_kind kind)
{
    const struct elf_files *files = &file->files;
    const char *link;
    uint32_t crc;
    if (file->base.object.kind != OBJECT_FILE || function_table_dwarf(files->functions) ||
        !function_table_has_locals(files->functions))
        return false;
    return request->lines || (!request->no_inline && kind == FRAME_PROGRAM &&
                              elf_image_debug_link(files->binary.image, &link, &crc));
}

static enum frame_kind kind_of_frames(const struct object *object)
{
    if (is_injected_path(object->path))
        return FRAME_JIT;
    return object->kind == OBJECT_FILE && !is_library_name(object->name) ? FRAME_PROGRAM
                                                                         : FRAME_LIBRARY;
}

static void name_addresses(struct object_base *base, const struct naming_request *request)
{
    struct file_object *file = file_of(base);
    struct elf_view view = {0};
    bool has_functions = elf_view(base, &view);
    struct file_naming naming = {.file = file,
                                 .request = request,
                                 .cause = search_target_cause(&base->target, CAUSE_STRIPPED)};
    struct naming_plan plan = {
        .use_functions = has_functions,
        .slide = view.slide,
        .kind = kind_of_frames(&base->object),
        .name_otherwise = name_in_brackets,
        .context = &naming,
    };
    if (!file->files.binary.image) {
        naming.cause = search_log_absence_cause(&base->target.log);
        if (!has_functions && once_begin(&file->files.warned)) {
            warn_of_refusal(&base->target);
            once_end(&file->files.warned);
        }
    } else if (misses_dwarf(file, request, plan.kind)) {
        file->files.lacks_debug_info = true;
    }
    elf_files_name_addresses(&file->files, &base->target, request, &plan);
}

static enum cause cause_of(struct file_object *file)
{
    if (!once_is_done(&file->binary_sought))
        return CAUSE_NONE;
    if (!file->files.binary.image)
        return search_log_absence_cause(&file->base.target.log);
    if (file->files.lacked_memory)
        return CAUSE_RESOURCE_LIMIT;
    if (file->files.lacks_debug_info)
        return search_target_cause(&file->base.target, CAUSE_DEBUG_INFO_MISSING);
    return file->evidence == BINARY_UNVERIFIED ? CAUSE_BUILD_ID_UNRECORDED : CAUSE_NONE;
}

static void describe(struct object_base *base, struct object_status *status)
{
    struct file_object *file = file_of(base);
    status->cause = cause_of(file);
    status->found_at = file->files.binary.place;
    status->debug_found_at = file->files.debug.place;
    status->is_unverified = file->evidence != BINARY_VERIFIED;
    status->is_from_sysroot = file->evidence == BINARY_IN_SYSROOT;
}

const struct object_ops file_object_ops = {
    .size = sizeof(struct file_object),
    .release = release,
    .image = binary_image,
    .debug_image = debug_image,
    .elf_view = elf_view,
    .dwarf_finder = dwarf_finder,
    .bias = bias,
    .function_at = function_at,
    .prefetch = read_functions,
    .name_addresses = name_addresses,
    .describe = describe,
};
