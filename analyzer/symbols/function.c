#include "analyzer/symbols/function.h"

#include "formats/names/demangle.h"

const char *function_source_name(enum function_source source)
{
    static const char *const names[SOURCE_COUNT] = {
        [SOURCE_DYNSYM] = "dynsym",
        [SOURCE_SYMTAB] = "symtab",
        [SOURCE_DEBUGDATA] = "debugdata",
        [SOURCE_GOPCLNTAB] = "gopclntab",
        [SOURCE_PLT] = "plt",
    };
    return names[source];
}

void write_function_name(struct writer *out, const struct function *function, bool all_versions,
                         bool signature)
{
    write_demangled(out, function->alias.name, function->alias.length, signature);
    if (function->source == SOURCE_PLT) {
        write_text(out, "@plt");
    } else if (function->version && (function->alias.old_version || all_versions)) {
        write_text(out, function->alias.old_version ? "@" : "@@");
        write_text(out, function->version);
    }
}
