#include "tests/support/profile_builder.h"

#include <string.h>

enum {
    FUNCTION_SIZE = 0x100,
    LOAD_BIAS = 0x400000,
};

static uint32_t add_object(struct profile *profile, enum frame_kind kind)
{
    static const char *const paths[FRAME_KIND_COUNT] = {
        [FRAME_PROGRAM] = "/bin/app",
        [FRAME_LIBRARY] = "/lib/libc.so.6",
        [FRAME_KERNEL] = "[kernel.kallsyms]",
        [FRAME_JIT] = "/tmp/perf-1.map",
    };
    if (!paths[kind])
        return NO_ID;
    return profile_add_object(profile, &(struct profile_object){
                                           .path = profile_intern(profile, paths[kind]),
                                           .load_bias = kind == FRAME_PROGRAM ? LOAD_BIAS : 0,
                                       });
}

static uint32_t add_frame(struct profile *profile, const char *text, size_t length)
{
    const char *end = text + length, *bar = memchr(text, '|', length);
    struct location location = {
        .name = string_pool_add(&profile->strings, text, (bar ? bar : end) - text),
        .method = METHOD_CFI,
    };
    const char *name = profile_text(profile, location.name);
    if (strcmp(name, NAME_UNKNOWN) == 0) {
        location.kind = FRAME_UNKNOWN;
        location.cause = CAUSE_UNMAPPED_ADDRESS;
    } else if (strcmp(name, NAME_TRUNCATED) == 0 || strcmp(name, NAME_SKIPPED) == 0) {
        location.kind = FRAME_GAP;
        location.cause = CAUSE_NO_UNWIND_INFO;
        location.method = METHOD_NONE;
    }
    for (const char *at = bar ? bar + 1 : end; at < end; at++) {
        if (*at == 'i') {
            location.inlined = true;
        } else if (*at >= '0' && *at <= '9') {
            location.function_offset = location.line = *at - '0';
            location.file = profile_intern(profile, "/src/test.c");
        } else {
            location.kind = *at == 'k' ? FRAME_KERNEL : *at == 'j' ? FRAME_JIT : FRAME_LIBRARY;
        }
    }
    location.object = add_object(profile, location.kind);
    location.address = LOAD_BIAS + location.name * FUNCTION_SIZE + location.function_offset;
    return profile_add_location(profile, &location);
}

static void note_input(struct profile *profile, const struct test_sample *sample)
{
    while (profile->inputs.count <= sample->input) {
        AUTO_FREE char *numbered = mem_format("perf%zu.data", profile->inputs.count);
        string_id name = profile_intern(profile, profile->inputs.count ? numbered : "perf.data");
        VECTOR_PUSH(&profile->inputs,
                    (struct profile_input){.name = name, .first_time = sample->time});
    }
    profile->inputs.items[sample->input].last_time = sample->time;
}

void test_profile_add(struct profile *profile, const struct test_sample *sample)
{
    note_input(profile, sample);
    string_id event = profile_intern(profile, sample->event ? sample->event : "cycles");
    struct profile_thread thread = {sample->input, sample->pid, sample->tid,
                                    profile_intern(profile, sample->comm)};
    struct profile_entry entry = {
        .thread = profile_add_thread(profile, thread),
        .event = profile_add_event(profile, (struct profile_event){event, event}),
        .flags = sample->flags,
        .weight = sample->weight ? sample->weight : 1,
        .samples = 1,
    };
    for (const char *at = sample->stack; at && *at;) {
        const char *end = strchrnul(at, sample->separator ? sample->separator : ';');
        entry.stack =
            stack_tree_push(&profile->stacks, entry.stack, add_frame(profile, at, end - at));
        at = *end ? end + 1 : end;
    }
    profile_add_sample(profile, &entry, sample->time, sample->cpu);
}
