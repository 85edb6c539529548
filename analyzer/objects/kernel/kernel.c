#include "analyzer/objects/kernel/kernel.h"

#include "analyzer/objects/elf_files.h"
#include "analyzer/objects/find_debug.h"
#include "analyzer/objects/kernel/find_kallsyms.h"
#include "analyzer/objects/kernel/find_kernel_elf.h"
#include "analyzer/objects/pack/layout.h"
#include "analyzer/symbols/function_table.h"
#include "formats/names/demangle.h"

struct kernel_object {
    struct object_base base;
    struct recorded_kernel kernel;
    struct kallsyms_cache *lists;

    struct once names_read;
    struct found_kallsyms symbols;
    struct elf_files files;
    uint64_t elf_slide; /* Runtime address minus ELF address. */
};

static struct kernel_object *kernel_of(struct object_base *base)
{
    return (struct kernel_object *)base;
}

void kernel_object_init(struct object_base *base, const struct object_base *kernel,
                        struct kallsyms_cache *lists)
{
    kernel_of(base)->kernel = recorded_kernel_of(&kernel->object, &kernel->target.mapping);
    kernel_of(base)->lists = lists;
}

static void release(struct object_base *base)
{
    elf_files_free(&kernel_of(base)->files);
}

static void find_elf_files(struct kernel_object *self)
{
    struct search_target *target = &self->base.target;
    if (self->base.object.kind == OBJECT_KERNEL) {
        self->files.binary = find_vmlinux(target, &self->kernel, &self->elf_slide);
    } else if (target->mapping.start) {
        self->files.binary = find_kernel_module(target);
        self->files.debug = find_debug_file(target, &self->files.binary);
        self->elf_slide = target->mapping.start;
    }
    elf_files_read_functions(&self->files);
}

/* A kernel's debug information runs to hundreds of megabytes, so it is only read if the user gave
 * it, or if there is no list of symbols. */
static void read_names(struct object_base *base)
{
    struct kernel_object *self = kernel_of(base);
    struct search_target *target = &base->target;
    if (!once_begin(&self->names_read))
        return;
    self->symbols = find_kallsyms(target, &self->kernel, self->lists);
    if (search_options(target)->vmlinux || !self->symbols.list ||
        search_target_has_packed(target, MEMBER_BINARY) ||
        search_target_has_packed(target, MEMBER_DEBUG))
        find_elf_files(self);
    once_end(&self->names_read);
}

static bool elf_view(struct object_base *base, struct elf_view *view)
{
    read_names(base);
    return elf_files_view(&kernel_of(base)->files, kernel_of(base)->elf_slide, view);
}

static struct dwarf_file_finder dwarf_finder(struct object_base *base)
{
    read_names(base);
    return elf_files_dwarf_finder(&kernel_of(base)->files, &base->target);
}

static enum cause cause_of_unnamed(struct kernel_object *self)
{
    if (search_log_has_shortage(&self->base.target.log))
        return CAUSE_RESOURCE_LIMIT;
    return self->kernel.reference_address || self->symbols.list ? CAUSE_KERNEL_SYMBOLS_MISSING
                                                                : CAUSE_KERNEL_ADDRESSES_HIDDEN;
}

static struct range moved(struct range range, uint64_t slide)
{
    return (struct range){range.start + slide, range.end + slide};
}

static bool find_listed(const struct kernel_object *self, uint64_t address,
                        struct kallsyms_function *function)
{
    const struct found_kallsyms *symbols = &self->symbols;
    const struct object *object = &self->base.object;
    if (!symbols->list || !kallsyms_find(symbols->list, address - symbols->slide, function))
        return false;
    function->range = moved(function->range, symbols->slide);
    return object->kind == OBJECT_MODULE ? strcmp(function->module, object->name) == 0
                                         : !*function->module || symbols->is_of_boot;
}

static bool function_at(struct object_base *base, uint64_t address, struct range *range)
{
    const struct kernel_object *self = kernel_of(base);
    read_names(base);
    const struct function_table *functions = self->files.functions;
    struct function function;
    struct kallsyms_function listed;
    if (functions && function_table_find(functions, address - self->elf_slide, &function))
        *range = moved(function.range, self->elf_slide);
    else if (find_listed(self, address, &listed))
        *range = listed.range;
    else
        return false;
    return true;
}

static void name_from_list(void *context, uint64_t address, struct writer *name,
                           struct named_address *named)
{
    struct kernel_object *self = context;
    struct kallsyms_function function;
    if (find_listed(self, address, &function)) {
        write_demangled(name, function.name, strlen(function.name), false);
        named->offset = address - function.range.start;
    } else {
        write_format(name, "[%s]", self->base.object.name);
        named->cause = cause_of_unnamed(self);
    }
}

static void name_addresses(struct object_base *base, const struct naming_request *request)
{
    struct kernel_object *self = kernel_of(base);
    read_names(base);
    struct naming_plan plan = {
        .use_functions = true,
        .slide = self->elf_slide,
        .kind = FRAME_KERNEL,
        .name_otherwise = name_from_list,
        .context = self,
    };
    elf_files_name_addresses(&self->files, &base->target, request, &plan);
}

static void describe(struct object_base *base, struct object_status *status)
{
    struct kernel_object *self = kernel_of(base);
    status->found_at = self->files.binary.place;
    status->debug_found_at = self->files.debug.place;
    if (once_is_done(&self->names_read) && !self->symbols.list && !self->files.functions)
        status->cause = cause_of_unnamed(self);
}

const struct object_ops kernel_object_ops = {
    .size = sizeof(struct kernel_object),
    .release = release,
    .elf_view = elf_view,
    .dwarf_finder = dwarf_finder,
    .function_at = function_at,
    .prefetch = read_names,
    .name_addresses = name_addresses,
    .describe = describe,
};
