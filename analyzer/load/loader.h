/* Reads inputs one at a time, with one object store and one analyzer. inputs.h reads a command's.
 *
 * An input's kind is told from its bytes, and "-" is standard input. The profiles and the store
 * that these functions give belong to the loader. */
#pragma once

#include "analyzer/objects/store.h"
#include "analyzer/options.h"
#include "base/profile.h"
#include "base/writer.h"
#include "formats/input.h"

struct loader;

/* What these point to must outlive the loader. */
struct loader_options {
    struct object_store_options files;
    /* Copied when the first recording is analyzed, so its owner may change it until then. Text
     * inputs follow it as far as they can. Its reporter gets the loader's messages too. */
    const struct analyzer_options *reading;
    const char *open_advice; /* Added to the error if an input cannot be opened. Or NULL. */
};

struct loader *loader_create(const struct loader_options *options);
/* One of several loaders that read the parent's inputs on other threads. */
struct loader *loader_create_worker(struct loader *parent, const struct reporter *reporter,
                                    unsigned worker_count);
/* Accepts NULL. */
void loader_destroy(struct loader *loader);

struct profile_request {
    const char *const *inputs; /* At least one. Several are summed. */
    size_t input_count;
    bool keep_samples;     /* See struct profile. */
    bool keep_java_prefix; /* See struct text_options. */
    /* Refuses any input but a recording, and names this as what needs one. NULL accepts all. */
    const char *recording_needed_by;
    /* No samples is then an error that says why. Otherwise it is a note, and an empty profile. */
    bool needs_samples;
    /* If the one input compares two profiles, as folded stacks in two columns do, this gets the
     * first; else it gets NULL. Without it, the first is dropped with a note. */
    struct profile **baseline;
};

struct profile *loader_add_profile(struct loader *loader, bool keep_samples);
/* Reads one of the request's inputs. `naming` gets what loader_stored_naming() is to hold. */
MUST_USE struct error *loader_read_input(struct loader *loader, const char *name,
                                         const struct profile_request *request,
                                         struct profile *profile, struct writer *naming);

/* Opens an input for a caller that reads the records itself, and closes it. It must be a recording,
 * or an archive that holds one; the error names `needed_by` as what needs that. */
MUST_USE struct error *loader_open_recording(struct loader *loader, const char *name,
                                             const char *needed_by, struct input **input);
/* Analyzes what loader_open_recording() has just opened. */
MUST_USE struct error *loader_analyze(struct loader *loader, struct input *input,
                                      struct profile **profile);

/* The store is made when it is first needed, so text inputs do not depend on its options. */
MUST_USE struct error *loader_object_store(struct loader *loader, struct object_store **store);
const struct analyzer_options *loader_reading(const struct loader *loader);
bool loader_has_analyzed(const struct loader *loader);
/* How the SVGs among the inputs named their frames, as words separated by spaces. */
struct writer *loader_stored_naming(struct loader *loader);
