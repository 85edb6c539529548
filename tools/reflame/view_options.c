#include "tools/reflame/view_options.h"

#include "render/svg/store.h"

/* An option that is given again adds to what it was given before. The field owns its text. */
static struct error *join(const char **field, const char *separator, const char *text)
{
    char *joined = *field ? mem_format("%s%s%s", *field, separator, text) : mem_strdup(text);
    free((char *)*field);
    *field = joined;
    return NULL;
}

static struct error *add_items(void *field, const char *text)
{
    return join(field, ",", text);
}

static struct error *add_alternative(void *field, const char *text)
{
    return join(field, "|", text);
}

static void release_joined(void *values)
{
    const struct view_options *options = values;
    const char *joined[] = {
        options->selection.pids, options->selection.tids, options->selection.comms,
        options->selection.cpus, options->filter.focus,   options->filter.ignore,
        options->filter.hide,
    };
    for (size_t i = 0; i < COUNT_OF(joined); i++)
        free((char *)joined[i]);
}

#define LIST(field) OPTION_CUSTOM(struct view_options, selection.field, add_items), .value = "LIST"
#define EXPRESSION(field) \
    OPTION_CUSTOM(struct view_options, filter.field, add_alternative), .value = "RE"
#define FLAG(field) OPTION_FLAG(struct view_options, field)

static const struct option_spec selection_specs[] = {
    {"only-pid", LIST(pids), .help = "Keep the samples of these processes, as in `12,40-45`."},
    {"only-tid", LIST(tids), .help = "Keep the samples of these threads."},
    {"only-comm", LIST(comms), .help = "Keep the samples of threads with these names."},
    {"only-cpu", LIST(cpus), .help = "Keep the samples taken on these processors."},
    {"time", OPTION_TEXT(struct view_options, selection.time), .value = "A,B",
     .help = "Keep the samples from A up to B: seconds from the first sample, percentages, or `@` "
             "and a timestamp that `script` prints. Either may be empty, as in `1.5,` or `,50%`."},
    {0},
};

const struct option_group selection_group = {
    "Choosing samples", selection_specs, sizeof(struct view_options), .release = release_joined};

static const struct option_spec filter_specs[] = {
    {"focus", EXPRESSION(focus),
     .help = "Keep the samples with a frame that matches this POSIX extended expression. "
             "Percentages are then of the samples kept."},
    {"ignore", EXPRESSION(ignore), .help = "Drop the samples with a matching frame."},
    {"hide", EXPRESSION(hide), .help = "Remove matching frames. Their cost goes to the caller."},
    {"hide-runtime", FLAG(filter.hide_runtime),
     .help = "For Python, JavaScript and Java: remove the interpreter's frames between a script's "
             "functions, and merge a function's compiled tiers. Native work stays."},
    {"only-user", FLAG(filter.only_user),
     .help = "Remove kernel frames, and drop the samples that have no others."},
    {"only-kernel", FLAG(filter.only_kernel),
     .help = "Remove user frames, and drop the samples that have no others."},
    {"collapse-recursion", FLAG(filter.collapse_recursion),
     .help = "Merge a function's direct calls to itself."},
    {0},
};

const struct option_group filter_group = {"Filtering frames", filter_specs,
                                          .part_of = &selection_group};

static struct error *set_all_tags(void *field, const char *text __attribute__((unused)))
{
    struct naming *naming = field;
    naming->tag_kernel = naming->tag_jit = naming->tag_inline = true;
    return NULL;
}

static const struct option_spec naming_specs[] = {
    {"pid", FLAG(naming.pid), .help = "Add the process id to the thread's name: `java-1200`."},
    {"tid", FLAG(naming.tid), .help = "Add the process and thread ids: `java-1200/1207`."},
    {"kernel", FLAG(naming.tag_kernel), .help = "Tag kernel frames with `_[k]`."},
    {"jit", FLAG(naming.tag_jit), .help = "Tag JIT frames with `_[j]`."},
    {"all", OPTION_CUSTOM(struct view_options, naming, set_all_tags),
     .help = "Tag kernel and JIT frames, and inlined frames with `_[i]`."},
    {"addrs", FLAG(naming.addresses),
     .help = "Show the address of a frame that has no name: `[libc.so.6 <2a1f0>]`."},
    {"label-inputs", FLAG(naming.label_inputs),
     .help = "Add the input's host name, or else its file name, as root frame."},
    {"merge-inputs", FLAG(merge_inputs),
     .help =
         "Forget which input, process and thread each sample came from, unless another option "
         "needs that, so that a sum of thousands stays small. `fold` and `report` do so anyway."},
    {0},
};

const struct option_group naming_group = {"Naming frames", naming_specs,
                                          .part_of = &selection_group};

static struct error *tell_what_is_kept(const struct run *run, const struct view *view,
                                       bool needs_samples)
{
    if (!view_total_is_partial(&view->total))
        return NULL;
    AUTO_FREE char *kept = view_describe_kept(view, &view->total);
    bool is_empty = !view->profile->entries.count;
    AUTO_FREE char *span =
        is_empty && view->selection.time ? selection_describe_span(view->profile) : NULL;
    if (needs_samples && is_empty)
        return error_create(ERROR_NOT_FOUND, "the filters keep %s; %s", kept,
                            span ?: "`reflame report` lists the names to filter by");
    report(run->reporter, REPORT_NOTE, "the filters keep %s%s%s", kept, span ? "; " : "",
           span ?: "");
    return NULL;
}

struct error *make_view(struct run *run, struct profile *profile, struct view *view)
{
    const struct analyzer_options *reading = run_options(run, &reading_group);
    struct view_options options = *(struct view_options *)run_options(run, &selection_group);
    naming_add_stored(&options.naming, load_stored_naming(run));
    options.threads = run->general->threads;
    options.naming.lines |= reading->lines;
    if (reading->event)
        options.naming.label_events = strcmp(reading->event, "all") == 0;
    return view_init(view, profile, &options);
}

struct error *load_view(struct run *run, struct load_request request, struct view *view)
{
    *view = (struct view){0};
    const struct view_options *options = run_options(run, &selection_group);
    TRY(view_options_check(options));

    request.keep_samples |= selection_needs_samples(&options->selection);
    request.keep_java_prefix = options->naming.pid || options->naming.tid;
    bool needs_origins = request.keep_samples || options->naming.pid || options->naming.tid ||
                         options->naming.label_inputs || options->selection.pids ||
                         options->selection.tids;
    struct analyzer_options *reading = run_options(run, &reading_group);
    reading->merge_inputs = options->merge_inputs && !needs_origins;
    struct profile *profile;
    TRY(load_profile(run, request, &profile));
    TRY(make_view(run, profile, view));
    return tell_what_is_kept(run, view, request.needs_samples);
}
