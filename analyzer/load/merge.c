#include "analyzer/load/merge.h"

#include "base/profile_rewrite.h"
#include "base/text.h"

enum {
    /* Fewer entries take under 200 KB, which is not worth a pass. */
    MIN_ENTRIES_TO_MERGE = 4096
};

void input_merge_free(struct input_merge *merge)
{
    VECTOR_FREE(&merge->groups);
    VECTOR_FREE(&merge->group_of_input);
}

static bool have_same_causes(const struct profile_input *a, const struct profile_input *b)
{
    return a->call_graph == b->call_graph && a->is_damaged == b->is_damaged &&
           a->is_exhaustive == b->is_exhaustive;
}

static void group_new_inputs(struct input_merge *merge, const struct profile *profile)
{
    const struct profile_input *inputs = profile->inputs.items;
    for (uint32_t input = merge->group_of_input.count; input < profile->inputs.count; input++) {
        uint32_t group = 0;
        while (group < merge->groups.count &&
               !have_same_causes(&inputs[merge->groups.items[group].first_input], &inputs[input]))
            group++;
        if (group == merge->groups.count)
            VECTOR_PUSH(&merge->groups, (struct merged_group){.first_input = input});
        merge->groups.items[group].count++;
        VECTOR_PUSH(&merge->group_of_input, group);
    }
}

/* A thread's input becomes its group's first, or at the end the group's own number. */
static void merge_threads(struct input_merge *merge, struct profile *profile, bool is_final,
                          uint32_t *kept_thread)
{
    group_new_inputs(merge, profile);
    size_t count = profile->threads.count;
    AUTO_FREE struct profile_thread *old = TAKE(profile->threads.items);
    VECTOR_FREE(&profile->threads);
    id_index_free(&profile->thread_index);
    AUTO_FREE uint32_t *new_ids = NEW_ARRAY(uint32_t, count);
    for (size_t id = 0; id < count; id++) {
        uint32_t group = merge->group_of_input.items[old[id].input];
        new_ids[id] = profile_add_thread(
            profile, (struct profile_thread){
                         .input = is_final ? group : merge->groups.items[group].first_input,
                         .pid = NOT_RECORDED,
                         .tid = NOT_RECORDED,
                         .name = old[id].name,
                     });
    }
    VECTOR_EACH (entry, &profile->entries)
        entry->thread = new_ids[entry->thread];
    if (kept_thread && count)
        *kept_thread = new_ids[*kept_thread];
    rewrite_entries(profile, NULL);
    merge->entries = profile->entries.count;
}

void input_merge_step(struct input_merge *merge, struct profile *profile, uint32_t *kept_thread)
{
    if (profile->entries.count > max_u64(2 * merge->entries, MIN_ENTRIES_TO_MERGE))
        merge_threads(merge, profile, false, kept_thread);
}

/* What differs between the inputs is not known of their sum. */
static void add_input(struct profile_input *sum, const struct profile_input *input)
{
    sum->host = sum->host == input->host ? sum->host : 0;
    sum->arch = sum->arch == input->arch ? sum->arch : 0;
    sum->kernel = sum->kernel == input->kernel ? sum->kernel : 0;
    sum->command = sum->command == input->command ? sum->command : 0;
    sum->graph = 0;
    sum->first_time = sum->last_time = 0;
    sum->lost_samples = add_saturating(sum->lost_samples, input->lost_samples);
}

void input_merge_finish(struct input_merge *merge, struct profile *profile)
{
    merge_threads(merge, profile, true, NULL);
    struct profile_input *inputs = profile->inputs.items;
    for (size_t id = 0; id < profile->inputs.count; id++) {
        uint32_t first = merge->groups.items[merge->group_of_input.items[id]].first_input;
        if (id != first)
            add_input(&inputs[first], &inputs[id]);
    }
    profile->inputs.count = 0;
    VECTOR_EACH (group, &merge->groups) {
        struct profile_input input = inputs[group->first_input];
        if (group->count > 1) {
            AUTO_FREE char *name = mem_format("%s and %s more", profile_text(profile, input.name),
                                              format_count(group->count - 1).text);
            input.name = profile_intern(profile, name);
        }
        inputs[profile->inputs.count++] = input;
    }
}
