/* The analyzer: recordings in, a profile out. */
#pragma once

#include "analyzer/options.h"
#include "base/error.h"
#include "base/profile.h"

struct input;
struct object_store;
/* One analyzer serves all the inputs of a run, which share its unwind rules and names. The store
 * and the options' strings must outlive it. */
struct analyzer *analyzer_create(struct object_store *objects,
                                 const struct analyzer_options *options);
void analyzer_destroy(struct analyzer *analyzer);
DEFINE_CLEANUP(struct analyzer *, analyzer_destroy)

/* Adds one recording's samples to the profile, and the recording to the profile's inputs. */
MUST_USE struct error *analyzer_read(struct analyzer *analyzer, struct input *input,
                                     struct profile *profile);
