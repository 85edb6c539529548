#include "base/profile_rewrite.h"

void rewrite_entries(struct profile *profile, const bool *kept)
{
    size_t count = profile->entries.count;
    AUTO_FREE struct profile_entry *old_entries = profile_take_entries(profile);

    AUTO_FREE uint32_t *new_ids = NEW_ARRAY(uint32_t, count);
    for (size_t id = 0; id < count; id++)
        if (!kept || kept[id])
            new_ids[id] = profile_add_entry(profile, &old_entries[id]);

    size_t samples = 0;
    VECTOR_EACH (sample, &profile->samples) {
        if (kept && !kept[sample->entry])
            continue;
        sample->entry = new_ids[sample->entry];
        profile->samples.items[samples++] = *sample;
    }
    profile->samples.count = samples;
}
