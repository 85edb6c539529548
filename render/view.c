#include "render/view.h"

#include "base/text.h"

struct error *view_options_check(const struct view_options *options)
{
    TRY(selection_check(&options->selection));
    return frame_filter_check(&options->filter);
}

struct error *view_init(struct view *view, struct profile *profile,
                        const struct view_options *options)
{
    *view = (struct view){
        .profile = profile,
        .selection = options->selection,
        .naming = options->naming,
        .threads = options->threads,
        .event_totals = NEW_ARRAY(struct view_total, profile->events.count),
    };
    VECTOR_EACH (entry, &profile->entries) {
        cost_add(&view->total.unfiltered, entry);
        cost_add(&view->event_totals[entry->event].unfiltered, entry);
        view->total.has_entries = view->event_totals[entry->event].has_entries = true;
    }
    TRY(selection_apply(&options->selection, profile));
    if (options->before_frame_filter.observe)
        options->before_frame_filter.observe(options->before_frame_filter.context, profile);
    TRY(frame_filter_apply(&options->filter, profile));
    place_root_frames(profile, &options->naming, options->roots);
    VECTOR_EACH (entry, &profile->entries) {
        cost_add(&view->total.kept, entry);
        cost_add(&view->event_totals[entry->event].kept, entry);
    }
    return NULL;
}

void view_free(struct view *view)
{
    free(view->event_totals);
    *view = (struct view){0};
}

char *view_describe_kept(const struct view *view, const struct view_total *total)
{
    bool counted = total->unfiltered.samples;
    uint64_t kept = counted ? total->kept.samples : total->kept.weight;
    uint64_t all = counted ? total->unfiltered.samples : total->unfiltered.weight;
    unsigned decimals = counted ? 0 : view->profile->weight_decimals;
    return mem_format("%s of %s (%s)", format_weight(kept, decimals, "").text,
                      format_weight(all, decimals, counted ? "samples" : "").text,
                      format_percent(kept, all).text);
}
