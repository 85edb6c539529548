#include "analyzer/load/sum.h"

#include "base/profile_rewrite.h"
#include "base/writer.h"
#include "formats/event_name.h"

void sum_begin_input(struct sum *sum)
{
    sum->entries = sum->profile->entries.count;
    sum->samples = sum->profile->samples.count;
    sum->decimals = sum->profile->weight_decimals;
    sum->profile->weight_decimals = 0;
}

static bool add_decimals(uint64_t *weight, unsigned decimals)
{
    bool fits = true;
    while (decimals--)
        fits &= !__builtin_mul_overflow(*weight, 10, weight);
    return fits;
}

/* Gives the old and the new weights the same decimals. False if their total does not fit. */
static bool align_weights(struct sum *sum)
{
    struct profile *profile = sum->profile;
    unsigned common = max_u64(profile->weight_decimals, sum->decimals);
    unsigned to_old = common - sum->decimals, to_new = common - profile->weight_decimals;
    profile->weight_decimals = common;
    bool fits = add_decimals(&sum->total, to_old);
    for (size_t i = to_old ? 0 : sum->entries; i < profile->entries.count; i++) {
        uint64_t *weight = &profile->entries.items[i].weight;
        fits &= add_decimals(weight, i < sum->entries ? to_old : to_new);
        if (i >= sum->entries)
            fits &= !__builtin_add_overflow(sum->total, *weight, &sum->total);
    }
    for (size_t i = to_old ? 0 : sum->samples; common && i < profile->samples.count; i++)
        add_decimals(&profile->samples.items[i].weight, i < sum->samples ? to_old : to_new);
    return fits;
}

static const char *event_name(const struct profile *profile, const struct profile_entry *entry)
{
    return profile_text(profile, profile->events.items[entry->event].name);
}

static bool counts_samples(const struct profile *profile, const struct profile_entry *entry)
{
    return strcmp(profile_text(profile, profile->events.items[entry->event].unit), "samples") == 0;
}

static const char *input_name_of(const struct profile *profile, const struct profile_entry *entry)
{
    uint32_t input = profile->threads.items[entry->thread].input;
    return profile_text(profile, profile_input_file(&profile->inputs.items[input]));
}

static struct error *compare_events(const struct profile *profile, const struct profile_entry *a,
                                    const struct profile_entry *b)
{
    if (!event_names_share_stem(event_name(profile, a), event_name(profile, b)))
        return error_create(ERROR_UNSUPPORTED,
                            "%s holds %s, but %s holds %s; choose one with --event, keep them "
                            "apart with --event all, or sum them with --weight samples",
                            input_name_of(profile, a), event_name(profile, a),
                            input_name_of(profile, b), event_name(profile, b));
    if (counts_samples(profile, a) == counts_samples(profile, b))
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "%s gives periods, but %s does not; sum them with --weight samples",
                        input_name_of(profile, counts_samples(profile, a) ? b : a),
                        input_name_of(profile, counts_samples(profile, a) ? a : b));
}

static struct error *check_events(struct sum *sum)
{
    const struct profile *profile = sum->profile;
    for (size_t i = sum->entries; i < profile->entries.count; i++) {
        const struct profile_entry *entry = &profile->entries.items[i];
        if (!profile->events.items[entry->event].name) {
            sum->has_unnamed = true;
        } else if (!sum->has_named) {
            sum->has_named = true;
            sum->first_named = *entry;
        } else if (entry->event != sum->first_named.event) {
            TRY(compare_events(profile, &sum->first_named, entry));
        }
    }
    return NULL;
}

struct error *sum_end_input(struct sum *sum)
{
    /* One input's absurd periods have saturated, and are no reason to show nothing. */
    if (!align_weights(sum) && sum->entries)
        return error_create(
            ERROR_UNSUPPORTED,
            "%s: with the inputs before it, the weights add up to more than 64 "
            "bits hold; try --weight samples",
            profile_text(sum->profile, profile_input_file(&VECTOR_LAST(&sum->profile->inputs))));
    return sum->needs_one_event ? check_events(sum) : NULL;
}

/* "cycles + cpu-clock", with the unit of the first that has a name. */
static struct profile_event join_events(struct profile *profile)
{
    AUTO_FREE bool *used = NEW_ARRAY(bool, profile->events.count);
    VECTOR_EACH (entry, &profile->entries)
        used[entry->event] = true;
    struct profile_event joined = profile->events.items[profile->entries.items[0].event];
    CLEANUP(writer_free) struct writer names = {0};
    for (size_t i = 0; i < profile->events.count; i++) {
        const char *name = profile_text(profile, profile->events.items[i].name);
        bool is_new = used[i] && *name;
        for (size_t j = 0; is_new && j < i; j++)
            is_new = !used[j] || !event_names_share_stem(
                                     name, profile_text(profile, profile->events.items[j].name));
        if (is_new && !names.size)
            joined.unit = profile->events.items[i].unit;
        if (is_new)
            write_format(&names, "%s%s", names.size ? " + " : "", name);
    }
    joined.name = profile_intern(profile, writer_text(&names));
    return joined;
}

void sum_merge_events(struct profile *profile)
{
    if (profile->events.count < 2 || !profile->entries.count)
        return;
    struct profile_event joined = join_events(profile);
    VECTOR_FREE(&profile->events);
    id_index_free(&profile->event_index);
    uint32_t event = profile_add_event(profile, joined);
    VECTOR_EACH (entry, &profile->entries)
        entry->event = event;
    rewrite_entries(profile, NULL);
}
