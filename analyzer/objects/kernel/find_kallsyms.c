#include "analyzer/objects/kernel/find_kallsyms.h"

#include <errno.h>

#include "analyzer/objects/pack/layout.h"
#include "base/text.h"

#define HOST_KALLSYMS "/proc/kallsyms"

enum {
    /* A module's first function is no further than this from its start. */
    MODULE_START_SLACK = 4096
};

/* What is known of a list before it is read. */
enum list_source {
    LIST_GIVEN,    /* The user, an archive or the recording's folder vouches for it. */
    LIST_OF_BUILD, /* It is of the recorded build, from any boot. */
    LIST_RUNNING,  /* It is of the running kernel, which is the recorded build. */
    LIST_UNPROVEN, /* It is of the running kernel, and the recording says nothing of its own. */
};

struct list_search {
    struct search search;
    const struct recorded_kernel *kernel;
    struct kallsyms_cache *cache;
    struct found_kallsyms found;
    enum list_source source;
};

static const char *judge_addresses(const struct list_search *search, struct found_kallsyms *names)
{
    const struct recorded_kernel *kernel = search->kernel;
    const struct origin *origin = search->search.target->origin;
    const struct kallsyms *list = names->list;
    bool is_stext = strcmp(kernel->reference_symbol, "_stext") == 0;
    uint64_t listed = is_stext ? list->stext : list->text;
    names->slide = kernel->reference_address && listed ? kernel->reference_address - listed : 0;
    names->is_of_boot = !names->slide && search->source != LIST_OF_BUILD;
    if (!is_kernel_slide(names->slide))
        return "its addresses do not fit the recorded kernel's";
    if (search->source == LIST_GIVEN)
        return NULL;
    if (search->source == LIST_UNPROVEN)
        return listed && !names->slide && list->etext == kernel->end
                   ? NULL
                   : "nothing shows that the running kernel is the recorded one";
    if (names->slide && search->source == LIST_RUNNING)
        return "the kernel lay elsewhere in the recorded boot";
    if (kernel->reference_address && listed)
        return NULL;
    return search->source == LIST_RUNNING &&
                   host_is_in_recorded_boot(&origin->places->shared->host, &origin->facts)
               ? NULL
               : "the recording does not say where the kernel lay";
}

/* Modules are placed anew each time that they are loaded. */
static const char *judge_module(const struct search_target *module,
                                const struct found_kallsyms *names)
{
    uint64_t start = kallsyms_module_start(names->list, module->object->name);
    if (!start)
        return "it does not list the module";
    return start - module->mapping.start < MODULE_START_SLACK
               ? NULL
               : "it lists the module at another address";
}

static void examine_list(struct search *base, const struct candidate *file)
{
    struct list_search *search = (struct list_search *)base;
    struct search_target *target = base->target;
    struct found_kallsyms names = {0};
    struct bytes text;
    struct error *error = kallsyms_cache_read(search->cache, target, file, &names.list, &text);
    if (error) {
        search_fail(base, file->place, error);
        return;
    }
    const char *fault = judge_addresses(search, &names);
    if (!fault && target->object->kind == OBJECT_MODULE) {
        fault = judge_module(target, &names);
        names.slide = 0;
    }
    if (fault) {
        search_reject(base, file->place, SEARCH_CHANGED, NULL, "%s", fault);
        return;
    }
    base->member = search->source == LIST_OF_BUILD ? MEMBER_OLD_KALLSYMS : MEMBER_KALLSYMS;
    search_accept(base, file, NULL, text);
    search->found = names;
    base->over = true;
}

/* For a path that does not come from a recording, and so may be in /proc or be a pipe. */
static void search_trusted(struct list_search *search, enum list_source source, const char *path)
{
    if (search->search.over)
        return;
    search->source = source;
    struct candidate file = {.place = path, .path = path, .fd = -1};
    if (stat(path, &file.status) != 0)
        search_fail(&search->search, path, error_from_errno(errno, "cannot open it"));
    else
        examine_list(&search->search, &file);
}

static void search_packed(struct list_search *search)
{
    bool is_old = search_target_has_packed(search->search.target, MEMBER_OLD_KALLSYMS);
    search->source = is_old ? LIST_OF_BUILD : LIST_GIVEN;
    search->search.member = is_old ? MEMBER_OLD_KALLSYMS : MEMBER_KALLSYMS;
    search_archive(&search->search);
}

/* `perf record --kcore` writes a folder with the recording, named "data", and the kernel's list. */
static void search_kcore_folder(struct list_search *search)
{
    const char *recording = search->search.target->origin->facts.path;
    struct stat status;
    if (!recording || stat(recording, &status) != 0 ||
        (!S_ISDIR(status.st_mode) && !text_starts_with(path_base_name(recording), "data")))
        return;
    AUTO_FREE char *folder =
        S_ISDIR(status.st_mode) ? mem_strdup(recording) : path_directory(recording);
    AUTO_FREE char *copies = mem_format("%s/kcore_dir", folder);
    search->source = LIST_GIVEN;
    if (stat(copies, &status) == 0)
        search_in(&search->search, folder, "kcore_dir/kallsyms");
}

static void search_running_kernel(struct list_search *search)
{
    const struct origin *origin = search->search.target->origin;
    const struct origin_facts *facts = &origin->facts;
    struct host *host = &origin->places->shared->host;
    struct build_id id = recorded_kernel_id(search->kernel, origin);
    if (search->search.over || origin->archive)
        return;
    if (id.size && host_kernel_id(host)->size ? build_id_equal(&id, host_kernel_id(host))
                                              : host_is_in_recorded_boot(host, facts))
        search_trusted(search, LIST_RUNNING, HOST_KALLSYMS);
    else if (!id.size && !facts->host_name && !facts->kernel_release &&
             search->kernel->reference_address)
        search_trusted(search, LIST_UNPROVEN, HOST_KALLSYMS);
    else
        search_reject(&search->search, HOST_KALLSYMS, id.size ? SEARCH_OTHER_BUILD : SEARCH_CHANGED,
                      host_kernel_id(host), "%s",
                      id.size ? "the running kernel is not the recorded one"
                              : "nothing shows that the running kernel is the recorded one");
}

struct found_kallsyms find_kallsyms(struct search_target *target,
                                    const struct recorded_kernel *kernel,
                                    struct kallsyms_cache *cache)
{
    struct list_search search = {
        .search = {.target = target,
                   .goal = GOAL_KALLSYMS,
                   .member = MEMBER_KALLSYMS,
                   .examine = examine_list},
        .kernel = kernel,
        .cache = cache,
    };
    const char *given = search_options(target)->kallsyms;
    if (given)
        search_trusted(&search, LIST_GIVEN, given);
    if (given && !search.search.over && target->object->kind == OBJECT_KERNEL)
        search_target_warn_of_option(target, "--kallsyms");
    search_packed(&search);
    search_kcore_folder(&search);
    /* perf's copy is ten times as quick to read as the kernel's own. */
    struct build_id id = recorded_kernel_id(kernel, target->origin);
    search.source = LIST_OF_BUILD;
    search_perf_caches(&search.search, &id, "kallsyms");
    search_running_kernel(&search);
    return search.found;
}
