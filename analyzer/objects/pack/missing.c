#include "analyzer/objects/pack/missing.h"

#include "analyzer/objects/object.h"
#include "analyzer/objects/profile_objects.h"
#include "base/text.h"

enum {
    MAX_LISTED = 8, /* So that the list fits a screen. `doctor` has the rest. */
    /* Up to one sample in this many, debug information is not worth a line. */
    NEGLIGIBLE_PART = 100,
};

struct missing_file {
    const char *what; /* NULL if the object lacks nothing. */
    const char *path;
    /* Without it, the object's frames still have names or at least addresses. That is usual for a
     * distribution's libraries, so it only counts for samples that were taken in the object. */
    bool is_debug_info;
    uint64_t samples;
    size_t counted_entry; /* Plus one. */
};

typedef VECTOR(struct missing_file) missing_files;

/* Whether DWARF refers to a dwz or .dwo file that is in no place. */
static bool lacks_linked_dwarf(const struct object_status *status)
{
    for (size_t i = 0; status->cause == CAUSE_DEBUG_INFO_MISSING && i < status->step_count; i++)
        if (status->steps[i].goal == GOAL_ALT_DWARF || status->steps[i].goal == GOAL_SPLIT_DWARF)
            return true;
    return false;
}

/* Fills in what a frame shows to be missing. Returns false if it shows nothing. */
static bool describe(const struct location *frame, const struct object *object, bool lacks_links,
                     struct missing_file *file)
{
    bool is_refused =
        frame->cause == CAUSE_BUILD_ID_MISMATCH || frame->cause == CAUSE_BUILD_ID_UNRECORDED;
    if (frame->cause == CAUSE_OBJECT_MISSING || frame->cause == CAUSE_RESOURCE_LIMIT || is_refused)
        *file = (struct missing_file){.what = is_refused ? "the recorded build of " : ""};
    else if (frame->cause == CAUSE_JIT_MAP_MISSING)
        *file = (struct missing_file){.what = "names for generated code, as in "};
    else if (frame->cause == CAUSE_KERNEL_SYMBOLS_MISSING ||
             frame->cause == CAUSE_KERNEL_ADDRESSES_HIDDEN)
        *file = (struct missing_file){.what = "the symbols of "};
    else if (frame->cause == CAUSE_STRIPPED && object->kind == OBJECT_FILE)
        *file =
            (struct missing_file){.what = "the debug file of the stripped ", .is_debug_info = true};
    else if (lacks_links)
        *file = (struct missing_file){.what = "the dwz or split DWARF files of ",
                                      .is_debug_info = true};
    else
        return false;
    file->path = object->kind == OBJECT_KERNEL ? "the kernel" : object->path;
    return true;
}

/* Sets which locations are affected, and what each object lacks. */
static void find_affected(struct object_store *store, const struct profile *profile, bool *affected,
                          struct missing_file *files)
{
    AUTO_FREE struct object **objects = profile_objects_in_store(profile, store);
    AUTO_FREE bool *lacks_links = NEW_ARRAY(bool, profile->objects.count);
    for (size_t i = 0; i < profile->objects.count; i++) {
        struct object_status status =
            objects[i] ? object_status(objects[i]) : (struct object_status){0};
        lacks_links[i] = lacks_linked_dwarf(&status);
    }
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct location *frame = &profile->locations.items[i];
        uint32_t id = frame->object;
        affected[i] =
            id != NO_ID && objects[id] && describe(frame, objects[id], lacks_links[id], &files[id]);
    }
}

static uint64_t count_samples(const struct profile *profile, const bool *affected,
                              struct missing_file *files)
{
    uint64_t total = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct profile_entry *entry = &profile->entries.items[i];
        total += entry->samples;
        bool is_user_leaf = true;
        for (stack_id stack = entry->stack; stack != EMPTY_STACK;) {
            struct stack_node node = stack_tree_node(&profile->stacks, stack);
            const struct location *frame = &profile->locations.items[node.frame];
            struct missing_file *file = affected[node.frame] ? &files[frame->object] : NULL;
            if (file && file->counted_entry != i + 1 && (is_user_leaf || !file->is_debug_info)) {
                file->counted_entry = i + 1;
                file->samples += entry->samples;
            }
            is_user_leaf &= frame->kind == FRAME_KERNEL;
            stack = node.caller;
        }
    }
    return total;
}

static int compare_by_share(const void *left, const void *right)
{
    const struct missing_file *a = left, *b = right;
    if (a->is_debug_info != b->is_debug_info)
        return a->is_debug_info - b->is_debug_info;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : strcmp(a->path, b->path);
}

bool pack_report_missing(struct object_store *store, const struct profile *profile,
                         const struct reporter *reporter)
{
    AUTO_FREE bool *affected = NEW_ARRAY(bool, profile->locations.count);
    AUTO_FREE struct missing_file *files = NEW_ARRAY(struct missing_file, profile->objects.count);
    find_affected(store, profile, affected, files);
    uint64_t total = count_samples(profile, affected, files);

    AUTO_VECTOR missing_files missing = {0};
    for (size_t i = 0; i < profile->objects.count; i++)
        if (files[i].samples > (files[i].is_debug_info ? total / NEGLIGIBLE_PART : 0))
            VECTOR_PUSH(&missing, files[i]);
    VECTOR_SORT(&missing, compare_by_share);
    for (size_t i = 0; i < min_u64(missing.count, MAX_LISTED); i++) {
        const struct missing_file *file = &missing.items[i];
        report(reporter, file->is_debug_info ? REPORT_NOTE : REPORT_WARNING,
               "the archive lacks %s%s, which affects %s of %s sample%s (%s)", file->what,
               file->path, format_count(file->samples).text, format_count(total).text,
               plural(total), format_percent(file->samples, total).text);
    }
    if (missing.count > MAX_LISTED)
        report(reporter, REPORT_NOTE, "it lacks files for %zu more object%s",
               missing.count - MAX_LISTED, plural(missing.count - MAX_LISTED));
    return missing.count;
}
