/* Callgrind's text format: for each function the self cost of its lines, and the cost of its calls.
 *
 * Its readers take the sum of the calls to a function for that function's total. So every stack
 * starts with a label that nothing calls, and a call into a function that is already on the stack
 * costs nothing: both make the totals those of `reflame report`. */
#include <ctype.h>

#include "base/text.h"
#include "base/version.h"
#include "render/export/export.h"
#include "render/functions.h"
#include "render/tally.h"

/* A call, or with no callee a line of the function's own. */
struct cost_site {
    uint32_t function, line, callee;
    uint32_t id;
};

struct site_cost {
    uint32_t site, column;
    struct cost cost; /* A line's self cost, or a call's total. */
};

struct site_set {
    VECTOR(struct cost_site) sites; /* In the order of their ids, and later sorted. */
    struct id_index index;
    uint32_t *keys; /* By stack. */
    /* By site and then by column. Most sites have few of the events, so zeros are left out. */
    VECTOR(struct site_cost) costs;
    size_t *first_costs; /* By site id, and one more for the end. */
    uint32_t columns;
};

struct exporter {
    struct writer *writer;
    const struct view *view;
    const struct profile *profile;
    struct function_list functions;
    struct site_set lines, calls;
    struct string_pool objects, files; /* Those that have been given numbers. */
    bool *is_named;                    /* By function. */
};

static void site_set_free(struct site_set *set)
{
    VECTOR_FREE(&set->sites);
    id_index_free(&set->index);
    free(set->keys);
    VECTOR_FREE(&set->costs);
    free(set->first_costs);
}

static void exporter_free(struct exporter *exporter)
{
    function_list_free(&exporter->functions);
    site_set_free(&exporter->lines);
    site_set_free(&exporter->calls);
    string_pool_free(&exporter->objects);
    string_pool_free(&exporter->files);
    free(exporter->is_named);
}

static int compare_sites(const void *first, const void *second)
{
    const struct cost_site *a = first, *b = second;
    return 4 * COMPARE(a->function, b->function) + 2 * COMPARE(a->line, b->line) +
           COMPARE(a->callee, b->callee);
}

struct site_key {
    const struct cost_site *sites;
    struct cost_site site;
};

static bool site_matches(const void *key, uint32_t id)
{
    const struct site_key *wanted = key;
    return compare_sites(&wanted->sites[id], &wanted->site) == 0;
}

static uint32_t add_site(struct site_set *set, uint32_t function, uint32_t line, uint32_t callee)
{
    struct cost_site site = {
        .function = function, .line = line, .callee = callee, .id = set->sites.count};
    uint64_t hash = hash_combine((uint64_t)function << 32 | line, callee);
    uint32_t id =
        id_index_intern(&set->index, hash, site_matches,
                        &(struct site_key){.sites = set->sites.items, .site = site}, site.id);
    if (id == site.id)
        VECTOR_PUSH(&set->sites, site);
    return id;
}

static int compare_site_costs(const void *first, const void *second)
{
    const struct site_cost *a = first, *b = second;
    return COMPARE(a->site, b->site) ?: COMPARE(a->column, b->column);
}

static void tally_sites(const struct view *view, struct site_set *set, const bool *outermost)
{
    set->first_costs = NEW_ARRAY(size_t, set->sites.count + 1);
    for (uint32_t event = 0; event < view->profile->events.count; event++) {
        if (!view_has_event(view, event))
            continue;
        AUTO_FREE struct tally *tallies =
            tally_by_key(view->profile, event, set->keys, set->sites.count, outermost);
        VECTOR_EACH (site, &set->sites) {
            struct cost cost =
                site->callee == NO_ID ? tallies[site->id].self : tallies[site->id].total;
            if (!cost.weight && !cost.samples)
                continue;
            VECTOR_PUSH(&set->costs,
                        (struct site_cost){.site = site->id, .column = set->columns, .cost = cost});
            set->first_costs[site->id + 1]++;
        }
        set->columns++;
    }
    for (size_t id = 0; id < set->sites.count; id++)
        set->first_costs[id + 1] += set->first_costs[id];
    VECTOR_SORT(&set->costs, compare_site_costs);
    VECTOR_SORT(&set->sites, compare_sites);
}

static void find_sites(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    size_t size = stack_tree_size(&profile->stacks);
    AUTO_FREE uint32_t *functions = function_list_by_stack(&exporter->functions, profile);
    uint32_t *lines = exporter->lines.keys = NEW_ARRAY(uint32_t, size);
    uint32_t *calls = exporter->calls.keys = NEW_ARRAY(uint32_t, size);
    for (stack_id stack = 1; stack < size; stack++) {
        stack_id caller = stack_tree_node(&profile->stacks, stack).caller;
        lines[stack] = calls[stack] = NO_ID;
        if (caller && functions[stack] != NO_ID)
            calls[stack] = add_site(&exporter->calls, functions[caller],
                                    profile_leaf(profile, caller)->line, functions[stack]);
    }
    VECTOR_EACH (entry, &profile->entries)
        lines[entry->stack] = add_site(&exporter->lines, functions[entry->stack],
                                       profile_leaf(profile, entry->stack)->line, NO_ID);
    AUTO_FREE bool *outermost =
        find_outermost(&profile->stacks, functions, exporter->functions.functions.count);
    tally_sites(exporter->view, &exporter->lines, outermost);
    tally_sites(exporter->view, &exporter->calls, outermost);
}

/* "fn=(3) name" the first time, and "fn=(3)" after that. */
static void write_numbered(struct writer *writer, const char *key, uint32_t number,
                           const char *new_name)
{
    write_text(writer, key);
    write_text(writer, "=(");
    write_decimal(writer, number);
    write_char(writer, ')');
    if (new_name) {
        write_char(writer, ' ');
        /* Readers skip the spaces before a name. */
        write_text(writer, *new_name == ' ' ? "\\x20" : *new_name ? "" : "???");
        write_safe_text(writer, new_name + (*new_name == ' '));
    }
    write_char(writer, '\n');
}

static void write_path(struct writer *writer, const char *key, struct string_pool *numbered,
                       const char *path)
{
    string_id next = string_pool_size(numbered), id = string_pool_add_text(numbered, path);
    write_numbered(writer, key, id, id == next ? path : NULL);
}

static void write_function(struct exporter *exporter, const char *key, uint32_t id)
{
    const char *name = function_list_name(&exporter->functions, id);
    write_numbered(exporter->writer, key, id + 1, exporter->is_named[id] ? NULL : name);
    exporter->is_named[id] = true;
}

static const char *object_of(const struct exporter *exporter, uint32_t id)
{
    string_id object = exporter->functions.functions.items[id].object;
    return object ? profile_text(exporter->profile, object) : "???";
}

/* A thread is often named like a function, and callgrind_annotate tells only files apart. */
static const char *file_of(const struct exporter *exporter, uint32_t id)
{
    const struct function_id *function = &exporter->functions.functions.items[id];
    if (function->file)
        return profile_text(exporter->profile, function->file);
    return function->kind == FRAME_LABEL ? "[root]" : "???";
}

static void write_costs(struct writer *writer, const struct site_set *set,
                        const struct cost_site *site)
{
    write_decimal(writer, site->line);
    size_t next = set->first_costs[site->id], end = set->first_costs[site->id + 1];
    for (uint32_t column = 0; column < set->columns; column++) {
        bool has_cost = next < end && set->costs.items[next].column == column;
        write_char(writer, ' ');
        write_decimal(writer, has_cost ? set->costs.items[next++].cost.weight : 0);
    }
    write_char(writer, '\n');
}

/* Samples do not tell how often a call was made. Their number stands in, as 0 would mean none. */
static void write_call(struct exporter *exporter, const struct cost_site *call)
{
    struct writer *writer = exporter->writer;
    const char *object = object_of(exporter, call->callee), *file = file_of(exporter, call->callee);
    if (strcmp(object, object_of(exporter, call->function)) != 0)
        write_path(writer, "cob", &exporter->objects, object);
    if (strcmp(file, file_of(exporter, call->function)) != 0)
        write_path(writer, "cfi", &exporter->files, file);
    write_function(exporter, "cfn", call->callee);
    uint64_t samples = 0;
    const struct site_set *calls = &exporter->calls;
    for (size_t i = calls->first_costs[call->id]; i < calls->first_costs[call->id + 1]; i++)
        samples = add_saturating(samples, calls->costs.items[i].cost.samples);
    write_text(writer, "calls=");
    write_decimal(writer, max_u64(samples, 1));
    write_text(writer, " 0\n");
    write_costs(writer, &exporter->calls, call);
}

static const struct cost_site *take_site(const struct site_set *set, size_t *next,
                                         uint32_t function)
{
    bool is_own = *next < set->sites.count && set->sites.items[*next].function == function;
    return is_own ? &set->sites.items[(*next)++] : NULL;
}

static void write_functions(struct exporter *exporter)
{
    size_t next_line = 0, next_call = 0;
    for (uint32_t id = 0; id < exporter->functions.functions.count; id++) {
        write_char(exporter->writer, '\n');
        write_path(exporter->writer, "ob", &exporter->objects, object_of(exporter, id));
        write_path(exporter->writer, "fl", &exporter->files, file_of(exporter, id));
        write_function(exporter, "fn", id);
        for (const struct cost_site *line; (line = take_site(&exporter->lines, &next_line, id));)
            write_costs(exporter->writer, &exporter->lines, line);
        for (const struct cost_site *call; (call = take_site(&exporter->calls, &next_call, id));)
            write_call(exporter, call);
    }
}

/* A word of letters, digits and '_' that starts with a letter, and that no other event has. */
static const char *name_column(struct string_pool *columns, const char *event)
{
    CLEANUP(writer_free) struct writer word = {0};
    if (!isalpha((unsigned char)*event))
        write_text(&word, "event");
    for (const char *at = event; *at; at++)
        write_char(&word, isalnum((unsigned char)*at) ? *at : '_');
    string_id next = string_pool_size(columns);
    while (string_pool_add_text(columns, writer_text(&word)) != next)
        write_format(&word, "_%u", next);
    return string_pool_get(columns, next).text;
}

static void write_events(struct writer *writer, const struct view *view)
{
    const struct profile *profile = view->profile;
    CLEANUP(string_pool_free) struct string_pool columns = {0};
    CLEANUP(writer_free) struct writer names = {0}, totals = {0};
    for (uint32_t id = 0; id < profile->events.count; id++) {
        if (!view_has_event(view, id))
            continue;
        const struct profile_event *event = &profile->events.items[id];
        const char *name = event->name ? profile_text(profile, event->name) : "weight";
        const char *column = name_column(&columns, name);
        write_format(writer, "event: %s : ", column);
        write_safe_text(writer, name);
        if (event->unit && event->unit != event->name) {
            write_text(writer, ", in ");
            write_safe_text(writer, profile_text(profile, event->unit));
        }
        write_char(writer, '\n');
        write_format(&names, " %s", column);
        write_char(&totals, ' ');
        write_decimal(&totals, view->event_totals[id].kept.weight);
    }
    write_format(writer, "events:%s\nsummary:%s\n", names.size ? writer_text(&names) : " samples",
                 totals.size ? writer_text(&totals) : " 0");
}

static void write_header(struct writer *writer, const struct view *view)
{
    const struct profile *profile = view->profile;
    write_text(writer, "# callgrind format\nversion: 1\ncreator: reflame " REFLAME_VERSION "\n");
    if (profile->inputs.count == 1 && profile->inputs.items[0].command) {
        write_text(writer, "cmd: ");
        write_safe_text(writer, profile_text(profile, profile->inputs.items[0].command));
        write_char(writer, '\n');
    }
    if (view_total_is_partial(&view->total)) {
        AUTO_FREE char *kept = view_describe_kept(view, &view->total);
        write_format(writer, "desc: Filters: keep %s\n", kept);
    }
    write_text(writer, "positions: line\n");
    write_events(writer, view);
}

static struct error *write_callgrind(struct writer *writer, const struct view *view)
{
    CLEANUP(exporter_free)
    struct exporter exporter = {.writer = writer, .view = view, .profile = view->profile};
    function_list_build(&exporter.functions, view, GROUP_BY_FILE);
    exporter.is_named = NEW_ARRAY(bool, exporter.functions.functions.count);
    find_sites(&exporter);
    write_header(writer, view);
    write_functions(&exporter);
    return NULL;
}

const struct export_format callgrind_format = {
    .default_name = "callgrind.out.reflame",
    .needs_lines = true,
    .needs_whole_weights = true,
    .roots = ROOTS_ALWAYS,
    .write = write_callgrind,
};
