#include "render/speller.h"

#include "base/text.h"

struct speller speller_start(const struct view *view, enum name_spelling spelling,
                             struct string_pool *names)
{
    return (struct speller){
        .view = view,
        .spelling = spelling,
        .names = names,
        .of_location = NEW_ARRAY(string_id, view->profile->locations.count),
        .of_plain_name = NEW_ARRAY(string_id, string_pool_size(&view->profile->strings)),
    };
}

void speller_free(struct speller *speller)
{
    writer_free(&speller->raw);
    writer_free(&speller->spelled);
    free(speller->of_location);
    free(speller->of_plain_name);
}

static string_id spell_raw_name(struct speller *speller)
{
    speller->spelled.size = 0;
    const char *raw = writer_text(&speller->raw);
    if (speller->spelling == SPELLING_FOLDED)
        write_folded_frame(&speller->spelled, raw, speller->raw.size);
    else
        write_safe_bytes(&speller->spelled, raw, speller->raw.size);
    return string_pool_add(speller->names, speller->spelled.data, speller->spelled.size);
}

string_id spell_root(struct speller *speller, const struct profile_entry *entry,
                     enum root_frame root)
{
    speller->raw.size = 0;
    write_root_name(&speller->raw, &speller->view->naming, speller->view->profile, entry, root);
    return spell_raw_name(speller);
}

static string_id spell_frame(struct speller *speller, const struct location *frame)
{
    speller->raw.size = 0;
    write_frame_name(&speller->raw, &speller->view->naming, speller->view->profile, frame);
    return spell_raw_name(speller);
}

string_id spell_new_location(struct speller *speller, uint32_t location)
{
    const struct location *frame = &speller->view->profile->locations.items[location];
    if (naming_may_change(&speller->view->naming, frame))
        return spell_frame(speller, frame);
    if (!speller->of_plain_name[frame->name])
        speller->of_plain_name[frame->name] = spell_frame(speller, frame) + 1;
    return speller->of_plain_name[frame->name] - 1;
}
