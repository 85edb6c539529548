#include "analyzer/doctor/advice_stacks.h"

#include "analyzer/doctor/advice_dumps.h"
#include "analyzer/doctor/advice_recording.h"
#include "analyzer/doctor/advice_runtimes.h"
#include "analyzer/doctor/record_again.h"
#include "base/shell.h"
#include "base/text.h"

enum {
    GO_DUMP_SIZE = 32768, /* Stitching does little for Go, whose stacks move as they grow. */
    FEW_IN_KERNEL = 20,   /* One sample in this many. */
};

static bool is_go_program(const struct advice *advice)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    uint64_t in_go = 0;
    AUTO_FREE uint64_t *leaves = count_leaves_by_object(profile);
    for (size_t i = 0; i < profile->objects.count; i++)
        if (leaves[i] > advice->finding->samples / 4 &&
            toolchain_of(advice->diagnosis->stored[i]).language == LANGUAGE_GO)
            in_go += leaves[i];
    return in_go;
}

static void on_no_call_graph(struct advice *advice)
{
    if (was_recorded_with(advice, "none"))
        say(advice, "perf recorded the sampled address alone, so no frame has a caller.");
    else
        say(advice, "perf recorded the user's callers but not the kernel's.");
    fix_comment(advice, "Record with stack dumps:");
    if (is_go_program(advice))
        fix_compressed(advice, GO_DUMP_SIZE);
    else
        fix_by_recording_dumps(advice);
}

static bool is_generated(const struct advice *advice)
{
    return advice->finding->stored && advice->finding->stored->kind == OBJECT_JIT;
}

/* False if the object is not Haskell's. */
static bool fix_haskell(struct advice *advice, enum language language)
{
    if (language != LANGUAGE_HASKELL)
        return false;
    say(advice, "This is Haskell, which keeps its own stack on the heap. perf does not copy that.");
    fix_comment(advice, "No option of perf helps. For callers, use the profiler of GHC: build with "
                        "-prof, and run with +RTS -p.");
    return true;
}

static void on_no_frame_pointer(struct advice *advice)
{
    say(advice, "This code keeps no frame pointer, which `perf record -g` needs to find callers.");
    say_functions(advice, advice->status.found_at && !is_generated(advice)
                              ? "Its unwind tables or its code show none in"
                              : "The chain leads to no return address after");
    enum language language = finding_toolchain(advice).language;
    if (is_generated(advice)) {
        fix_jit_stacks(advice);
    } else if (language == LANGUAGE_GO) {
        fix_comment(advice,
                    "Go keeps frame pointers except in leaf functions that need no frame, so "
                    "one caller is missing here. No recording has everything: dumps show "
                    "that caller, but not the goroutine for which the runtime is working.");
    } else if (!fix_haskell(advice, language)) {
        fix_comment(advice, "Record stack dumps, which need no frame pointers:");
        fix_by_recording_dumps(advice);
        fix_by_building(advice, language, "Or build the code", "");
    }
}

static void fix_by_unwind_tables(struct advice *advice)
{
    enum language language = finding_toolchain(advice).language;
    if (fix_haskell(advice, language))
        return;
    if (language == LANGUAGE_GO) {
        fix_comment(advice, "Record chains. Go keeps frame pointers:");
        fix_call_graph(advice, "fp");
    } else if (language == LANGUAGE_RUST) {
        fix_comment(advice, "Build it with -C force-unwind-tables=yes in RUSTFLAGS, and give "
                            "assembly code .cfi directives.");
    } else if (language != LANGUAGE_C && language != LANGUAGE_PYTHON) {
        fix_comment(advice, "No option of perf helps: this code of the runtime follows no calling "
                            "convention that can be unwound.");
    } else {
        fix_comment(advice, "Build it with -fasynchronous-unwind-tables, and give assembly code "
                            ".cfi directives.");
        if (advice->status.debug_found_at)
            return;
        fix_comment(advice,
                    "Or, if a debug file holds its symbols or .debug_frame, name the folder:");
        fix_rerun(advice, "", "--symbol-dir DIR");
    }
}

static void on_no_unwind_info(struct advice *advice)
{
    if (is_generated(advice))
        say(advice, "Generated code has no unwind tables, and this kept no frame pointer.");
    else
        say(advice, "Neither unwind tables, nor reading the code, nor a frame pointer gave a "
                    "caller that checks out.");
    say_functions(advice, "The stacks end in");
    if (advice->status.is_unverified)
        say(advice, "perf recorded no build id, so this may also be another build of the file.");
    if (is_generated(advice)) {
        fix_jit_stacks(advice);
    } else if (!advice->finding->stored) {
        fix_comment(advice, "reflame cannot unwind the dumps of this machine. Record chains:");
        fix_call_graph(advice, "fp");
    } else {
        fix_by_unwind_tables(advice);
    }
}

static void on_analysis_limit(struct advice *advice)
{
    say(advice,
        "No unwind table covers this code, and no frame pointer gave a caller. Reading the code "
        "was given up, because it shows no ordinary functions within the limits of the analysis.");
    if (finding_toolchain(advice).language == LANGUAGE_C)
        say(advice, "Code from a runtime that keeps its own stack looks like this. perf does not "
                    "copy that stack, so only the runtime's own profiler can show these callers.");
    say_functions(advice, "The stacks end in");
    fix_by_unwind_tables(advice);
}

static void on_virtual_thread(struct advice *advice)
{
    say(advice, "A virtual thread that has resumed has only its innermost frames on the stack. The "
                "JVM keeps the others on the heap, which perf does not copy.");
    say_functions(advice, "The callers are missing for");
    fix_comment(advice, "No option of perf helps. Run the work on platform threads, or use a "
                        "profiler inside the JVM, such as Flight Recorder.");
}

/* "cycles:ppp" becomes "cycles", "cpu/cycles/uP" becomes "cpu/cycles/u". */
static void write_imprecise(struct writer *out, const char *event)
{
    const char *modifiers = strrchr(event, '/') ?: strrchr(event, ':');
    write_bytes(out, event, modifiers ? (size_t)(modifiers - event) : strlen(event));
    CLEANUP(writer_free) struct writer kept = {0};
    for (const char *at = modifiers; at && *at; at++)
        if (*at != 'p' && *at != 'P')
            write_char(&kept, *at);
    if (strcmp(writer_text(&kept), ":") != 0)
        write_text(out, writer_text(&kept));
}

static void on_precise_skid(struct advice *advice)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    say(advice, "A precise event notes the address before the stack is copied, and here nothing "
                "shows how the two belong together.");
    say_functions(advice, "The callers are missing for");
    CLEANUP(writer_free) struct writer event = {0}, option = {0};
    write_imprecise(&event, profile_text(profile, profile->events.items[0].name));
    write_text(&option, "-e ");
    write_pasteable(&option, writer_text(&event));
    fix_comment(advice, "Use the event without precision: addresses blur, but stacks match them.");
    fix_record(advice, OPTIONS("event"), writer_text(&option));
}

static void on_unmapped_address(struct advice *advice)
{
    const struct finding *finding = advice->finding;
    say(advice, "The recording does not say what code was at these addresses.");
    say_functions(advice, "They are at or after");
    if (recorded_option(advice, "synth")) {
        fix_comment(advice, "Let perf read the mappings of processes that are already running:");
        fix_record(advice, OPTIONS("synth"), NULL);
    } else if (recorded_option(advice, "overwrite")) {
        say(advice, "With --overwrite perf keeps only the newest records, and has no mappings for "
                    "a process that ended first.");
        fix_comment(advice, "Keep every record:");
        fix_record(advice, OPTIONS("overwrite"), NULL);
    } else if (advice->observations->totals.lost) {
        fix_comment(advice, "Records were lost, perhaps those of the mappings. Give perf a larger "
                            "buffer:");
        fix_buffer(advice);
    } else if (finding->in_kernel == finding->samples &&
               finding->samples < advice->diagnosis->health.samples / FEW_IN_KERNEL) {
        say(advice, "A few are usual: while the kernel starts a program, its registers still "
                    "point into the one before.");
        fix_comment(advice, "If time in the kernel is of no interest, sample user code alone:");
        fix_record(advice, OPTIONS("all-kernel"), "--all-user");
    } else {
        say(advice, "The code of a virtual machine never has a mapping.");
        bool attached = recorded_option(advice, "pid") || recorded_option(advice, "tid") ||
                        recorded_option(advice, "uid") || recorded_option(advice, "cpu") ||
                        recorded_option(advice, "all-cpus") || !advice->observations->command.count;
        if (!attached || recorded_option(advice, "proc-map-timeout")) {
            fix_comment(advice,
                        "No option of perf helps: the kernel reported no mapping for them.");
            return;
        }
        fix_comment(advice, "If perf attached to a large process, give it longer to read the "
                            "mappings:");
        fix_record(advice, OPTIONS("proc-map-timeout"), "--proc-map-timeout 60000");
    }
}

void advise_on_stacks(struct advice *advice)
{
    static void (*const advisers[CAUSE_COUNT])(struct advice *) = {
        [CAUSE_NO_CALL_GRAPH] = on_no_call_graph,
        [CAUSE_NO_FRAME_POINTER] = on_no_frame_pointer,
        [CAUSE_CHAIN_DEPTH_LIMIT] = advise_on_chain_depth,
        [CAUSE_STACK_DUMP_TOO_SMALL] = advise_on_dump_size,
        [CAUSE_STACK_UNREADABLE] = advise_on_unreadable_stack,
        [CAUSE_GOROUTINE_STACK] = advise_on_goroutine_stack,
        [CAUSE_NO_UNWIND_INFO] = on_no_unwind_info,
        [CAUSE_ANALYSIS_LIMIT] = on_analysis_limit,
        [CAUSE_VIRTUAL_THREAD] = on_virtual_thread,
        [CAUSE_PRECISE_SKID] = on_precise_skid,
        [CAUSE_UNMAPPED_ADDRESS] = on_unmapped_address,
    };
    if (advisers[advice->finding->cause])
        advisers[advice->finding->cause](advice);
}
