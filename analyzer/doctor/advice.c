#include "analyzer/doctor/advice.h"

#include "analyzer/doctor/advice_files.h"
#include "analyzer/doctor/advice_recording.h"
#include "analyzer/doctor/advice_stacks.h"

/* Moves the lines into the arena, without the last line break. */
static const char *keep(struct arena *arena, struct writer *lines)
{
    const char *text = arena_strndup(arena, writer_text(lines), lines->size - (lines->size > 0));
    writer_free(lines);
    return text;
}

void advise(struct diagnosis *diagnosis, struct finding *finding)
{
    const struct profile *profile = diagnosis->input.profile;
    struct advice advice = {
        .diagnosis = diagnosis,
        .observations = diagnosis->input.observations,
        .finding = finding,
        .path = "",
    };
    if (finding->object != NO_ID)
        advice.path = profile_text(profile, profile->objects.items[finding->object].path);
    if (finding->stored)
        advice.status = object_status(finding->stored);
    advise_on_stacks(&advice);
    advise_on_files(&advice);
    advise_on_recording(&advice);
    finding->evidence = keep(&diagnosis->arena, &advice.evidence);
    finding->fix = keep(&diagnosis->arena, &advice.fix);
}
