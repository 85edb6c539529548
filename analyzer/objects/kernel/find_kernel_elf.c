#include "analyzer/objects/elf_search.h"
#include "analyzer/objects/find.h"
#include "analyzer/objects/kernel/kernel.h"
#include "analyzer/objects/pack/packed.h"
#include "analyzer/objects/sameness.h"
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

static struct verdict judge_vmlinux(struct elf_search *search,
                                    const struct candidate *file __attribute__((unused)),
                                    const struct elf_image *image)
{
    struct object_state *state = search->search.state;
    const char *contradiction = search->id.size ? NULL : layout_contradiction(state, image);
    uint64_t address;
    if (contradiction)
        return changed(contradiction);
    if (!find_symbol(image, kernel_reference_symbol(state), &address))
        return unusable("it has no symbols of a kernel");
    if (!state->mapping.offset)
        return unusable("the recording does not say where the kernel lay");
    uint64_t slide = state->mapping.offset - address;
    if (!is_kernel_slide(slide))
        return changed("its addresses do not fit the recorded kernel's");
    state->kernel_names->elf_slide = slide;
    return (struct verdict){0};
}

static void search_compressed_names(struct search *search, const char *name)
{
    struct symbol_dirs *dirs = &search->state->origin->store->symbol_dirs;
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

static struct found_elf find_vmlinux(struct object_state *state)
{
    const char *given = options_of(state)->vmlinux, *release = state->origin->facts.kernel_release;
    struct build_id id = kernel_build_id(state);
    struct elf_search search = elf_search_begin(state, GOAL_BINARY, MEMBER_BINARY, id);
    search.judge = judge_vmlinux;
    search.may_be_compressed = true;
    if (given)
        search_in(&search.search, NULL, "%s", given);
    if (given && !search.found.image)
        object_warn_of_last_step(state, "--vmlinux");
    search_archive(&search.search);
    elf_search_by_id(&search, "elf");
    search_compressed_names(&search.search, "vmlinux");
    if (release)
        search_installed_vmlinux(&search, release);
    elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
    return search.found;
}

static struct verdict judge_module(struct elf_search *search, const struct candidate *file,
                                   const struct elf_image *image)
{
    struct object_state *state = search->search.state;
    if (image->type != ET_REL)
        return unusable("it is no kernel module");
    if (search->id.size || file->is_packed)
        return (struct verdict){0};
    const char *contradiction = layout_contradiction(state, image);
    /* A module says which release it was built for. */
    const char *release = state->origin->facts.kernel_release;
    struct bytes facts = elf_image_contents(image, ".modinfo");
    AUTO_FREE char *wanted = mem_format("vermagic=%s ", release ? release : "");
    if (!contradiction && release && facts.size &&
        !memmem(facts.data, facts.size, wanted, strlen(wanted)))
        contradiction = "it was built for another release of the kernel";
    if (!contradiction && file->path && strcmp(file->path, state->file_path) == 0)
        contradiction = inode_contradiction(state, file);
    return contradiction ? changed(contradiction) : (struct verdict){0};
}

static struct found_elf find_module(struct object_state *state)
{
    struct elf_search search =
        elf_search_begin(state, GOAL_BINARY, MEMBER_BINARY, state->object.build_id);
    search.judge = judge_module;
    search.may_be_compressed = true;
    search_archive(&search.search);
    const char *path = state->file_path, *suffix = strstr(path_base_name(path), ".ko");
    /* perf records "[name]" for a module whose file it did not find. */
    AUTO_FREE char *plain = suffix ? mem_format("%.*s.ko", (int)(suffix - path), path)
                                   : mem_format("%s.ko", state->object.name);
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

void find_kernel_elf(struct object_state *state)
{
    if (state->object.kind == OBJECT_KERNEL) {
        state->binary = find_vmlinux(state);
    } else if (state->mapping.start) {
        state->binary = find_module(state);
        state->debug = find_debug_file(state);
        state->kernel_names->elf_slide = state->mapping.start;
    }
}
