/* Advice on files that are missing, wrong, or without names. */
#include <fnmatch.h>

#include "analyzer/doctor/wording.h"

#define DEBUGINFOD "DEBUGINFOD_URLS=https://debuginfod.elfutils.org/ "

static void say_recorded_id(struct wording *wording)
{
    const struct object *object = wording->finding->stored;
    char id[BUILD_ID_TEXT];
    if (object && object->build_id.size)
        say(wording, "The recorded build id is %s.", build_id_format(&object->build_id, id));
}

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_from_a_package(const struct wording *wording)
{
    return matches("/@(usr|lib|lib32|lib64|bin|sbin)/*", wording->path) &&
           !matches("/usr/local/*", wording->path);
}

/* These distributions put their mark on the kernel's release, and Debian's family on the paths of
 * libraries. A container has its own paths and its host's kernel. */
static bool has_rpm_kernel(const struct wording *wording)
{
    return matches("*.@(fc|el|amzn)[0-9]*", wording->examination->kernel_release);
}

static bool has_debian_paths(const struct wording *wording)
{
    const struct profile *profile = wording->diagnosis->patient.profile;
    VECTOR_EACH (object, &profile->objects)
        if (matches("*/lib/*-linux-gnu*/*", profile_text(profile, object->path)))
            return true;
    return false;
}

static void fix_by_packing(struct wording *wording)
{
    fix_comment(wording, "Or run reflame pack on the recording machine, and analyze the archive.");
}

static void fix_missing_binary(struct wording *wording)
{
    const struct object *object = wording->finding->stored;
    if (object && object->kind == OBJECT_VDSO)
        fix_comment(wording, "Name a copy of ~/.debug from the recording machine, where perf keeps "
                             "the vDSO:");
    else
        fix_comment(wording, "Name a folder that holds the recorded build. For a copy of the whole "
                             "system, use --sysroot:");
    fix_rerun(wording, "", "--symbol-dir DIR");
    if (object && object->build_id.size && is_from_a_package(wording)) {
        fix_comment(wording, "Or fetch the build from its distribution:");
        fix_rerun(wording, DEBUGINFOD, "");
    }
}

static void on_object_missing(struct wording *wording)
{
    say(wording, "This file was not found, so its functions have no names and stacks may end in "
                 "it.");
    say_recorded_id(wording);
    say_search(wording, "it", GOAL_BINARY);
    fix_missing_binary(wording);
    fix_by_packing(wording);
}

static void on_build_id_mismatch(struct wording *wording)
{
    say(wording, "The file here is not the one that ran: it was rebuilt or upgraded, or this is "
                 "another machine. It would give wrong names, so it is not used.");
    say_recorded_id(wording);
    say_search(wording, "it", GOAL_BINARY);
    fix_missing_binary(wording);
    fix_by_packing(wording);
    fix_comment(wording, "Or record again. perf then keeps a copy of the file in ~/.debug:");
    fix_record(wording, OPTIONS("no-buildid", "no-buildid-cache"), NULL);
}

static void on_build_id_unrecorded(struct wording *wording)
{
    if (wording->status.found_at)
        say(wording, "perf recorded no build id, and nothing else shows that the file here is the "
                     "one that ran. It is used; if it differs, its frames are wrong.");
    else
        say(wording,
            "The recording has no build id for it, and the file here is not the one that ran. It "
            "would give wrong names, so it is not used.");
    say_search(wording, "it", GOAL_BINARY);
    fix_comment(wording, "Record again with the build id of each mapping. This needs Linux 5.12:");
    fix_record(wording, OPTIONS("no-buildid", "buildid-mmap"), "--buildid-mmap");
    fix_comment(wording, "Or name a copy of the files as they were, or the root that it ran in:");
    fix_rerun(wording, "", "--sysroot DIR");
}

static void fix_by_debug_package(struct wording *wording)
{
    if (!has_debian_paths(wording)) {
        fix_comment(wording, "Or install its debug package.");
        if (has_rpm_kernel(wording))
            fix_command(wording, "sudo dnf debuginfo-install \"$(rpm -qf {})\"", wording->path);
    } else if (matches("*/@(libc|libm|libpthread|ld-linux*|ld|ld64).so*", wording->path)) {
        fix_comment(wording, "Or install its debug package:");
        fix_command(wording, "sudo apt install libc6-dbg", NULL);
    } else {
        fix_comment(wording, "Or install its debug package, with this tool from debian-goodies:");
        fix_command(wording, "sudo apt install $(find-dbgsym-packages {})", wording->path);
    }
}

static void fix_missing_debug_file(struct wording *wording)
{
    const struct object *object = wording->finding->stored;
    bool is_vdso = object && object->kind == OBJECT_VDSO;
    if (!is_vdso && !is_from_a_package(wording)) {
        fix_comment(wording, "Name a folder that holds its unstripped copy or its debug file:");
        fix_rerun(wording, "", "--symbol-dir DIR");
        fix_comment(wording, "Or build it with -g and without -s or strip, and record again.");
        return;
    }
    fix_comment(wording, "Fetch the debug file from its distribution:");
    fix_rerun(wording, DEBUGINFOD, "");
    if (!is_vdso)
        fix_by_debug_package(wording);
}

static void on_stripped(struct wording *wording)
{
    const struct object *object = wording->finding->stored;
    if (object && object->kind == OBJECT_SPECIAL) {
        say(wording, "The kernel puts this code into the process, and no file has names for it.");
        fix_comment(wording, "There is nothing to fix.");
        return;
    }
    say(wording, "This file has lost the names of some functions, which are shown by address.");
    say_culprits(wording, "No symbol covers");
    say_search(wording, "its debug file", GOAL_DEBUG_FILE);
    fix_missing_debug_file(wording);
}

static void on_debug_info_missing(struct wording *wording)
{
    say(wording, "Its functions have names, but inlined frames and lines are missing: its debug "
                 "information was not found.");
    say_search(wording, "its debug file", GOAL_DEBUG_FILE);
    say_search(wording, "what dwz moved out", GOAL_ALT_DWARF);
    say_search(wording, "its split DWARF", GOAL_SPLIT_DWARF);
    for (size_t i = 0; i < wording->status.step_count; i++) {
        if (wording->status.steps[i].goal != GOAL_SPLIT_DWARF)
            continue;
        fix_comment(wording, "Name the folder that holds the .dwo or .dwp files:");
        fix_rerun(wording, "", "--symbol-dir DIR");
        fix_comment(wording, "Or build without -gsplit-dwarf, and record again.");
        return;
    }
    fix_missing_debug_file(wording);
}

static void on_jit_map_missing(struct wording *wording)
{
    say(wording, "This code was generated at run time, and only its runtime can name it.");
    say_search(wording, "a map", GOAL_JIT_MAP);
    say_search(wording, "a dump", GOAL_JIT_DUMP);
    fix_comment(wording, "Have the runtime write its map, and record again:");
    fix_comment(wording, "  node --perf-basic-prof");
    fix_comment(wording, "  java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit");
    fix_comment(wording, "  python -X perf");
    fix_comment(wording, "  DOTNET_PerfMapEnabled=1 dotnet");
    fix_by_packing(wording);
}

static void fix_by_copying_kallsyms(struct wording *wording)
{
    fix_comment(wording, "On the recording machine, before it reboots:");
    fix_command(wording, "sudo cat /proc/kallsyms > kallsyms", NULL);
    fix_comment(wording, "Then name that file:");
    fix_rerun(wording, "", "--kallsyms kallsyms");
}

static void on_kernel_symbols_missing(struct wording *wording)
{
    const char *release = wording->examination->kernel_release;
    say(wording,
        "No symbols were found for this code of the recorded kernel%s%s. Those of another "
        "kernel or another boot would give wrong names.",
        *release ? ", Linux " : "", release);
    say_recorded_id(wording);
    say_search(wording, "its symbols", GOAL_KALLSYMS);
    say_search(wording, "its binary", GOAL_BINARY);
    fix_by_copying_kallsyms(wording);
    fix_comment(wording, "Or name the image of that kernel with --vmlinux.");
}

static void on_kernel_addresses_hidden(struct wording *wording)
{
    say(wording, "The kernel showed zeros in place of its addresses (kernel.kptr_restrict), so no "
                 "symbol can be placed.");
    say_search(wording, "its symbols", GOAL_KALLSYMS);
    fix_by_copying_kallsyms(wording);
    fix_comment(wording, "Or let perf see the addresses, and record again:");
    fix_command(wording, "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1", NULL);
    fix_record(wording, NULL, NULL);
}

void advise_on_files(struct wording *wording)
{
    static void (*const advisers[CAUSE_COUNT])(struct wording *) = {
        [CAUSE_OBJECT_MISSING] = on_object_missing,
        [CAUSE_BUILD_ID_MISMATCH] = on_build_id_mismatch,
        [CAUSE_BUILD_ID_UNRECORDED] = on_build_id_unrecorded,
        [CAUSE_STRIPPED] = on_stripped,
        [CAUSE_DEBUG_INFO_MISSING] = on_debug_info_missing,
        [CAUSE_JIT_MAP_MISSING] = on_jit_map_missing,
        [CAUSE_KERNEL_SYMBOLS_MISSING] = on_kernel_symbols_missing,
        [CAUSE_KERNEL_ADDRESSES_HIDDEN] = on_kernel_addresses_hidden,
    };
    if (advisers[wording->finding->cause])
        advisers[wording->finding->cause](wording);
}
