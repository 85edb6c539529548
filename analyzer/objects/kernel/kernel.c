#include "analyzer/objects/kernel/kernel.h"

#include "analyzer/objects/naming.h"
#include "analyzer/objects/pack/packed.h"
#include "analyzer/symbols/function_table.h"
#include "base/text.h"
#include "formats/kernel/kallsyms.h"
#include "formats/names/demangle.h"

const char *kernel_reference_symbol(const struct object_state *kernel)
{
    return text_ends_with(kernel->mapping.path, "_stext") ? "_stext" : "_text";
}

struct build_id kernel_build_id(const struct object_state *kernel)
{
    const struct origin *origin = kernel->origin;
    if (kernel->object.build_id.size || origin->archive ||
        !host_runs_recorded_kernel(&origin->store->host, &origin->facts))
        return kernel->object.build_id;
    return *host_kernel_id(&origin->store->host);
}

bool is_kernel_slide(uint64_t slide)
{
    return slide % MIN_PAGE_SIZE == 0;
}

/* A kernel's debug information runs to hundreds of megabytes, so it is only read if the user gave
 * it, or if there is no list of symbols. */
void kernel_prefetch(struct object_state *state)
{
    if (!once_begin(&state->names_read))
        return;
    state->kernel_names = NEW(struct kernel_names);
    object_possess(state, free, state->kernel_names);
    find_kallsyms(state);
    if (options_of(state)->vmlinux || !state->kernel_names->list ||
        packed_has(state, MEMBER_BINARY) || packed_has(state, MEMBER_DEBUG)) {
        find_kernel_elf(state);
        object_functions(state);
    }
    once_end(&state->names_read);
}

static enum cause cause_of_unnamed(const struct object_state *state)
{
    const struct object_state *kernel = state->object.kind == OBJECT_KERNEL ? state : state->kernel;
    return kernel->mapping.offset || state->kernel_names->list ? CAUSE_KERNEL_SYMBOLS_MISSING
                                                               : CAUSE_KERNEL_ADDRESSES_HIDDEN;
}

static struct range moved(struct range range, uint64_t slide)
{
    return (struct range){range.start + slide, range.end + slide};
}

static bool find_listed(const struct object_state *state, uint64_t address,
                        struct kallsyms_function *function)
{
    const struct kernel_names *names = state->kernel_names;
    if (!names->list || !kallsyms_find(names->list, address - names->list_slide, function))
        return false;
    function->range = moved(function->range, names->list_slide);
    return state->object.kind == OBJECT_MODULE ? strcmp(function->module, state->object.name) == 0
                                               : !*function->module || names->list_is_of_boot;
}

bool kernel_function_at(struct object_state *state, uint64_t address, struct range *range)
{
    kernel_prefetch(state);
    uint64_t slide = state->kernel_names->elf_slide;
    struct function function;
    struct kallsyms_function listed;
    if (state->functions && function_table_find(state->functions, address - slide, &function))
        *range = moved(function.range, slide);
    else if (find_listed(state, address, &listed))
        *range = listed.range;
    else
        return false;
    return true;
}

static void name_without_elf(void *context, uint64_t address, struct writer *name,
                             struct named_address *named)
{
    const struct object_state *state = context;
    struct kallsyms_function function;
    if (find_listed(state, address, &function)) {
        write_demangled(name, function.name, strlen(function.name));
        named->offset = address - function.range.start;
    } else {
        write_format(name, "[%s]", state->object.name);
        named->cause = cause_of_unnamed(state);
    }
}

void kernel_name_addresses(struct object_state *state, const struct naming_request *request)
{
    kernel_prefetch(state);
    name_from_functions(state, request,
                        &(struct naming_plan){.functions = state->functions,
                                              .slide = state->kernel_names->elf_slide,
                                              .kind = FRAME_KERNEL,
                                              .name_otherwise = name_without_elf,
                                              .context = state});
}

enum cause kernel_cause(struct object_state *state)
{
    if (!once_is_done(&state->names_read) || state->kernel_names->list || state->functions)
        return CAUSE_NONE;
    return cause_of_unnamed(state);
}
