#include "analyzer/doctor/advice_stacks.h"

#include <inttypes.h>

#include "analyzer/doctor/advice_recording.h"
#include "base/shell.h"
#include "base/text.h"

#define GROWTH "The recording grows in proportion, unless you add -z:"
#define RAISE_DEPTH_LIMIT "sudo sysctl kernel.perf_event_max_stack=1024"

enum {
    DUMP_STEP = 1024,
    FRAMES_NAMED = 3,
    FEW_IN_KERNEL = 20, /* One sample in this many. */
};

static void fix_call_graph(struct advice *advice, const char *mode)
{
    AUTO_FREE char *option = mem_format("--call-graph %s", mode);
    fix_record(advice, OPTIONS("call-graph"), option);
}

static bool was_recorded_with(const struct advice *advice, const char *mode)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    return strcmp(profile_text(profile, profile->inputs.items[0].call_graph), mode) == 0;
}

static void on_no_call_graph(struct advice *advice)
{
    if (was_recorded_with(advice, "none"))
        say(advice, "perf recorded the sampled address alone, so no frame has a caller.");
    else
        say(advice, "perf recorded the user's callers but not the kernel's.");
    fix_comment(advice, "Record with stack dumps:");
    fix_record(advice, OPTIONS("call-graph", "user-callchains", "kernel-callchains"),
               "--call-graph dwarf");
}

static const char *frame_pointer_flags(const struct advice *advice)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    const char *arch = profile_text(profile, profile->inputs.items[0].arch);
    if (text_starts_with(arch, "s390"))
        return "-fno-omit-frame-pointer -mbackchain";
    if (strstr(arch, "86") || strcmp(arch, "aarch64") == 0)
        return "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer";
    return "-fno-omit-frame-pointer";
}

static void fix_by_building(struct advice *advice, const char *lead, const char *end)
{
    AUTO_FREE char *text = mem_format("%s with %s%s", lead, frame_pointer_flags(advice), end);
    fix_comment(advice, text);
}

static bool is_generated(const struct advice *advice)
{
    return advice->finding->stored && advice->finding->stored->kind == OBJECT_JIT;
}

static void fix_runtime(struct advice *advice)
{
    fix_comment(advice, "Have the runtime keep frame pointers. For Java, add "
                        "-XX:+PreserveFramePointer. Python needs a build that keeps them.");
}

static void on_no_frame_pointer(struct advice *advice)
{
    say(advice, "This code keeps no frame pointer, which `perf record -g` needs to find callers.");
    say_functions(advice, advice->status.found_at && !is_generated(advice)
                              ? "Its unwind tables or its code show none in"
                              : "The chain leads to no return address after");
    if (is_generated(advice)) {
        fix_runtime(advice);
        return;
    }
    fix_comment(advice, "Record stack dumps, which need no frame pointers:");
    fix_call_graph(advice, "dwarf");
    fix_by_building(advice, "Or build the code", "");
}

static void on_chain_depth_limit(struct advice *advice)
{
    if (was_recorded_with(advice, "lbr")) {
        say(advice, "The processor keeps only the innermost calls, and only those made while "
                    "perf was recording.");
        fix_comment(advice, "Record stack dumps instead:");
        fix_call_graph(advice, "dwarf");
        return;
    }
    say(advice, "The kernel stopped following these chains at its limit, by default 127 frames.");
    say_functions(advice, "They end in");
    if (was_recorded_with(advice, "dwarf")) {
        fix_comment(advice, "Raise the limit, and record again:");
        fix_command(advice, RAISE_DEPTH_LIMIT, NULL);
        fix_record(advice, NULL, NULL);
        return;
    }
    fix_comment(advice, "Record stack dumps, which hold deeper stacks of small frames:");
    fix_call_graph(advice, "dwarf,65528");
    fix_comment(advice, "Or raise the limit, and record again:");
    fix_command(advice, RAISE_DEPTH_LIMIT, NULL);
    fix_call_graph(advice, "fp,1024");
}

static void say_largest_frames(struct advice *advice)
{
    struct writer *out = &advice->evidence;
    struct function_use largest[FRAMES_NAMED];
    size_t count = stack_use_largest(&advice->observations->stack_use, largest, FRAMES_NAMED);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = site_name(largest[i].site);
        write_format(out, "%s ", i ? "," : "The most stack goes to");
        write_clipped(out, name, NAME_COLUMNS);
        write_format(out, " (%s bytes", format_count(largest[i].largest).text);
        uint64_t calls = largest[i].calls / largest[i].stacks;
        if (calls > 1)
            write_format(out, ", %s calls deep", format_count(calls).text);
        write_char(out, ')');
    }
    if (count)
        write_text(out, ".\n");
}

static const char *share_of(struct dump_need need)
{
    return need.of_cut_ones_only ? "99% of these" : "99% of the samples";
}

static void on_no_dump_large_enough(struct advice *advice, struct dump_need need)
{
    bool largest_helps = need.beyond_any <= need.too_deep / 2 &&
                         advice->observations->stack_use.dump_room < USABLE_DUMP;
    say(advice, "Even %d, the most that perf allows, will not do: %s need %s %s bytes.",
        MAX_DUMP_SIZE, share_of(need), need.is_lower_bound ? "over" : "up to",
        format_count(need.bytes).text);
    if (largest_helps) {
        say(advice, "It would hold the stacks of %s of the samples.",
            format_share(need.samples - need.beyond_any, need.samples).text);
        fix_comment(advice, "Copy as much as perf allows. " GROWTH);
        fix_call_graph(advice, "dwarf,65528");
    }
    say_largest_frames(advice);
    fix_by_building(advice, largest_helps ? "Or build" : "Build",
                    " and record chains, for which the size of a frame does not matter:");
    fix_call_graph(advice, "fp");
}

static void on_dump_too_small(struct advice *advice)
{
    const struct stack_use *use = &advice->observations->stack_use;
    struct dump_need need = stack_use_need(use);
    uint64_t size = (max_u64(need.bytes, use->dump_room) / DUMP_STEP + 1) * DUMP_STEP;
    say(advice,
        "These stacks are larger than the %s bytes that perf copied, so they lack their "
        "outer callers.",
        format_count(use->dump_room).text);
    if (size > USABLE_DUMP) {
        on_no_dump_large_enough(advice, need);
        return;
    }
    if (need.is_lower_bound)
        say(advice, "%s need more than %s bytes; no sample shows where the stack begins.",
            share_of(need), format_count(need.bytes).text);
    else
        say(advice, "%s bytes would have been enough for %s.", format_count(size).text,
            share_of(need));
    say_largest_frames(advice);
    fix_comment(advice, "Copy more of each stack. " GROWTH);
    AUTO_FREE char *mode = mem_format("dwarf,%" PRIu64, need.is_lower_bound ? MAX_DUMP_SIZE : size);
    fix_call_graph(advice, mode);
}

static void on_stack_unreadable(struct advice *advice)
{
    const struct finding *finding = advice->finding;
    bool has_dumps = was_recorded_with(advice, "dwarf");
    say(advice,
        "The kernel could not read these stacks to their end: it stops at the first page "
        "that is not in memory.%s",
        has_dumps ? " A larger dump would not help." : "");
    say_functions(advice, "They end in");
    if (finding->in_kernel > finding->samples / 2) {
        say(advice, "Most were taken in the kernel, as when a process starts, exits or grows its "
                    "stack.");
        fix_comment(advice, "If time in the kernel is of no interest, sample user code alone:");
        fix_record(advice, OPTIONS("all-kernel"), "--all-user");
    } else if (has_dumps) {
        say(advice, "A dump also ends so if a signal's handler ran on a stack of its own.");
        fix_comment(advice, "A large frame may have pages that were never written. Build with "
                            "-fstack-clash-protection, which writes them.");
        fix_by_building(advice, "Or build", " and record chains:");
        fix_call_graph(advice, "fp");
    } else {
        say(advice, "A chain also ends so if other code has overwritten the frame pointer.");
        fix_comment(advice, "Record stack dumps, which need no frame pointers:");
        fix_call_graph(advice, "dwarf");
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
        fix_runtime(advice);
    } else if (!advice->finding->stored) {
        fix_comment(advice, "reflame cannot unwind the dumps of this machine. Record chains:");
        fix_call_graph(advice, "fp");
    } else {
        fix_comment(advice, "Build it with -fasynchronous-unwind-tables, and give assembly code "
                            ".cfi directives.");
        fix_comment(advice, "Or, if a debug file holds its .debug_frame, name the folder:");
        fix_rerun(advice, "", "--symbol-dir DIR");
    }
}

static void on_analysis_limit(struct advice *advice)
{
    say(advice,
        "No unwind table covers this code, and no frame pointer gave a caller. Reading the code "
        "was given up, because it shows no ordinary functions within the limits of the analysis.");
    say(advice,
        "Code from a runtime that keeps its own stack, such as Haskell's, looks like this. perf "
        "does not copy that stack, so only the runtime's own profiler can show these callers.");
    say_functions(advice, "The stacks end in");
    fix_comment(advice, "If it is C, C++ or assembly, build it with -fasynchronous-unwind-tables, "
                        "and give assembly code .cfi directives.");
    fix_comment(advice, "Or, if a debug file holds its symbols or .debug_frame, name the folder:");
    fix_rerun(advice, "", "--symbol-dir DIR");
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
        [CAUSE_CHAIN_DEPTH_LIMIT] = on_chain_depth_limit,
        [CAUSE_STACK_DUMP_TOO_SMALL] = on_dump_too_small,
        [CAUSE_STACK_UNREADABLE] = on_stack_unreadable,
        [CAUSE_NO_UNWIND_INFO] = on_no_unwind_info,
        [CAUSE_ANALYSIS_LIMIT] = on_analysis_limit,
        [CAUSE_PRECISE_SKID] = on_precise_skid,
        [CAUSE_UNMAPPED_ADDRESS] = on_unmapped_address,
    };
    if (advisers[advice->finding->cause])
        advisers[advice->finding->cause](advice);
}
