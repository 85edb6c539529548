/* From the frame lines of `perf script` to the profile's locations, named as for a recording.
 * The same few lines come again and again, so each distinct one is parsed once. */
#pragma once

#include "base/writer.h"
#include "formats/text/options.h"
#include "formats/text/script_line.h"

struct script_frames {
    struct profile *profile;
    const struct text_options *options;

    struct string_pool lines;
    /* By line id minus one: where the line's locations are in `known`, innermost first. */
    VECTOR(struct range) locations_of_line;
    VECTOR(struct known_location {
        struct location location;
        uint32_t id; /* NO_ID until a sample that is kept has it. */
        bool lacks_object;
    })
    known;

    /* The sample that is being read, innermost first. */
    VECTOR(struct sample_frame {
        uint32_t known;
        string_id file;
        uint32_t line;
        bool inlined_by_source;
    })
    sample;
    struct writer name;
};

void script_frames_free(struct script_frames *frames);

/* Each adds a line to the sample, or returns false: if the line was not seen before, or if it is no
 * frame. */
bool script_frames_add_known(struct script_frames *frames, struct span line);
bool script_frames_add(struct script_frames *frames, struct span line);
/* For a line that is not known yet, and that the caller has parsed. */
void script_frames_add_new(struct script_frames *frames, struct span line,
                           struct script_frame frame);
/* Applies to the frame that was added last. */
void script_frames_add_source(struct script_frames *frames, const struct script_source *source);
/* A frame that no line gave, such as NAME_SKIPPED. */
void script_frames_add_mark(struct script_frames *frames, const char *name);

/* Adds the sample's stack to the profile. */
stack_id script_frames_intern(struct script_frames *frames);
void script_frames_clear(struct script_frames *frames);
