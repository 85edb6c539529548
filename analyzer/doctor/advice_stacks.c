/* Advice on stacks that are cut, or have gaps. */
#include <inttypes.h>

#include "analyzer/doctor/wording.h"
#include "base/shell.h"
#include "base/text.h"

#define GROWTH "The recording grows in proportion, unless you add -z:"
#define RAISE_DEPTH_LIMIT "sudo sysctl kernel.perf_event_max_stack=1024"

enum {
    DUMP_STEP = 1024,
    FRAMES_NAMED = 3,
    FEW_IN_KERNEL = 20, /* One sample in this many. */
};

static void fix_call_graph(struct wording *wording, const char *mode)
{
    AUTO_FREE char *option = mem_format("--call-graph %s", mode);
    fix_record(wording, OPTIONS("call-graph"), option);
}

static bool was_recorded_with(const struct wording *wording, const char *mode)
{
    const struct profile *profile = wording->diagnosis->patient.profile;
    return strcmp(profile_text(profile, profile->inputs.items[0].call_graph), mode) == 0;
}

static void on_no_call_graph(struct wording *wording)
{
    if (was_recorded_with(wording, "none"))
        say(wording, "perf recorded the sampled address alone, so no frame has a caller.");
    else
        say(wording, "perf recorded the user's callers but not the kernel's.");
    fix_comment(wording, "Record with stack dumps:");
    fix_record(wording, OPTIONS("call-graph", "user-callchains", "kernel-callchains"),
               "--call-graph dwarf");
}

static const char *frame_pointer_flags(const struct wording *wording)
{
    const struct profile *profile = wording->diagnosis->patient.profile;
    const char *arch = profile_text(profile, profile->inputs.items[0].arch);
    if (text_starts_with(arch, "s390"))
        return "-fno-omit-frame-pointer -mbackchain";
    if (strstr(arch, "86") || strcmp(arch, "aarch64") == 0)
        return "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer";
    return "-fno-omit-frame-pointer";
}

static void fix_by_building(struct wording *wording, const char *lead, const char *end)
{
    AUTO_FREE char *text = mem_format("%s with %s%s", lead, frame_pointer_flags(wording), end);
    fix_comment(wording, text);
}

static bool is_generated(const struct wording *wording)
{
    return wording->finding->stored && wording->finding->stored->kind == OBJECT_JIT;
}

static void fix_runtime(struct wording *wording)
{
    fix_comment(wording, "Have the runtime keep frame pointers. For Java, add "
                         "-XX:+PreserveFramePointer. Python needs a build that keeps them.");
}

static void on_no_frame_pointer(struct wording *wording)
{
    say(wording, "This code keeps no frame pointer, which `perf record -g` needs to find callers.");
    say_culprits(wording, wording->status.found_at && !is_generated(wording)
                              ? "Its unwind tables or its code show none in"
                              : "The chain leads to no return address after");
    if (is_generated(wording)) {
        fix_runtime(wording);
        return;
    }
    fix_comment(wording, "Record stack dumps, which need no frame pointers:");
    fix_call_graph(wording, "dwarf");
    fix_by_building(wording, "Or build the code", "");
}

static void on_chain_depth_limit(struct wording *wording)
{
    if (was_recorded_with(wording, "lbr")) {
        say(wording, "The processor keeps only the innermost calls, and only those made while "
                     "perf was recording.");
        fix_comment(wording, "Record stack dumps instead:");
        fix_call_graph(wording, "dwarf");
        return;
    }
    say(wording, "The kernel stopped following these chains at its limit, by default 127 frames.");
    say_culprits(wording, "They end in");
    if (was_recorded_with(wording, "dwarf")) {
        fix_comment(wording, "Raise the limit, and record again:");
        fix_command(wording, RAISE_DEPTH_LIMIT, NULL);
        fix_record(wording, NULL, NULL);
        return;
    }
    fix_comment(wording, "Record stack dumps, which hold deeper stacks of small frames:");
    fix_call_graph(wording, "dwarf,65528");
    fix_comment(wording, "Or raise the limit, and record again:");
    fix_command(wording, RAISE_DEPTH_LIMIT, NULL);
    fix_call_graph(wording, "fp,1024");
}

static void say_largest_frames(struct wording *wording)
{
    struct writer *out = &wording->evidence;
    struct function_use largest[FRAMES_NAMED];
    size_t count = stack_use_largest(&wording->examination->stack_use, largest, FRAMES_NAMED);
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

static void on_no_dump_large_enough(struct wording *wording, struct dump_need need)
{
    bool largest_helps = need.beyond_any <= need.too_deep / 2 &&
                         wording->examination->stack_use.dump_room < USABLE_DUMP;
    say(wording, "Even %d, the most that perf allows, will not do: %s need %s %s bytes.",
        MAX_DUMP_SIZE, share_of(need), need.is_lower_bound ? "over" : "up to",
        format_count(need.bytes).text);
    if (largest_helps) {
        say(wording, "It would hold the stacks of %s of the samples.",
            format_share(need.samples - need.beyond_any, need.samples).text);
        fix_comment(wording, "Copy as much as perf allows. " GROWTH);
        fix_call_graph(wording, "dwarf,65528");
    }
    say_largest_frames(wording);
    fix_by_building(wording, largest_helps ? "Or build" : "Build",
                    " and record chains, for which the size of a frame does not matter:");
    fix_call_graph(wording, "fp");
}

static void on_dump_too_small(struct wording *wording)
{
    const struct stack_use *use = &wording->examination->stack_use;
    struct dump_need need = stack_use_need(use);
    uint64_t size = (max_u64(need.bytes, use->dump_room) / DUMP_STEP + 1) * DUMP_STEP;
    say(wording,
        "These stacks are larger than the %s bytes that perf copied, so they lack their "
        "outer callers.",
        format_count(use->dump_room).text);
    if (size > USABLE_DUMP) {
        on_no_dump_large_enough(wording, need);
        return;
    }
    if (need.is_lower_bound)
        say(wording, "%s need more than %s bytes; no sample shows where the stack begins.",
            share_of(need), format_count(need.bytes).text);
    else
        say(wording, "%s bytes would have been enough for %s.", format_count(size).text,
            share_of(need));
    say_largest_frames(wording);
    fix_comment(wording, "Copy more of each stack. " GROWTH);
    AUTO_FREE char *mode = mem_format("dwarf,%" PRIu64, need.is_lower_bound ? MAX_DUMP_SIZE : size);
    fix_call_graph(wording, mode);
}

static void on_stack_unreadable(struct wording *wording)
{
    const struct finding *finding = wording->finding;
    bool has_dumps = was_recorded_with(wording, "dwarf");
    say(wording,
        "The kernel could not read these stacks to their end: it stops at the first page "
        "that is not in memory.%s",
        has_dumps ? " A larger dump would not help." : "");
    say_culprits(wording, "They end in");
    if (finding->in_kernel > finding->samples / 2) {
        say(wording, "Most were taken in the kernel, as when a process starts, exits or grows its "
                     "stack.");
        fix_comment(wording, "If time in the kernel is of no interest, sample user code alone:");
        fix_record(wording, OPTIONS("all-kernel"), "--all-user");
    } else if (has_dumps) {
        say(wording, "A dump also ends so if a signal's handler ran on a stack of its own.");
        fix_comment(wording, "A large frame may have pages that were never written. Build with "
                             "-fstack-clash-protection, which writes them.");
        fix_by_building(wording, "Or build", " and record chains:");
        fix_call_graph(wording, "fp");
    } else {
        say(wording, "A chain also ends so if other code has overwritten the frame pointer.");
        fix_comment(wording, "Record stack dumps, which need no frame pointers:");
        fix_call_graph(wording, "dwarf");
    }
}

static void on_no_unwind_info(struct wording *wording)
{
    if (is_generated(wording))
        say(wording, "Generated code has no unwind tables, and this kept no frame pointer.");
    else
        say(wording, "Neither unwind tables, nor reading the code, nor a frame pointer gave a "
                     "caller that checks out.");
    say_culprits(wording, "The stacks end in");
    if (wording->status.is_unverified)
        say(wording, "perf recorded no build id, so this may also be another build of the file.");
    if (is_generated(wording)) {
        fix_runtime(wording);
    } else if (!wording->finding->stored) {
        fix_comment(wording, "reflame cannot unwind the dumps of this machine. Record chains:");
        fix_call_graph(wording, "fp");
    } else {
        fix_comment(wording, "Build it with -fasynchronous-unwind-tables, and give assembly code "
                             ".cfi directives.");
        fix_comment(wording, "Or, if a debug file holds its .debug_frame, name the folder:");
        fix_rerun(wording, "", "--symbol-dir DIR");
    }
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

static void on_precise_skid(struct wording *wording)
{
    const struct profile *profile = wording->diagnosis->patient.profile;
    say(wording, "A precise event notes the address before the stack is copied, and here nothing "
                 "shows how the two belong together.");
    say_culprits(wording, "The callers are missing for");
    CLEANUP(writer_free) struct writer event = {0}, option = {0};
    write_imprecise(&event, profile_text(profile, profile->events.items[0].name));
    write_text(&option, "-e ");
    write_pasteable(&option, writer_text(&event));
    fix_comment(wording, "Use the event without precision: addresses blur, but stacks match them.");
    fix_record(wording, OPTIONS("event"), writer_text(&option));
}

static void on_unmapped_address(struct wording *wording)
{
    const struct finding *finding = wording->finding;
    say(wording, "The recording does not say what code was at these addresses.");
    say_culprits(wording, "They are at or after");
    if (recorded_option(wording, "synth")) {
        fix_comment(wording, "Let perf read the mappings of processes that are already running:");
        fix_record(wording, OPTIONS("synth"), NULL);
    } else if (recorded_option(wording, "overwrite")) {
        say(wording, "With --overwrite perf keeps only the newest records, and has no mappings for "
                     "a process that ended first.");
        fix_comment(wording, "Keep every record:");
        fix_record(wording, OPTIONS("overwrite"), NULL);
    } else if (wording->examination->totals.lost) {
        fix_comment(wording, "Records were lost, perhaps those of the mappings. Give perf a larger "
                             "buffer:");
        fix_buffer(wording);
    } else if (finding->in_kernel == finding->samples &&
               finding->samples < wording->diagnosis->health.samples / FEW_IN_KERNEL) {
        say(wording, "A few are usual: while the kernel starts a program, its registers still "
                     "point into the one before.");
        fix_comment(wording, "If time in the kernel is of no interest, sample user code alone:");
        fix_record(wording, OPTIONS("all-kernel"), "--all-user");
    } else {
        say(wording, "The code of a virtual machine never has a mapping.");
        fix_comment(wording, "If perf attached to a large process, give it longer to read the "
                             "mappings:");
        fix_record(wording, OPTIONS("proc-map-timeout"), "--proc-map-timeout 60000");
    }
}

void advise_on_stacks(struct wording *wording)
{
    static void (*const advisers[CAUSE_COUNT])(struct wording *) = {
        [CAUSE_NO_CALL_GRAPH] = on_no_call_graph,
        [CAUSE_NO_FRAME_POINTER] = on_no_frame_pointer,
        [CAUSE_CHAIN_DEPTH_LIMIT] = on_chain_depth_limit,
        [CAUSE_STACK_DUMP_TOO_SMALL] = on_dump_too_small,
        [CAUSE_STACK_UNREADABLE] = on_stack_unreadable,
        [CAUSE_NO_UNWIND_INFO] = on_no_unwind_info,
        [CAUSE_PRECISE_SKID] = on_precise_skid,
        [CAUSE_UNMAPPED_ADDRESS] = on_unmapped_address,
    };
    if (advisers[wording->finding->cause])
        advisers[wording->finding->cause](wording);
}
