#include "render/runtime/roles.h"

#include "base/path.h"
#include "base/text.h"
#include "render/clone_suffix.h"
#include "render/naming.h"
#include "render/runtime/languages.h"

typedef uint8_t language_set; /* Bit n is languages[n]. */

/* What the lists of one language say of a name. */
enum listing {
    NOT_LOOKED_UP,
    UNLISTED,
    LISTED_AS_INTERPRETER,
    LISTED_AS_EVALUATOR,
    LISTED_AS_PLUMBING,
    LISTED_AS_WORK,
};

struct classifier {
    const struct profile *profile;
    language_set present; /* Anywhere in the profile. */
    /* By object: the runtimes that it is, and those that it is or embeds. */
    language_set *is_runtime, *holds_runtime;
    uint8_t (*listings)[LANGUAGE_COUNT]; /* By string. */
    struct writer name;
};

static void classifier_free(struct classifier *classifier)
{
    free(classifier->is_runtime);
    free(classifier->holds_runtime);
    free(classifier->listings);
    writer_free(&classifier->name);
}

static bool matches(const char *pattern, const char *name)
{
    for (; *pattern && *pattern != '*'; pattern++, name++)
        if (*pattern != *name)
            return false;
    return *pattern ? text_ends_with(name, pattern + 1) : !*name;
}

static bool matches_any(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (matches(*patterns, name))
            return true;
    return false;
}

/* The name's id, or 0. Folded input may carry the tag of --jit. */
static string_id find_name(const struct profile *profile, const char *name)
{
    AUTO_FREE char *tagged = mem_format("%s_[j]", name);
    return string_pool_find(&profile->strings, name, strlen(name))
               ?: string_pool_find(&profile->strings, tagged, strlen(tagged));
}

static void find_by_marker(struct classifier *classifier, language_set language, const char *marker)
{
    string_id name = find_name(classifier->profile, marker);
    if (!name)
        return;
    classifier->present |= language;
    VECTOR_EACH (location, &classifier->profile->locations)
        if (location->name == name && location->object != NO_ID && location->kind != FRAME_JIT)
            classifier->holds_runtime[location->object] |= language;
}

static void find_runtimes(struct classifier *classifier)
{
    const struct profile *profile = classifier->profile;
    for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
        language_set language = 1U << i;
        for (size_t id = 0; id < profile->objects.count; id++) {
            const char *file =
                path_base_name(profile_text(profile, profile->objects.items[id].path));
            if (!matches_any(languages[i].files, file))
                continue;
            classifier->is_runtime[id] |= language;
            classifier->holds_runtime[id] |= language;
            classifier->present |= language;
        }
        for (const char *const *marker = languages[i].markers; *marker; marker++)
            find_by_marker(classifier, language, *marker);
        /* A cut stack may have nothing of the runtime but its generated interpreter. */
        for (const char *const *name = languages[i].interpreters; *name; name++)
            classifier->present |= find_name(profile, *name) ? language : 0;
    }
}

static enum listing look_up(struct classifier *classifier, size_t language, string_id id)
{
    uint8_t *listing = &classifier->listings[id][language];
    if (*listing != NOT_LOOKED_UP)
        return *listing;
    classifier->name.size = 0;
    write_without_clone_suffix(&classifier->name, profile_text(classifier->profile, id));
    /* Folded input may carry the tags of --all. */
    if (text_ends_with(writer_text(&classifier->name), "_[j]") ||
        text_ends_with(writer_text(&classifier->name), "_[i]"))
        classifier->name.size -= strlen("_[j]");
    const char *name = writer_text(&classifier->name);
    const struct language *lists = &languages[language];
    *listing = matches_any(lists->interpreters, name) ? LISTED_AS_INTERPRETER
               : matches_any(lists->evaluators, name) ? LISTED_AS_EVALUATOR
               : matches_any(lists->plumbing, name)   ? LISTED_AS_PLUMBING
               : matches_any(lists->work, name)       ? LISTED_AS_WORK
                                                      : UNLISTED;
    return *listing;
}

static enum listing listing_of(struct classifier *classifier, const struct location *location)
{
    bool is_in_file = location->object != NO_ID && location->kind != FRAME_JIT;
    language_set candidates =
        is_in_file ? classifier->holds_runtime[location->object] : classifier->present;
    for (size_t i = 0; i < LANGUAGE_COUNT; i++)
        if (candidates & 1U << i && look_up(classifier, i, location->name) != UNLISTED)
            return look_up(classifier, i, location->name);
    return UNLISTED;
}

/* The length of the tag that V8 puts before a function's name (src/logging/code-events.h), or 0. */
static size_t v8_tag_length(const char *name)
{
    static const char *const tags[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        size_t length = strlen(tags[i]);
        /* JS::Call is C++. */
        if (name[0] == tags[i][0] && text_starts_with(name, tags[i]) && name[length] != ':')
            return length;
    }
    return 0;
}

/* Text input may not say that a frame is generated code. CPython writes "py::FUNCTION:FILE". */
static bool is_script_name(const struct profile *profile, const struct location *location)
{
    const char *name = profile_text(profile, location->name);
    return v8_tag_length(name) || (text_starts_with(name, "py::") && strrchr(name, ':')[-1] != ':');
}

static enum code_role role_of(struct classifier *classifier, const struct location *location)
{
    if (!location_is_code(location) || location->kind == FRAME_KERNEL)
        return ROLE_NATIVE;
    switch (listing_of(classifier, location)) {
    case LISTED_AS_INTERPRETER:
        return ROLE_INTERPRETER;
    case LISTED_AS_EVALUATOR:
        return ROLE_EVALUATOR;
    case LISTED_AS_PLUMBING:
        return ROLE_PLUMBING;
    case LISTED_AS_WORK:
        return ROLE_RUNTIME;
    default:
        break;
    }
    if (location->kind == FRAME_JIT || is_script_name(classifier->profile, location))
        return ROLE_SCRIPT;
    return location->object != NO_ID && classifier->is_runtime[location->object] ? ROLE_RUNTIME
                                                                                 : ROLE_NATIVE;
}

/* Reference counting and the like, inlined into the interpreter's loop, are part of that loop. */
static void mark_inlined_plumbing(struct classifier *classifier, uint8_t *roles)
{
    const struct profile *profile = classifier->profile;
    VECTOR_EACH (node, &profile->stacks.nodes) {
        const struct location *location = &profile->locations.items[node->frame];
        if (!node->caller || !location->inlined || roles[node->frame] == ROLE_SCRIPT)
            continue;
        enum code_role host = roles[stack_tree_node(&profile->stacks, node->caller).frame];
        if ((host == ROLE_PLUMBING || host == ROLE_EVALUATOR) &&
            listing_of(classifier, location) == UNLISTED)
            roles[node->frame] = ROLE_PLUMBING;
    }
}

/* CPython 3.12's trampolines set up no frame pointer, so the kernel's call chain passes over the
 * interpreter's function that called each. That gap hides plumbing alone. */
static void mark_trampoline_gaps(const struct profile *profile, uint8_t *roles)
{
    VECTOR_EACH (node, &profile->stacks.nodes) {
        if (roles[node->frame] != ROLE_SCRIPT || !node->caller)
            continue;
        struct stack_node gap = stack_tree_node(&profile->stacks, node->caller);
        if (!gap.caller || profile->locations.items[gap.frame].kind != FRAME_GAP)
            continue;
        uint32_t caller = stack_tree_node(&profile->stacks, gap.caller).frame;
        const char *name = profile_text(profile, profile->locations.items[node->frame].name);
        if (text_starts_with(name, "py::") && roles[caller] != ROLE_NATIVE &&
            profile->locations.items[caller].method == METHOD_CHAIN)
            roles[gap.frame] = ROLE_PLUMBING;
    }
}

uint8_t *find_code_roles(const struct profile *profile)
{
    CLEANUP(classifier_free)
    struct classifier classifier = {
        .profile = profile,
        .is_runtime = NEW_ARRAY(language_set, profile->objects.count),
        .holds_runtime = NEW_ARRAY(language_set, profile->objects.count),
        .listings = mem_alloc(string_pool_size(&profile->strings), LANGUAGE_COUNT),
    };
    find_runtimes(&classifier);
    uint8_t *roles = NEW_ARRAY(uint8_t, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++)
        roles[id] = role_of(&classifier, &profile->locations.items[id]);
    if (classifier.present) {
        mark_inlined_plumbing(&classifier, roles);
        mark_trampoline_gaps(profile, roles);
    }
    return roles;
}

void write_without_tier(struct writer *writer, const char *name)
{
    size_t tag = v8_tag_length(name);
    if (!tag) {
        write_text(writer, name);
        return;
    }
    /* ~ is interpreted, ^ baseline, + Maglev and * TurboFan. An `o` before the mark means on-stack
     * replacement, and a quote after it code that is specialized for one closure. */
    const char *rest = name + tag, *mark = rest + (*rest == 'o');
    if (*mark && strchr("~^+*", *mark))
        rest = mark + 1 + (mark[1] == '\'');
    write_text(writer, "JS:");
    write_text(writer, rest);
}
