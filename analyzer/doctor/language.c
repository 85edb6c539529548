#include "analyzer/doctor/language.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "formats/elf/image.h"

static const struct {
    const char *pattern; /* Of the base name. */
    enum language language;
} runtime_files[] = {
    {"@(node|nodejs|libnode.so*)", LANGUAGE_NODE},
    {"@(java|javac|libjvm.so)", LANGUAGE_JAVA},
    {"?(lib)python[23]*", LANGUAGE_PYTHON},
    {"beam?(.smp)", LANGUAGE_ERLANG},
    {"@(dotnet|libcoreclr.so)", LANGUAGE_DOTNET},
    {"?(lib)luajit*", LANGUAGE_LUAJIT},
    {"?(lib)php*([-0-9.]|fpm|cgi|so)", LANGUAGE_PHP},
    {"?(lib)ruby*([-0-9.]|so)", LANGUAGE_RUBY},
    {"libHS*", LANGUAGE_HASKELL},
};

/* Strings that a language's runtime puts into every program. */
static const struct {
    const char *section, *text;
    enum language language;
} marks[] = {
    {".rodata", "GHC RTS", LANGUAGE_HASKELL},
    {".rodata", "OCAMLRUNPARAM", LANGUAGE_OCAML},
    {".comment", "rustc version", LANGUAGE_RUST},
    {".rodata", "RUST_BACKTRACE", LANGUAGE_RUST},
};

static unsigned number_after(const char *path, const char *prefix)
{
    const char *found = strstr(path, prefix);
    return found ? strtoul(found + strlen(prefix), NULL, 10) % 1000 : 0;
}

static unsigned version_in(const char *path, const char *name, enum language language)
{
    if (language == LANGUAGE_PYTHON && number_after(name, "python3."))
        return 300 + number_after(name, "python3.");
    if (language == LANGUAGE_PYTHON && strstr(name, "python2"))
        return 207;
    if (language == LANGUAGE_JAVA)
        return number_after(path, "/java-") ?: number_after(path, "jdk-") ?: number_after(path, "jdk");
    return 0;
}

struct toolchain toolchain_of_path(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (size_t i = 0; i < COUNT_OF(runtime_files); i++) {
        enum language language = runtime_files[i].language;
        if (fnmatch(runtime_files[i].pattern, name, FNM_EXTMATCH) == 0)
            return (struct toolchain){.language = language,
                                      .version = version_in(path, name, language)};
    }
    return (struct toolchain){.language = LANGUAGE_C};
}

struct toolchain toolchain_of(struct object *object)
{
    struct toolchain toolchain = toolchain_of_path(object ? object->path : "");
    const struct elf_image *image = object ? object_image(object) : NULL;
    if (toolchain.language != LANGUAGE_C || !image)
        return toolchain;
    if (elf_image_section(image, ".gopclntab") || elf_image_section(image, ".go.buildinfo") ||
        elf_image_section(image, ".note.go.buildid"))
        return (struct toolchain){.language = LANGUAGE_GO};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        struct bytes bytes = elf_image_contents(image, marks[i].section);
        if (bytes.size && memmem(bytes.data, bytes.size, marks[i].text, strlen(marks[i].text)))
            return (struct toolchain){.language = marks[i].language};
    }
    return toolchain;
}
