#include "formats/names/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/memory.h"
#include "formats/names/cost.h"
#include "formats/names/java.h"
#include "formats/names/parameters.h"

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *context);

struct demangling {
    struct writer text;
    jmp_buf too_long;
};

static void collect(const char *text, size_t length, void *context)
{
    struct demangling *demangling = context;
    if (demangling->text.size + length > MAX_DEMANGLED_LENGTH)
        longjmp(demangling->too_long, 1);
    write_bytes(&demangling->text, text, length);
}

static bool run(demangler *demangle, const char *name, int options, struct demangling *demangling)
{
    if (setjmp(demangling->too_long))
        return false;
    return demangle(name, options, collect, demangling);
}

/* A demangler may fail after it has produced text, and `out` may be a file. */
static bool write_with(struct writer *out, demangler *demangle, const char *name, int options)
{
    struct demangling demangling;
    demangling.text = (struct writer){0};
    bool done = run(demangle, name, options, &demangling) && demangling.text.size;
    if (done)
        write_bytes(out, demangling.text.data, demangling.text.size);
    writer_free(&demangling.text);
    return done;
}

static bool write_d(struct writer *out, const char *name, bool signature)
{
    AUTO_FREE char *text = d_name_is_costly(name) ? NULL : dlang_demangle(name, DMGL_DLANG);
    if (text)
        write_bytes(out, text,
                    signature ? strlen(text) : length_without_parameters(text, strlen(text)));
    return text;
}

static bool write_rust_v0(struct writer *out, const char *name)
{
    AUTO_FREE char *trial = mem_strdup(name);
    CLEANUP(writer_free) struct writer ignored = {0};
    if (rust_name_spoil_large_binders(trial) &&
        !write_with(&ignored, rust_demangle_callback, trial, 0))
        return false;
    return write_with(out, rust_demangle_callback, name, 0);
}

static bool write_cpp(struct writer *out, char *name, bool signature)
{
    const int options =
        DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (signature ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    if (signature) /* With parameters, the demangler would print a clone's suffix too. */
        *strchrnul(name, '.') = '\0';
    return !cpp_name_is_costly(name, options) &&
           write_with(out, cplus_demangle_v3_callback, name, options);
}

bool write_if_mangled(struct writer *out, const char *name, size_t length, bool signature)
{
    if (length < 3 || length > MAX_MANGLED_LENGTH ||
        !(name[0] == 'L' || (name[0] == '_' && strchr("ZRD", name[1]))))
        return false;
    char whole[MAX_MANGLED_LENGTH + 1];
    memcpy(whole, name, length);
    whole[length] = '\0';
    if (name[0] == 'L')
        return write_if_java(out, whole, signature);
    if (name[1] == 'D')
        return write_d(out, whole, signature);
    if (name[1] == 'R')
        return write_rust_v0(out, whole);
    /* Rust's legacy names are also valid C++ names, which end in a hash. */
    return write_with(out, rust_demangle_callback, whole, 0) || write_cpp(out, whole, signature);
}
