#include <errno.h>

#include "analyzer/objects/kernel/kallsyms_cache.h"
#include "analyzer/objects/kernel/kernel.h"
#include "analyzer/objects/pack/packed.h"

#define HOST_KALLSYMS "/proc/kallsyms"

enum {
    /* A module's first function is no further than this from its start. */
    MODULE_START_SLACK = 4096
};

/* What is known of a list before it is read. */
enum list_source {
    LIST_GIVEN,    /* The user or an archive vouches for it. */
    LIST_OF_BUILD, /* It is of the recorded build, from any boot. */
    LIST_RUNNING,  /* It is of the running kernel, which is the recorded build. */
    LIST_UNPROVEN, /* It is of the running kernel, and the recording says nothing of its own. */
};

struct list_search {
    struct search search;
    const struct object_state *kernel;
    enum list_source source;
};

static const char *judge_addresses(const struct list_search *search, struct kernel_names *names)
{
    const struct recorded_mapping *mapping = &search->kernel->mapping;
    const struct origin *origin = search->kernel->origin;
    const struct kallsyms *list = names->list;
    bool is_stext = strcmp(kernel_reference_symbol(search->kernel), "_stext") == 0;
    uint64_t listed = is_stext ? list->stext : list->text;
    names->list_slide = mapping->offset && listed ? mapping->offset - listed : 0;
    names->list_is_of_boot = !names->list_slide && search->source != LIST_OF_BUILD;
    if (!is_kernel_slide(names->list_slide))
        return "its addresses do not fit the recorded kernel's";
    if (search->source == LIST_GIVEN)
        return NULL;
    if (search->source == LIST_UNPROVEN)
        return listed && !names->list_slide && list->etext == mapping->start + mapping->length
                   ? NULL
                   : "nothing shows that the running kernel is the recorded one";
    if (names->list_slide && search->source == LIST_RUNNING)
        return "the kernel lay elsewhere in the recorded boot";
    if (mapping->offset && listed)
        return NULL;
    return search->source == LIST_RUNNING &&
                   host_is_in_recorded_boot(&origin->store->host, &origin->facts)
               ? NULL
               : "the recording does not say where the kernel lay";
}

/* Modules are placed anew each time that they are loaded. */
static const char *judge_module(const struct object_state *module, const struct kernel_names *names)
{
    uint64_t start = kallsyms_module_start(names->list, module->object.name);
    if (!start)
        return "it does not list the module";
    return start - module->mapping.start < MODULE_START_SLACK
               ? NULL
               : "it lists the module at another address";
}

static void examine_list(struct search *base, const struct candidate *file)
{
    const struct list_search *search = (const struct list_search *)base;
    struct object_state *state = base->state;
    struct kernel_names names = {0};
    struct bytes text;
    struct error *error = kallsyms_cache_read(state->origin->store->kallsyms, file,
                                              options_of(state)->reporter, &names.list, &text);
    if (error) {
        search_fail(base, file->place, error);
        return;
    }
    const char *fault = judge_addresses(search, &names);
    if (!fault && state->object.kind == OBJECT_MODULE) {
        fault = judge_module(state, &names);
        names.list_slide = 0;
    }
    if (fault) {
        search_reject(base, file->place, SEARCH_CHANGED, NULL, "%s", fault);
        return;
    }
    base->member = search->source == LIST_OF_BUILD ? MEMBER_OLD_KALLSYMS : MEMBER_KALLSYMS;
    search_accept(base, file, NULL, text);
    names.elf_slide = state->kernel_names->elf_slide;
    *state->kernel_names = names;
    base->over = true;
}

/* For a path that is the user's or our own, which may be in /proc or be a pipe. */
static void search_trusted(struct list_search *search, enum list_source source, const char *path)
{
    if (search->search.over)
        return;
    search->source = source;
    struct candidate file = {path, .path = path, .fd = -1};
    if (stat(path, &file.status) != 0)
        search_fail(&search->search, path, error_from_errno(errno, "cannot open it"));
    else
        examine_list(&search->search, &file);
}

static void search_packed(struct list_search *search)
{
    bool is_old = packed_has(search->search.state, MEMBER_OLD_KALLSYMS);
    search->source = is_old ? LIST_OF_BUILD : LIST_GIVEN;
    search->search.member = is_old ? MEMBER_OLD_KALLSYMS : MEMBER_KALLSYMS;
    search_archive(&search->search);
}

static void search_running_kernel(struct list_search *search)
{
    const struct origin *origin = search->kernel->origin;
    const struct origin_facts *facts = &origin->facts;
    struct host *host = &origin->store->host;
    struct build_id id = kernel_build_id(search->kernel);
    if (search->search.over || origin->archive)
        return;
    if (id.size && host_kernel_id(host)->size ? build_id_equal(&id, host_kernel_id(host))
                                              : host_is_in_recorded_boot(host, facts))
        search_trusted(search, LIST_RUNNING, HOST_KALLSYMS);
    else if (!id.size && !facts->host_name && !facts->kernel_release &&
             search->kernel->mapping.offset)
        search_trusted(search, LIST_UNPROVEN, HOST_KALLSYMS);
    else
        search_reject(&search->search, HOST_KALLSYMS, id.size ? SEARCH_OTHER_BUILD : SEARCH_CHANGED,
                      host_kernel_id(host), "%s",
                      id.size ? "the running kernel is not the recorded one"
                              : "nothing shows that the running kernel is the recorded one");
}

void find_kallsyms(struct object_state *state)
{
    const struct object_state *kernel = state->object.kind == OBJECT_KERNEL ? state : state->kernel;
    struct list_search search = {{state, GOAL_KALLSYMS, MEMBER_KALLSYMS, examine_list}, kernel};
    const char *given = options_of(state)->kallsyms;
    if (given)
        search_trusted(&search, LIST_GIVEN, given);
    if (given && !search.search.over && state == kernel)
        object_warn_of_last_step(state, "--kallsyms");
    search_packed(&search);
    /* perf's copy is ten times as quick to read as the kernel's own. */
    struct build_id id = kernel_build_id(kernel);
    search.source = LIST_OF_BUILD;
    search_perf_caches(&search.search, &id, "kallsyms");
    search_running_kernel(&search);
}
