#include "analyzer/doctor/advice_dumps.h"

#include <inttypes.h>

#include "analyzer/doctor/advice_runtimes.h"
#include "analyzer/doctor/record_again.h"
#include "base/text.h"

enum {
    FRAMES_NAMED = 3,
    DEFAULT_CHAIN_LIMIT = 127,
    MAX_CHAIN_LIMIT = 8000, /* A chain must fit into a record of 64 KiB. */
    /* A line with dumps comes first only if it should complete this percentage of the stacks. */
    WORTHWHILE_PERCENT = 90,
};

static uint64_t chain_limit(const struct advice *advice)
{
    return shown_event(advice->observations)->attr.sample_max_stack ?: DEFAULT_CHAIN_LIMIT;
}

static void fix_chain_limit(struct advice *advice, uint64_t frames)
{
    AUTO_FREE char *command =
        mem_format("sudo sysctl kernel.perf_event_max_stack=%" PRIu64, frames);
    fix_command(advice, command, NULL);
}

/* With a limit that holds so many frames, and a quarter more. */
static void fix_by_chains(struct advice *advice, uint64_t frames)
{
    uint64_t limit = 1024;
    while (limit < frames + frames / 4)
        limit *= 2;
    limit = min_u64(limit, MAX_CHAIN_LIMIT);
    bool fits = frames + frames / 4 <= DEFAULT_CHAIN_LIMIT;
    if (!fits)
        fix_chain_limit(advice, limit);
    AUTO_FREE char *mode = fits ? mem_strdup("fp") : mem_format("fp,%" PRIu64, limit);
    fix_call_graph(advice, mode);
}

static enum language language_of_cut_stacks(const struct advice *advice)
{
    return toolchain_of(stack_use_main_object(&advice->observations->stack_use)).language;
}

/* Chains need frame pointers, and have a limit of their own. False if they cannot help. */
static bool offer_chains(struct advice *advice, struct dump_need need, bool is_first)
{
    enum language language = language_of_cut_stacks(advice);
    if (need.frames > MAX_CHAIN_LIMIT) {
        say(advice, "At about %s frames, they are also deeper than any frame-pointer chain.",
            format_count(need.frames).text);
        return false;
    }
    if (language == LANGUAGE_GO || stack_use_has_frame_pointers(&advice->observations->stack_use))
        fix_comment(advice, is_first
                                ? "This code keeps frame pointers, so record chains, for which "
                                  "the size of a frame does not matter:"
                                : "Or record chains, since this code keeps frame pointers:");
    else if (!fix_by_building(advice, language,
                              is_first ? "Larger dumps will not do. Build" : "Or build",
                              " and record chains, for which the size of a frame does not matter:"))
        return false;
    fix_by_chains(advice, need.frames);
    return true;
}

static bool is_timer_like(const struct advice *advice)
{
    return !advice->diagnosis->input.profile->inputs.items[0].is_exhaustive;
}

void fix_by_recording_dumps(struct advice *advice)
{
    if (is_timer_like(advice) && shown_event(advice->observations)->attr.freq)
        fix_paired(advice, DEFAULT_DUMP_SIZE, MAX_DUMP_SIZE,
                   affordable_rate(advice, MAX_DUMP_SIZE));
    else
        fix_call_graph(advice, "dwarf");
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

static void say_need(struct advice *advice, struct dump_need need, uint64_t size)
{
    const char *share = need.of_cut_ones_only ? "99% of these" : "99% of the samples";
    if (need.bytes >= USABLE_DUMP - DUMP_STEP)
        say(advice, "Even %d, the most that perf allows, will not do: %s need %s %s bytes.",
            MAX_DUMP_SIZE, share, need.is_lower_bound ? "over" : "up to",
            format_count(need.bytes).text);
    else if (need.is_lower_bound)
        say(advice, "%s need more than %s bytes; no sample shows where the stack begins.", share,
            format_count(need.bytes).text);
    else if (need.behind_unreadable <= need.samples / 100)
        say(advice, "%s bytes would have been enough for %s.", format_count(size).text, share);
    if (need.bytes >= USABLE_DUMP - DUMP_STEP && need.out_of_reach <= advice->finding->samples / 2)
        say(advice, "It would hold the stacks of %s%s of the samples.",
            need.is_lower_bound ? "at most " : "",
            format_share(need.samples - need.out_of_reach, need.samples).text);
    if (need.behind_unreadable > need.samples / 100)
        say(advice,
            "No size would hold them all: samples show that the kernel stops in these large "
            "frames, at pages that were never written.");
    say_largest_frames(advice);
}

static bool pairing_pays(const struct advice *advice, uint64_t size)
{
    const struct recorded_event *large = large_dump_event(advice);
    unsigned rate = affordable_rate(advice, size);
    /* A goroutine's stack moves as it grows, so one sample's says little about another's. */
    if (language_of_cut_stacks(advice) == LANGUAGE_GO || was_given(advice, "--no-stitch") ||
        !is_timer_like(advice) ||
        (large && size <= large->attr.sample_stack_user + DUMP_STEP &&
         (!large->attr.freq || rate < 2 * large->attr.sample_period)))
        return false;
    double interval = (double)max_u64(sampling_rate(advice), 1) / rate;
    return stack_use_share_reached(&advice->observations->stack_use, interval) * 100 >=
           WORTHWHILE_PERCENT;
}

/* Each of these at most doubles the recording. False if the dumps are the largest already. */
static bool offer_dumps(struct advice *advice, uint64_t size, bool is_first)
{
    uint64_t room = advice->observations->stack_use.dump_room;
    if (room >= USABLE_DUMP)
        return false;
    bool is_small_step = size <= room * 15 / 8,
         pairs = !is_small_step && pairing_pays(advice, size);
    bool compresses = !is_small_step && !recorded_option(advice, "compression-level");
    AUTO_FREE char *lead =
        pairs ? mem_format("%s a timer take a few large dumps, which complete the small ones:",
                           is_first ? "Have" : "Or have")
              : mem_format("%s more of each stack%s:", is_first ? "Copy" : "Or copy",
                           compresses ? ", and compress the recording" : "");
    AUTO_FREE char *mode = mem_format("dwarf,%" PRIu64, size);
    fix_comment(advice, lead);
    if (pairs)
        fix_paired(advice, room, size, affordable_rate(advice, size));
    else if (compresses)
        fix_compressed(advice, size);
    else
        fix_call_graph(advice, mode);
    return true;
}

/* Samples that other findings leave incomplete stay so. */
static bool dumps_are_worthwhile(const struct advice *advice, struct dump_need need)
{
    const struct health *health = &advice->diagnosis->health;
    uint64_t out_of_reach = min_u64(need.out_of_reach, advice->finding->samples);
    uint64_t complete = health->complete + advice->finding->samples - out_of_reach;
    return (double)complete * 100 >= (double)health->samples * WORTHWHILE_PERCENT &&
           out_of_reach <= advice->finding->samples / 2;
}

static void fix_nothing(struct advice *advice)
{
    fix_comment(advice, "No way of recording gives these callers. The innermost frames are right, "
                        "and reflame --reverse merges the stacks from there.");
}

void advise_on_dump_size(struct advice *advice)
{
    const struct stack_use *use = &advice->observations->stack_use;
    struct dump_need need = stack_use_need(use);
    uint64_t size = need.size;
    say(advice,
        "These stacks are larger than the %s bytes that perf copied, so they lack their outer "
        "callers.",
        format_count(use->dump_room).text);
    say_need(advice, need, size);
    if (dumps_are_worthwhile(advice, need) && offer_dumps(advice, size, true))
        return;
    bool has_chains = offer_chains(advice, need, true);
    bool helps_most = need.out_of_reach <= advice->finding->samples / 2;
    if (has_chains && helps_most)
        offer_dumps(advice, size, false);
    else if (helps_most && use->dump_room < USABLE_DUMP)
        fix_comment(advice, "Larger dumps would complete these stacks, but not those of the other "
                            "findings. Mend those first.");
    else if (!has_chains)
        fix_nothing(advice);
}

void advise_on_unreadable_stack(struct advice *advice)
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
        if (!offer_chains(advice, stack_use_need(&advice->observations->stack_use), true))
            fix_nothing(advice);
        else if (language_of_cut_stacks(advice) == LANGUAGE_C)
            fix_comment(advice,
                        "Or build with -fstack-clash-protection, which writes each page of a "
                        "large frame, and record dumps again.");
    } else {
        say(advice, "A chain also ends so if other code has overwritten the frame pointer.");
        fix_comment(advice, "Record stack dumps, which need no frame pointers:");
        fix_by_recording_dumps(advice);
    }
}

/* These runtimes are served better by chains than by dumps. */
static bool needs_chains(const struct advice *advice)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    uint32_t object = advice->finding->function_count
                          ? profile->locations.items[advice->finding->functions[0].location].object
                          : NO_ID;
    struct object *stored = object == NO_ID ? NULL : advice->diagnosis->stored[object];
    return stored && (stored->kind == OBJECT_JIT || toolchain_of(stored).language == LANGUAGE_GO);
}

void advise_on_chain_depth(struct advice *advice)
{
    if (was_recorded_with(advice, "lbr")) {
        say(advice, "The processor keeps only the innermost calls, and only those made while "
                    "perf was recording.");
        fix_comment(advice, "Record stack dumps instead:");
        fix_by_recording_dumps(advice);
        return;
    }
    uint64_t limit = chain_limit(advice);
    say(advice, "The kernel stopped following these chains at its limit of %s frames.",
        format_count(limit).text);
    say_functions(advice, "They end in");
    if (limit >= MAX_CHAIN_LIMIT) {
        fix_nothing(advice);
    } else if (was_recorded_with(advice, "dwarf")) {
        fix_comment(advice, "Raise the limit, and record again:");
        fix_chain_limit(advice, min_u64(max_u64(4 * limit, 1024), MAX_CHAIN_LIMIT));
        fix_record(advice, NULL, NULL);
    } else if (limit > DEFAULT_CHAIN_LIMIT || needs_chains(advice)) {
        fix_comment(advice, "Raise the limit, and record again:");
        fix_by_chains(advice, 3 * limit);
    } else {
        fix_comment(advice, "Record stack dumps, which hold deeper stacks of small frames:");
        fix_call_graph(advice, "dwarf,65528");
        fix_comment(advice, "Or raise the limit, and record again:");
        fix_by_chains(advice, 3 * limit);
    }
}

void advise_on_goroutine_stack(struct advice *advice)
{
    say(advice, "Go's runtime was working for a goroutine on the thread's own stack, and the "
                "goroutine's callers lie on another.");
    say_functions(advice, "The stacks end in");
    if (was_recorded_with(advice, "fp")) {
        fix_comment(advice, "Nothing more can be had: the runtime cleared the frame pointer here.");
        return;
    }
    fix_comment(advice,
                "If these samples matter most, record chains, which cross from one stack to "
                "the other. They lack the caller of each leaf function that has no frame:");
    fix_by_chains(advice, stack_use_need(&advice->observations->stack_use).frames);
}
