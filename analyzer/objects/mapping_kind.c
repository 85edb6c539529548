#include "analyzer/objects/mapping_kind.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

static const char deleted[] = " (deleted)";

bool is_jitdump_path(const char *path)
{
    return text_ends_with(path, ".dump") && text_starts_with(path_base_name(path), "jit-");
}

bool is_injected_path(const char *path)
{
    return text_ends_with(path, ".so") && text_starts_with(path_base_name(path), "jitted-");
}

static bool is_anonymous(const struct recorded_mapping *mapping)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[heap]", "[stack",    "[anon"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(mapping->path, prefixes[i]))
            return true;
    /* Some compilers write code through one mapping of a memory file and run it from another. */
    return !*mapping->path ||
           (text_starts_with(mapping->path, "/memfd:") && !mapping->build_id.size);
}

static enum object_kind kernel_mapping_kind(const char *path)
{
    if (text_starts_with(path, "[guest"))
        return OBJECT_SPECIAL;
    bool is_kernel = text_starts_with(path, "[kernel") || text_ends_with(path, "_text") ||
                     text_ends_with(path, "_stext");
    return is_kernel ? OBJECT_KERNEL : OBJECT_MODULE;
}

enum object_kind mapping_kind(const struct recorded_mapping *mapping)
{
    const char *path = mapping->path;
    if (mapping->is_symbol)
        return OBJECT_KERNEL_SYMBOL;
    if (mapping->is_kernel)
        return kernel_mapping_kind(path);
    if (is_anonymous(mapping) || is_jitdump_path(path))
        return OBJECT_JIT;
    if (text_starts_with(path, "[vdso"))
        return OBJECT_VDSO;
    /* "//toolong" and "//enomem" stand for a path that the kernel could not write out. */
    return *path == '[' || text_starts_with(path, "//") ? OBJECT_SPECIAL : OBJECT_FILE;
}

const char *path_of_file(struct arena *arena, const char *path)
{
    return text_ends_with(path, deleted)
               ? arena_strndup(arena, path, strlen(path) - strlen(deleted))
               : path;
}

/* As the kernel spells it: "/lib/modules/.../snd-pcm.ko.xz" is snd_pcm. */
static const char *name_of_module(struct arena *arena, const char *path)
{
    char *name = arena_strdup(arena, path_base_name(path));
    char *suffix = strstr(name, ".ko");
    if (suffix)
        *suffix = '\0';
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

const char *name_of_object(struct arena *arena, enum object_kind kind, const char *file_path)
{
    if (kind == OBJECT_KERNEL)
        return "kernel";
    if (kind == OBJECT_KERNEL_SYMBOL)
        return file_path;
    if (*file_path == '[')
        return arena_strndup(arena, file_path + 1, strcspn(file_path + 1, "]"));
    if (kind == OBJECT_MODULE)
        return name_of_module(arena, file_path);
    return path_base_name(file_path);
}

bool is_library_name(const char *name)
{
    return text_ends_with(name, ".so") || strstr(name, ".so.");
}
