#include "analyzer/objects/kernel/find_kernel_elf.h"

#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/search/sameness.h"
#include "formats/elf/symbols.h"

static const char *const compression_suffixes[] = {"", ".zst", ".xz", ".gz"};

static bool find_symbol(const struct elf_image *image, const char *name, uint64_t *address)
{
    CLEANUP(elf_symbols_free) struct elf_symbols symbols;
    error_destroy(elf_symbols_open(image, SHT_SYMTAB, &symbols));
    /* Global symbols are at the end. */
    for (size_t i = symbols.count; i > 1; i--) {
        if (strcmp(elf_symbol_name(&symbols, i - 1).text, name) == 0) {
            *address = elf_symbol_at(&symbols, i - 1).value;
            return true;
        }
    }
    return false;
}

struct vmlinux_check {
    const struct recorded_kernel *kernel;
    uint64_t slide;
};

static struct verdict judge_vmlinux(struct elf_search *search,
                                    const struct candidate *file __attribute__((unused)),
                                    const struct elf_image *image)
{
    struct search_target *target = search->search.target;
    struct vmlinux_check *check = search->context;
    const char *contradiction = search->id.size ? NULL : layout_contradiction(target, image);
    uint64_t address;
    if (contradiction)
        return changed(contradiction);
    if (!find_symbol(image, check->kernel->reference_symbol, &address))
        return unusable("it has no symbols of a kernel");
    if (!check->kernel->reference_address)
        return unusable("the recording does not say where the kernel lay");
    uint64_t slide = check->kernel->reference_address - address;
    if (!is_kernel_slide(slide))
        return changed("its addresses do not fit the recorded kernel's");
    check->slide = slide;
    return (struct verdict){0};
}

static void search_compressed_names(struct search *search, const char *name)
{
    struct symbol_dirs *dirs = &search->target->origin->places->shared->symbol_dirs;
    for (size_t i = 0; i < COUNT_OF(compression_suffixes) && !search->over; i++) {
        AUTO_FREE char *full = mem_format("%s%s", name, compression_suffixes[i]);
        if (!i || symbol_dirs_named(dirs, full).count)
            search_symbol_dirs(search, full);
    }
}

static void search_installed_vmlinux(struct elf_search *search, const char *release)
{
    static const char *const places[][2] = {
        {"/usr/lib/debug/boot/vmlinux-", ""},
        {"/usr/lib/debug/lib/modules/", "/vmlinux"},
        {"/lib/modules/", "/build/vmlinux"},
        {"/boot/vmlinux-", ""},
    };
    AUTO_FREE char *name = mem_format("vmlinux-%s", release);
    search_compressed_names(&search->search, name);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        search_recorded(&search->search, search->id.size, "%s%s%s", places[i][0], release,
                        places[i][1]);
}

struct found_elf find_vmlinux(struct search_target *target, const struct recorded_kernel *kernel,
                              uint64_t *slide)
{
    const char *given = search_options(target)->vmlinux,
               *release = target->origin->facts.kernel_release;
    struct build_id id = recorded_kernel_id(kernel, target->origin);
    struct elf_search search = elf_search_begin(target, GOAL_BINARY, MEMBER_BINARY, id);
    struct vmlinux_check check = {.kernel = kernel};
    search.judge = judge_vmlinux;
    search.context = &check;
    search.may_be_compressed = true;
    if (given)
        search_in(&search.search, NULL, "%s", given);
    if (given && !search.found.image)
        search_target_warn_of_option(target, "--vmlinux");
    search_archive(&search.search);
    elf_search_by_id(&search, "elf");
    search_compressed_names(&search.search, "vmlinux");
    if (release)
        search_installed_vmlinux(&search, release);
    elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
    *slide = check.slide;
    return search.found;
}

static struct verdict judge_module(struct elf_search *search, const struct candidate *file,
                                   const struct elf_image *image)
{
    struct search_target *target = search->search.target;
    if (image->type != ET_REL)
        return unusable("it is no kernel module");
    if (search->id.size || file->is_packed)
        return (struct verdict){0};
    const char *contradiction = layout_contradiction(target, image);
    /* A module says which release it was built for. */
    const char *release = target->origin->facts.kernel_release;
    struct bytes facts = elf_image_contents(image, ".modinfo");
    AUTO_FREE char *wanted = mem_format("vermagic=%s ", release ? release : "");
    if (!contradiction && release && facts.size &&
        !memmem(facts.data, facts.size, wanted, strlen(wanted)))
        contradiction = "it was built for another release of the kernel";
    if (!contradiction && file->path && strcmp(file->path, target->file_path) == 0)
        contradiction = inode_contradiction(target, file);
    return contradiction ? changed(contradiction) : (struct verdict){0};
}

struct found_elf find_kernel_module(struct search_target *target)
{
    struct elf_search search =
        elf_search_begin(target, GOAL_BINARY, MEMBER_BINARY, target->object->build_id);
    search.judge = judge_module;
    search.may_be_compressed = true;
    search_archive(&search.search);
    const char *path = target->file_path, *suffix = strstr(path_base_name(path), ".ko");
    /* perf records "[name]" for a module whose file it did not find. */
    AUTO_FREE char *plain = suffix ? mem_format("%.*s.ko", (int)(suffix - path), path)
                                   : mem_format("%s.ko", target->object->name);
    elf_search_by_id(&search, "elf");
    search_compressed_names(&search.search, path_base_name(plain));
    if (suffix) {
        search_recorded(&search.search, search.id.size, "%s", path);
        search_recorded(&search.search, search.id.size, "%s", plain);
        search_recorded(&search.search, search.id.size, "/usr/lib/debug%s", plain);
    }
    elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
    return search.found;
}
