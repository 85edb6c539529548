#include "analyzer/objects/dwarf_links.h"

#include "analyzer/objects/pack/layout.h"

static struct verdict judge_shared(struct elf_search *search,
                                   const struct candidate *file __attribute__((unused)),
                                   const struct elf_image *image)
{
    /* DWARF 5's supplementary file has its id in .debug_sup, and no build id. */
    struct build_id id = image->build_id;
    if (!id.size)
        elf_image_supplement_id(image, &id);
    if (build_id_equal(&id, search->context))
        return (struct verdict){0};
    return (struct verdict){.outcome = SEARCH_OTHER_BUILD,
                            .reason = "it is from another run of dwz"};
}

static const struct elf_image *find_shared(void *context, const char *path,
                                           const struct build_id *id)
{
    struct dwarf_links *links = context;
    if (once_begin(&links->shared_sought)) {
        struct elf_search search =
            elf_search_begin(links->target, GOAL_ALT_DWARF, MEMBER_SHARED, (struct build_id){0});
        search.judge = judge_shared;
        search.context = (void *)id;
        search_archive(&search.search);
        if (*path == '/')
            search_recorded(&search.search, true, "%s", path);
        else
            search_beside(&search.search, links->holder, path);
        search_beside(&search.search, links->holder, path_base_name(path));
        search_symbol_dirs(&search.search, path_base_name(path));
        search.id = *id;
        elf_search_by_id(&search, "debug");
        elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
        links->shared_dwarf = search.found.image;
        once_end(&links->shared_sought);
    }
    return links->shared_dwarf;
}

static struct verdict judge_split(struct elf_search *search,
                                  const struct candidate *file __attribute__((unused)),
                                  const struct elf_image *image)
{
    const struct split_unit_link *link = search->context;
    if (link ? split_file_holds(image, link->id) : !!elf_image_section(image, ".debug_cu_index"))
        return (struct verdict){0};
    return link ? (struct verdict){.outcome = SEARCH_OTHER_BUILD,
                                   .reason = "it is from another compilation"}
                : unusable("it is no DWARF package");
}

/* A .dwp file has no id of its own: it is found by the binary's name, and checked unit by unit. */
static const struct elf_image *find_package(struct dwarf_links *links)
{
    struct elf_search search =
        elf_search_begin(links->target, GOAL_SPLIT_DWARF, MEMBER_PACKAGE, (struct build_id){0});
    search.judge = judge_split;
    AUTO_FREE char *name = mem_format("%s.dwp", path_base_name(links->target->file_path));
    search_archive(&search.search);
    search_symbol_dirs(&search.search, name);
    search_beside(&search.search, links->holder, name);
    search_recorded(&search.search, true, "%s.dwp", links->target->file_path);
    return search.found.image;
}

static const struct elf_image *find_unit(struct dwarf_links *links,
                                         const struct split_unit_link *link)
{
    AUTO_FREE char *member = mem_format(MEMBER_SPLIT_FORMAT, link->id);
    struct elf_search search =
        elf_search_begin(links->target, GOAL_SPLIT_DWARF, member, (struct build_id){0});
    search.judge = judge_split;
    search.context = (void *)link;
    search_archive(&search.search);
    if (*link->name == '/')
        search_recorded(&search.search, true, "%s", link->name);
    else if (*link->directory == '/')
        search_recorded(&search.search, true, "%s/%s", link->directory, link->name);
    if (*link->name != '/')
        search_beside(&search.search, links->holder, link->name);
    search_beside(&search.search, links->holder, path_base_name(link->name));
    search_symbol_dirs(&search.search, path_base_name(link->name));
    return search.found.image;
}

static const struct elf_image *find_split(void *context, const struct split_unit_link *link)
{
    struct dwarf_links *links = context;
    if (once_begin(&links->package_sought)) {
        links->split_package = find_package(links);
        once_end(&links->package_sought);
    }
    if (links->split_package && split_file_holds(links->split_package, link->id))
        return links->split_package;
    if (!map_find(&links->split_units, link->id)) {
        const struct elf_image *image = find_unit(links, link);
        map_insert(&links->split_units, link->id)->pointer = (void *)image;
    }
    return map_find(&links->split_units, link->id)->pointer;
}

struct dwarf_file_finder dwarf_links_finder(struct dwarf_links *links, struct search_target *target,
                                            const struct found_elf *holder)
{
    links->target = target;
    links->holder = holder;
    return (struct dwarf_file_finder){
        .find_shared = find_shared, .find_split = find_split, .context = links};
}

void dwarf_links_free(struct dwarf_links *links)
{
    map_free(&links->split_units);
}
