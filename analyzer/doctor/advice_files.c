#include "analyzer/doctor/advice_files.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/doctor/advice_runtimes.h"
#include "analyzer/doctor/record_again.h"
#include "formats/elf/image.h"

#define DEBUGINFOD "DEBUGINFOD_URLS=https://debuginfod.elfutils.org/ "

static void say_recorded_id(struct advice *advice)
{
    const struct object *object = advice->finding->stored;
    char id[BUILD_ID_TEXT];
    if (object && object->build_id.size)
        say(advice, "The recorded build id is %s.", build_id_format(&object->build_id, id));
}

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_from_a_package(const struct advice *advice)
{
    return matches("/@(usr|lib|lib32|lib64|bin|sbin)/*", advice->path) &&
           !matches("/usr/local/*", advice->path);
}

/* These distributions put their mark on the kernel's release, and Debian's family on the paths of
 * libraries. A container has its own paths and its host's kernel. */
static bool has_rpm_kernel(const struct advice *advice)
{
    return matches("*.@(fc|el|amzn)[0-9]*", advice->observations->kernel_release);
}

static bool has_debian_paths(const struct advice *advice)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    VECTOR_EACH (object, &profile->objects)
        if (matches("*/lib/*-linux-gnu*/*", profile_text(profile, object->path)))
            return true;
    return false;
}

static void fix_by_packing(struct advice *advice)
{
    fix_comment(advice,
                is_archive(advice)
                    ? "Or put the recorded build back on the recording machine, and run "
                      "reflame pack there again."
                    : "Or run reflame pack on the recording machine, and analyze the archive.");
}

static bool asked_debuginfod(const struct advice *advice)
{
    for (size_t i = 0; i < advice->status.step_count; i++)
        if (strstr(advice->status.steps[i].place, "://"))
            return true;
    return false;
}

/* A server finds files by build id, and has only those of distributions. */
static bool debuginfod_may_help(const struct advice *advice)
{
    struct object *object = advice->finding->stored;
    const struct elf_image *image = object && advice->status.found_at ? object_image(object) : NULL;
    return object && (object->build_id.size || (image && image->build_id.size)) &&
           (is_from_a_package(advice) || object->kind == OBJECT_VDSO) && !asked_debuginfod(advice);
}

static void fix_by_folder(struct advice *advice, const char *lead, const char *what)
{
    AUTO_FREE char *text = mem_format("%s %s folder that holds %s", lead,
                                      was_given(advice, "--symbol-dir") ? "another" : "a", what);
    fix_comment(advice, text);
    fix_rerun(advice, "", "--symbol-dir DIR");
}

static void fix_missing_binary(struct advice *advice)
{
    const struct object *object = advice->finding->stored;
    if (object && object->kind == OBJECT_VDSO)
        fix_by_folder(advice, "Name",
                      "a copy of ~/.debug from the recording machine, where perf keeps the vDSO:");
    else if (was_given(advice, "--sysroot"))
        fix_by_folder(advice, "Name", "the recorded build:");
    else
        fix_by_folder(advice, "Name",
                      "the recorded build. For a copy of the whole system, use --sysroot:");
    if (object && object->kind != OBJECT_VDSO && debuginfod_may_help(advice)) {
        fix_comment(advice, "Or fetch the build from its distribution:");
        fix_rerun(advice, DEBUGINFOD, "");
    }
}

static void on_object_missing(struct advice *advice)
{
    say(advice, "This file was not found, so its functions have no names and stacks may end in "
                "it.");
    say_recorded_id(advice);
    say_search(advice, "it", GOAL_BINARY);
    fix_missing_binary(advice);
    fix_by_packing(advice);
}

static void on_resource_limit(struct advice *advice)
{
    say(advice, "reflame ran out of memory, address space or file descriptors while it was opening "
                "one of this object's files. The file itself may be fine.");
    say_search(advice, "the binary", GOAL_BINARY);
    say_search(advice, "its debug file", GOAL_DEBUG_FILE);
    fix_comment(advice, "Raise this shell's limits as far as is allowed, and run reflame again:");
    fix_command(advice, "ulimit -v hard -n hard", NULL);
}

static void on_build_id_mismatch(struct advice *advice)
{
    say(advice, "The file here is not the one that ran: it was rebuilt or upgraded, or this is "
                "another machine. It would give wrong names, so it is not used.");
    say_recorded_id(advice);
    say_search(advice, "it", GOAL_BINARY);
    fix_missing_binary(advice);
    fix_by_packing(advice);
    fix_comment(advice, "Or record again. perf then keeps a copy of the file in ~/.debug:");
    fix_record(advice, OPTIONS("no-buildid", "no-buildid-cache"), NULL);
}

static void on_build_id_unrecorded(struct advice *advice)
{
    if (advice->status.found_at)
        say(advice, "perf recorded no build id, and nothing else shows that the file here is the "
                    "one that ran. It is used; if it differs, its frames are wrong.");
    else
        say(advice,
            "The recording has no build id for it, and the file here is not the one that ran. It "
            "would give wrong names, so it is not used.");
    say_search(advice, "it", GOAL_BINARY);
    if (recorded_option(advice, "buildid-mmap")) {
        say(advice, "--buildid-mmap gave none, so the file has none, or it was not in memory.");
        fix_comment(advice, "Link it with --build-id, and record again.");
    } else {
        fix_comment(advice,
                    "Record again with the build id of each mapping. This needs Linux 5.12:");
        fix_record(advice, OPTIONS("no-buildid", "buildid-mmap"), "--buildid-mmap");
    }
    if (was_given(advice, "--sysroot"))
        return;
    fix_comment(advice, "Or name a copy of the files as they were, or the root that it ran in:");
    fix_rerun(advice, "", "--sysroot DIR");
}

static bool is_installed(const char *package)
{
    AUTO_FREE char *path = mem_format("/usr/share/doc/%s", package);
    return access(path, F_OK) == 0;
}

/* A package that is installed here serves only a file that is this machine's own. False if there is
 * nothing to install. */
static bool fix_by_debug_package(struct advice *advice, bool is_first)
{
    bool is_glibc = matches("*/@(libc|libm|libpthread|ld-linux*|ld|ld64).so*", advice->path);
    struct stat found, own;
    bool is_own = !is_archive(advice) && !was_given(advice, "--sysroot") &&
                  advice->status.found_at && stat(advice->status.found_at, &found) == 0 &&
                  stat(advice->path, &own) == 0 && found.st_size == own.st_size;
    if (is_own && is_glibc && is_installed("libc6-dbg"))
        return false;
    AUTO_FREE char *lead =
        mem_format("%s its debug package%s%s", is_first ? "Install" : "Or install",
                   is_own ? "" : " on the recording machine, and then run reflame pack there",
                   !has_debian_paths(advice) ? "."
                   : is_glibc                ? ":"
                                             : ". This tool is in debian-goodies:");
    fix_comment(advice, lead);
    if (has_debian_paths(advice))
        fix_command(advice,
                    is_glibc ? "sudo apt install libc6-dbg"
                             : "sudo apt install $(find-dbgsym-packages {})",
                    advice->path);
    else if (has_rpm_kernel(advice))
        fix_command(advice, "sudo dnf debuginfo-install \"$(rpm -qf {})\"", advice->path);
    return true;
}

static const char *how_to_keep_names(const struct advice *advice)
{
    switch (finding_toolchain(advice).language) {
    case LANGUAGE_GO:
        return "Or build it without -s and -w in -ldflags, and record again.";
    case LANGUAGE_RUST:
        return "Or build it with debug = 1 and strip = false in its Cargo profile, and record "
               "again.";
    case LANGUAGE_HASKELL:
        return "Or build it with --disable-executable-stripping, and record again.";
    case LANGUAGE_C:
    case LANGUAGE_OCAML:
        return "Or build it with -g and without -s or strip, and record again.";
    default:
        return "Or use a build of the runtime that is not stripped.";
    }
}

static void fix_missing_debug_file(struct advice *advice)
{
    const struct object *object = advice->finding->stored;
    bool is_vdso = object && object->kind == OBJECT_VDSO, asks = debuginfod_may_help(advice);
    if (asks) {
        fix_comment(advice, "Fetch the debug file from its distribution:");
        fix_rerun(advice, DEBUGINFOD, "");
    }
    if ((is_from_a_package(advice) && fix_by_debug_package(advice, !asks)) || asks)
        return;
    fix_by_folder(advice, "Name", "its unstripped copy or its debug file:");
    if (!is_vdso && !is_from_a_package(advice))
        fix_comment(advice, how_to_keep_names(advice));
}

static void on_stripped(struct advice *advice)
{
    const struct object *object = advice->finding->stored;
    if (object && object->kind == OBJECT_SPECIAL) {
        say(advice, "The kernel puts this code into the process, and no file has names for it.");
        fix_comment(advice, "There is nothing to fix.");
        return;
    }
    say(advice, "This file has lost the names of some functions, which are shown by address.");
    say_functions(advice, "No symbol covers");
    say_search(advice, "its debug file", GOAL_DEBUG_FILE);
    fix_missing_debug_file(advice);
}

static void on_debug_info_missing(struct advice *advice)
{
    say(advice, "Its functions have names, but inlined frames and lines are missing: its debug "
                "information was not found.");
    say_search(advice, "its debug file", GOAL_DEBUG_FILE);
    say_search(advice, "what dwz moved out", GOAL_ALT_DWARF);
    say_search(advice, "its split DWARF", GOAL_SPLIT_DWARF);
    for (size_t i = 0; i < advice->status.step_count; i++) {
        if (advice->status.steps[i].goal != GOAL_SPLIT_DWARF)
            continue;
        fix_comment(advice, "Name the folder that holds the .dwo or .dwp files:");
        fix_rerun(advice, "", "--symbol-dir DIR");
        fix_comment(advice, "Or build without -gsplit-dwarf, and record again.");
        return;
    }
    fix_missing_debug_file(advice);
}

static void on_jit_map_missing(struct advice *advice)
{
    say(advice, "This code was generated at run time, and only its runtime can name it.");
    say_search(advice, "a map", GOAL_JIT_MAP);
    say_search(advice, "a dump", GOAL_JIT_DUMP);
    fix_jit_names(advice);
}

static void fix_by_copying_kallsyms(struct advice *advice)
{
    if (was_given(advice, "--kallsyms"))
        say(advice, "The file that --kallsyms names does not serve.");
    fix_comment(advice, "On the recording machine, as root and before it reboots:");
    fix_command(advice, "sudo cat /proc/kallsyms > kallsyms", NULL);
    fix_comment(advice, "Then name that file:");
    fix_rerun(advice, "", "--kallsyms kallsyms");
}

static void on_kernel_symbols_missing(struct advice *advice)
{
    const char *release = advice->observations->kernel_release;
    say(advice,
        "No symbols were found for this code of the recorded kernel%s%s. Those of another "
        "kernel or another boot would give wrong names.",
        *release ? ", Linux " : "", release);
    say_recorded_id(advice);
    say_search(advice, "its symbols", GOAL_KALLSYMS);
    say_search(advice, "its binary", GOAL_BINARY);
    fix_by_copying_kallsyms(advice);
    if (!was_given(advice, "--vmlinux"))
        fix_comment(advice, "Or name the image of that kernel with --vmlinux.");
}

static void on_kernel_addresses_hidden(struct advice *advice)
{
    say(advice, "The kernel showed zeros in place of its addresses (kernel.kptr_restrict), so no "
                "symbol can be placed.");
    say_search(advice, "its symbols", GOAL_KALLSYMS);
    fix_by_copying_kallsyms(advice);
    fix_comment(advice, "Or let perf see the addresses, and record again:");
    fix_command(advice, "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1", NULL);
    fix_record(advice, NULL, NULL);
}

void advise_on_files(struct advice *advice)
{
    static void (*const advisers[CAUSE_COUNT])(struct advice *) = {
        [CAUSE_RESOURCE_LIMIT] = on_resource_limit,
        [CAUSE_OBJECT_MISSING] = on_object_missing,
        [CAUSE_BUILD_ID_MISMATCH] = on_build_id_mismatch,
        [CAUSE_BUILD_ID_UNRECORDED] = on_build_id_unrecorded,
        [CAUSE_STRIPPED] = on_stripped,
        [CAUSE_DEBUG_INFO_MISSING] = on_debug_info_missing,
        [CAUSE_JIT_MAP_MISSING] = on_jit_map_missing,
        [CAUSE_KERNEL_SYMBOLS_MISSING] = on_kernel_symbols_missing,
        [CAUSE_KERNEL_ADDRESSES_HIDDEN] = on_kernel_addresses_hidden,
    };
    if (advisers[advice->finding->cause])
        advisers[advice->finding->cause](advice);
}
