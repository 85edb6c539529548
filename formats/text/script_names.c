#include "formats/text/script_names.h"

#include "formats/names/demangle.h"
#include "formats/names/parameters.h"

#define KERNEL_HALF 0xffff000000000000

static struct span base_name(struct span path)
{
    const char *slash = span_is_empty(path) ? NULL : memrchr(path.start, '/', span_length(path));
    path.start = slash ? slash + 1 : path.start;
    span_take_suffix(&path, " (deleted)");
    return path;
}

/* "vmlinux", "vmlinux-6.1.0" or "vmlinux.debug", but no program such as "vmlinux-tool". */
static bool is_vmlinux(struct span name)
{
    return span_take_prefix(&name, "vmlinux") &&
           (span_is_empty(name) || *name.start == '.' ||
            (span_take_prefix(&name, "-") && !span_is_empty(name) && is_digit(*name.start)));
}

static bool is_kernel_image(struct span path)
{
    return span_starts_with(path, "[kernel.") || span_starts_with(path, "[guest.kernel.") ||
           is_vmlinux(base_name(path)) || span_equals(path, "[kernel]") ||
           span_equals(path, "/proc/kcore");
}

static bool starts_with_any(struct span text, const char *const *starts)
{
    while (*starts && !span_starts_with(text, *starts))
        starts++;
    return *starts;
}

/* Any other name in brackets is a kernel module's. */
static bool is_user_region(struct span path)
{
    return starts_with_any(path, (const char *const[]){"[vdso", "[vsyscall", "[vectors", "[sigpage",
                                                       "[uprobes", NULL});
}

static bool is_kernel_module(struct span path)
{
    struct span name = base_name(path);
    (void)(span_take_suffix(&name, ".xz") || span_take_suffix(&name, ".gz") ||
           span_take_suffix(&name, ".zst") || span_take_suffix(&name, ".debug"));
    return span_starts_with(path, "[") || span_starts_with(path, "bpf_prog_") ||
           span_ends_with(name, ".ko");
}

static bool is_numbered(struct span name, const char *prefix, const char *suffix)
{
    return span_take_prefix(&name, prefix) && span_take_suffix(&name, suffix) &&
           !span_is_empty(name) && is_digit(*name.start);
}

/* perf names anonymous memory after its JIT map, and `reflame script` as it was recorded. */
static bool is_jit(struct span path)
{
    struct span name = base_name(path);
    return is_numbered(name, "perf-", ".map") || is_numbered(name, "jitted-", ".so") ||
           is_numbered(name, "jit-", ".dump") ||
           starts_with_any(
               path, (const char *const[]){"[JIT]", "//anon", "/dev/zero", "/anon_hugepage",
                                           "/SYSV", "/memfd:", "[heap]", "[stack", "[anon", NULL});
}

static bool is_unnamed(struct span symbol)
{
    return span_is_empty(symbol) || span_equals(symbol, NAME_UNKNOWN);
}

enum frame_kind script_frame_kind(const struct script_frame *frame)
{
    struct span name = base_name(frame->object);
    if (span_equals(frame->symbol, NAME_TRUNCATED) || span_equals(frame->symbol, NAME_SKIPPED))
        return FRAME_GAP;
    if (span_is_empty(name) && is_unnamed(frame->symbol))
        return FRAME_UNKNOWN;
    if (is_jit(frame->object))
        return FRAME_JIT;
    if (is_user_region(frame->object))
        return FRAME_LIBRARY;
    if (frame->address >= KERNEL_HALF || is_kernel_image(frame->object) ||
        is_kernel_module(frame->object))
        return FRAME_KERNEL;
    return span_ends_with(name, ".so") || span_find(name, ".so.") ? FRAME_LIBRARY : FRAME_PROGRAM;
}

static void write_object_name(struct writer *out, struct span object)
{
    struct span name = base_name(object);
    if (span_is_empty(name))
        write_text(out, NAME_UNKNOWN);
    else if (is_kernel_image(object))
        write_text(out, "[kernel]");
    else
        write_format(out, span_starts_with(object, "[") ? "%.*s" : "[%.*s]", (int)span_length(name),
                     name.start);
}

/* "Ljava/io/File;.list(I)V": a class comes first. A map may cut the name anywhere. */
static bool is_java_method(struct span symbol)
{
    const char *at = symbol.start;
    while (at < symbol.end && !strchr("/;:( ", *at))
        at++;
    return span_starts_with(symbol, "L") && at < symbol.end && (*at == '/' || *at == ';');
}

/* As stackcollapse-perf.pl shortens it, which flamegraph.pl's Java colours rely on. */
static void write_java_method(struct writer *out, struct span symbol, bool keep_prefix)
{
    const char *open = span_find(symbol, "(");
    symbol.end = open ? open : symbol.end;
    symbol.start += !keep_prefix && span_find(symbol, "/");
    write_bytes(out, symbol.start, span_length(symbol));
}

/* perf may take a Rust name for C++, and print "_$LT$T$GT$::f::h0123456789abcdef". Mangled again,
 * it is read rightly. */
static bool write_if_half_demangled(struct writer *out, struct span symbol)
{
    size_t ending = strlen("::h0123456789abcdef");
    if (span_length(symbol) <= ending)
        return false;
    struct span hash = {symbol.end - ending, symbol.end};
    uint64_t number;
    if (!span_take_prefix(&hash, "::h") || !span_to_hex(hash, &number))
        return false;
    CLEANUP(writer_free) struct writer mangled = {0};
    write_text(&mangled, "_ZN");
    while (!span_is_empty(symbol)) {
        const char *colons = span_find(symbol, "::");
        struct span part = {symbol.start, colons ? colons : symbol.end};
        write_decimal(&mangled, span_length(part));
        write_bytes(&mangled, part.start, span_length(part));
        symbol.start = part.end;
        span_take_prefix(&symbol, "::");
    }
    write_char(&mangled, 'E');
    return write_if_mangled(out, mangled.data, mangled.size, false);
}

static void write_function(struct writer *out, struct span symbol, bool signature)
{
    size_t length = span_length(symbol);
    if (!write_if_mangled(out, symbol.start, length, signature) &&
        !write_if_half_demangled(out, symbol))
        write_bytes(out, symbol.start,
                    signature ? length_without_clone_suffixes(symbol.start, length)
                              : length_without_parameters(symbol.start, length));
}

/* perf reads the symbols of `perf inject --jit` files as it reads any, and so demangles a JVMTI
 * name to "java.lang.String.indexOf(int)". Gives the parenthesis, or NULL for any other name. */
static const char *find_java_parameters(const struct script_frame *frame)
{
    struct span name = {frame->symbol.start, span_find(frame->symbol, "(")};
    bool is_java = name.end && span_ends_with(frame->symbol, ")") && span_find(name, ".") &&
                   !span_find(name, " ") && !span_find(name, ":") &&
                   span_starts_with(base_name(frame->object), "jitted-");
    return is_java ? name.end : NULL;
}

/* A JIT's names are free text, and stay as they are in a recording. */
static void write_jit_name(struct writer *out, const struct script_frame *frame,
                           const struct text_options *options)
{
    struct span symbol = frame->symbol;
    if (write_if_mangled(out, symbol.start, span_length(symbol), options->signatures))
        return;
    if (is_java_method(symbol)) {
        write_java_method(out, symbol, options->keep_java_prefix);
        return;
    }
    if (!options->signatures)
        symbol.end = find_java_parameters(frame) ?: symbol.end;
    write_bytes(out, symbol.start, span_length(symbol));
}

void write_script_name(struct writer *out, const struct script_frame *frame, enum frame_kind kind,
                       const struct text_options *options)
{
    struct span symbol = frame->symbol;
    const char *at =
        kind == FRAME_JIT || span_ends_with(symbol, "]") ? NULL : span_find(symbol, "@");
    struct span suffix = {at && at > symbol.start ? at : symbol.end, symbol.end};
    if (is_unnamed(symbol))
        write_object_name(out, frame->object);
    else if (kind == FRAME_JIT)
        write_jit_name(out, frame, options);
    else
        write_function(out, (struct span){symbol.start, suffix.start}, options->signatures);
    if (options->symbol_versions || !span_starts_with(suffix, "@@"))
        write_bytes(out, suffix.start, span_length(suffix));
}

bool take_jit_inline(struct span *symbol, struct span *inner)
{
    if (!is_java_method(*symbol))
        return false;
    for (const char *at = symbol->end; at - symbol->start > 2; at--) {
        struct span outer = {symbol->start, at};
        if (at < symbol->end && span_take_suffix(&outer, "->")) {
            *inner = (struct span){at, symbol->end};
            *symbol = outer;
            return true;
        }
    }
    return false;
}
