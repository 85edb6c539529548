#include "analyzer/doctor/advice.h"

#include "analyzer/doctor/wording.h"

/* Without the last line break. */
static const char *keep(struct arena *arena, struct writer *lines)
{
    const char *text = arena_strndup(arena, writer_text(lines), lines->size - (lines->size > 0));
    writer_free(lines);
    return text;
}

void advise(struct diagnosis *diagnosis, struct finding *finding)
{
    const struct profile *profile = diagnosis->patient.profile;
    struct wording wording = {diagnosis, diagnosis->patient.examination, finding, ""};
    if (finding->object != NO_ID)
        wording.path = profile_text(profile, profile->objects.items[finding->object].path);
    if (finding->stored)
        wording.status = object_status(finding->stored);
    advise_on_stacks(&wording);
    advise_on_files(&wording);
    advise_on_recording(&wording);
    finding->evidence = keep(&diagnosis->arena, &wording.evidence);
    finding->fix = keep(&diagnosis->arena, &wording.fix);
}
