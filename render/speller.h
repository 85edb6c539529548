/* The names of a view's frames as safe text (base/text.h), interned. Each is made only once. */
#pragma once

#include "render/view.h"

enum name_spelling {
    SPELLING_SAFE,
    SPELLING_FOLDED, /* Also ':' for ';'. Folded output needs this. */
};

struct speller {
    const struct view *view;
    enum name_spelling spelling;
    struct string_pool *names;
    struct writer raw, spelled;
    /* Both hold an id in `names` plus one, or 0 until it is needed. */
    string_id *of_location;
    string_id *of_plain_name; /* By the profile's string, for names shown unchanged. */
};

/* The pool stays the caller's. */
struct speller speller_start(const struct view *view, enum name_spelling spelling,
                             struct string_pool *names);
void speller_free(struct speller *speller);

/* 0 if the entry has no such root frame. */
string_id spell_root(struct speller *speller, const struct profile_entry *entry,
                     enum root_frame root);

string_id spell_new_location(struct speller *speller, uint32_t location);

static inline string_id spell_location(struct speller *speller, uint32_t location)
{
    if (UNLIKELY(!speller->of_location[location]))
        speller->of_location[location] = spell_new_location(speller, location) + 1;
    return speller->of_location[location] - 1;
}
