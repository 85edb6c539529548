#include "render/filter/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/profile_rewrite.h"

enum {
    BILLION = 1000000000,
};

/* The most whole seconds that 64 bits of nanoseconds hold with any fraction. */
#define MAX_SECONDS (UINT64_MAX / BILLION - 1)

typedef VECTOR(struct range) number_list;

/* One end of a span of time. */
struct moment {
    enum {
        NOT_GIVEN,
        IN_SECONDS,
        IN_PERCENT,
        AS_TIMESTAMP
    } unit;
    uint64_t billionths;
};

struct parsed_selection {
    number_list pids, tids, cpus;
    struct moment start, end;
};

static void parsed_selection_free(struct parsed_selection *parsed)
{
    VECTOR_FREE(&parsed->pids);
    VECTOR_FREE(&parsed->tids);
    VECTOR_FREE(&parsed->cpus);
}

static bool take_char(const char **text, char wanted)
{
    bool found = **text == wanted;
    *text += found;
    return found;
}

static bool take_number(const char **text, uint64_t maximum, uint64_t *number)
{
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text) && *number <= maximum; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number <= maximum;
}

static struct error *parse_numbers(const char *option, const char *text, number_list *list)
{
    if (!text)
        return NULL;
    for (const char *at = text;;) {
        uint64_t first, last;
        at += strspn(at, " ");
        if (!take_number(&at, INT32_MAX, &first))
            break;
        last = first;
        if (take_char(&at, '-') && (!take_number(&at, INT32_MAX, &last) || last < first))
            break;
        VECTOR_PUSH(list, (struct range){.start = first, .end = last + 1});
        if (!*at)
            return NULL;
        if (!take_char(&at, ',') && *at != ' ')
            break;
    }
    return error_create(ERROR_USAGE, "%s: '%s' is not a list of numbers, such as 1,4-7", option,
                        text);
}

static bool take_moment(const char **text, struct moment *moment)
{
    if (!**text || **text == ',')
        return true;
    uint64_t whole = 0;
    bool is_timestamp = take_char(text, '@');
    bool has_digits = isdigit((unsigned char)**text);
    if (has_digits && !take_number(text, MAX_SECONDS, &whole))
        return false;
    moment->billionths = whole * BILLION;
    if (take_char(text, '.')) {
        for (uint64_t place = BILLION / 10; isdigit((unsigned char)**text); place /= 10) {
            moment->billionths += place * (*(*text)++ - '0');
            has_digits = true;
        }
    }
    if (is_timestamp) {
        moment->unit = AS_TIMESTAMP;
        take_char(text, ':'); /* `script` prints one after the time, and it gets copied along. */
        return has_digits;
    }
    moment->unit = take_char(text, '%') ? IN_PERCENT : IN_SECONDS;
    return has_digits && (moment->unit == IN_SECONDS || moment->billionths <= 100ULL * BILLION);
}

static struct error *parse_time(const char *text, struct moment *start, struct moment *end)
{
    if (!text)
        return NULL;
    const char *at = text;
    if (!take_moment(&at, start) || !take_char(&at, ',') || !take_moment(&at, end) || *at)
        return error_create(ERROR_USAGE,
                            "--time: '%s' is not START,END in seconds from the first sample, "
                            "in percent, such as 1.5,3 or 50%%, or timestamps such as @760.5,@761",
                            text);
    if (start->unit == end->unit && start->billionths > end->billionths)
        return error_create(ERROR_USAGE, "--time: '%s' ends before it starts", text);
    return NULL;
}

static struct error *parse(const struct selection *selection, struct parsed_selection *parsed)
{
    TRY(parse_numbers("--only-pid", selection->pids, &parsed->pids));
    TRY(parse_numbers("--only-tid", selection->tids, &parsed->tids));
    TRY(parse_numbers("--only-cpu", selection->cpus, &parsed->cpus));
    if (selection->comms && !*selection->comms)
        return error_create(ERROR_USAGE, "--only-comm: the list of thread names is empty");
    return parse_time(selection->time, &parsed->start, &parsed->end);
}

struct error *selection_check(const struct selection *selection)
{
    CLEANUP(parsed_selection_free) struct parsed_selection parsed = {0};
    return parse(selection, &parsed);
}

bool selection_needs_samples(const struct selection *selection)
{
    return selection->cpus || selection->time;
}

static bool selection_is_empty(const struct selection *selection)
{
    return !selection->pids && !selection->tids && !selection->comms &&
           !selection_needs_samples(selection);
}

enum recorded {
    HAS_ENTRIES = 1 << 0,
    HAS_PID = 1 << 1,
    HAS_TID = 1 << 2,
    HAS_NAME = 1 << 3,
    HAS_CPU = 1 << 4,
    HAS_TIME = 1 << 5,
};

static const struct profile_thread *thread_of(const struct profile *profile, uint32_t entry)
{
    return &profile->threads.items[profile->entries.items[entry].thread];
}

/* For each input, a set of enum recorded. */
static uint8_t *find_what_is_recorded(const struct profile *profile)
{
    uint8_t *recorded = NEW_ARRAY(uint8_t, profile->inputs.count);
    for (uint32_t entry = 0; entry < profile->entries.count; entry++) {
        const struct profile_thread *thread = thread_of(profile, entry);
        recorded[thread->input] |= HAS_ENTRIES | (thread->pid != NOT_RECORDED ? HAS_PID : 0) |
                                   (thread->tid != NOT_RECORDED ? HAS_TID : 0) |
                                   (thread->name ? HAS_NAME : 0);
    }
    VECTOR_EACH (sample, &profile->samples)
        recorded[thread_of(profile, sample->entry)->input] |=
            (sample->cpu != NOT_RECORDED ? HAS_CPU : 0) | (sample->time ? HAS_TIME : 0);
    return recorded;
}

/* Selecting by what an input lacks would silently give nothing. */
static struct error *check_inputs(const struct selection *selection, const struct profile *profile)
{
    const struct {
        const char *given;
        enum recorded needs;
        const char *complaint;
    } checks[] = {
        {selection->pids, HAS_PID,
         "no process ids for --only-pid; use the recording, or `perf script -F +pid`"},
        {selection->tids, HAS_TID, "no thread ids for --only-tid; use the recording"},
        {selection->comms, HAS_NAME, "no thread names for --only-comm; try --focus"},
        {selection->cpus, HAS_CPU,
         "no processor numbers for --only-cpu; record with `perf record --sample-cpu`"},
    };
    AUTO_FREE uint8_t *recorded = find_what_is_recorded(profile);
    for (size_t input = 0; input < profile->inputs.count; input++) {
        for (size_t i = 0; i < COUNT_OF(checks) && recorded[input]; i++)
            if (checks[i].given && !(recorded[input] & checks[i].needs))
                return error_create(
                    ERROR_UNSUPPORTED, "%s: holds %s",
                    profile_text(profile, profile_input_file(&profile->inputs.items[input])),
                    checks[i].complaint);
    }
    return selection->time ? selection_require_times(profile, "--time") : NULL;
}

struct error *selection_require_times(const struct profile *profile, const char *needed_by)
{
    AUTO_FREE uint8_t *recorded = find_what_is_recorded(profile);
    for (size_t input = 0; input < profile->inputs.count; input++)
        if (recorded[input] && !(recorded[input] & HAS_TIME))
            return error_create(
                ERROR_UNSUPPORTED,
                "%s: holds no sample times for %s; use a recording that has them",
                profile_text(profile, profile_input_file(&profile->inputs.items[input])),
                needed_by);
    return NULL;
}

char *selection_describe_span(const struct profile *profile)
{
    uint64_t first = UINT64_MAX, last = 0, longest = 0;
    VECTOR_EACH (input, &profile->inputs) {
        if (input->last_time < input->first_time || !input->last_time)
            continue;
        first = min_u64(first, input->first_time);
        last = max_u64(last, input->last_time);
        longest = max_u64(longest, input->last_time - input->first_time);
    }
    first = min_u64(first, last);
    return mem_format("the recording%s from 0 to %.6f s, which is @%" PRIu64 ".%06" PRIu64
                      " to @%" PRIu64 ".%06" PRIu64,
                      profile->inputs.count == 1 ? " spans" : "s span", (double)longest / BILLION,
                      first / BILLION, first % BILLION / 1000, last / BILLION,
                      last % BILLION / 1000);
}

static bool number_is_selected(const number_list *list, int32_t number)
{
    VECTOR_EACH (range, list)
        if (number >= 0 && range_contains(*range, number))
            return true;
    return !list->count;
}

static int as_in_folded_root(char letter)
{
    return letter == ' ' ? '_' : letter == ';' ? ':' : letter;
}

/* A name may be given as it is, commas included, or as its root frame shows it. */
static bool name_is_selected(const char *list, const char *name)
{
    for (const char *item = list; item;) {
        size_t at = 0;
        while (name[at] && (item[at] == name[at] || item[at] == as_in_folded_root(name[at])))
            at++;
        if (!name[at] && (!item[at] || item[at] == ','))
            return true;
        item = strchr(item, ',');
        item = item ? item + 1 : NULL;
    }
    return !list;
}

static uint64_t time_of(struct moment moment, const struct profile_input *input)
{
    if (moment.unit == AS_TIMESTAMP)
        return moment.billionths;
    uint64_t offset = moment.billionths;
    if (moment.unit == IN_PERCENT) {
        /* Counting the last nanosecond makes 100% hold the last sample. */
        double span = (double)(input->last_time - input->first_time) + 1;
        double part = span * (double)moment.billionths / (100.0 * BILLION);
        offset = part < (double)UINT64_MAX ? (uint64_t)part : UINT64_MAX;
        if (moment.billionths == 100ULL * BILLION)
            return UINT64_MAX;
    }
    return add_saturating(input->first_time, offset);
}

static struct range time_range(const struct parsed_selection *parsed,
                               const struct profile_input *input)
{
    return (struct range){
        .start = parsed->start.billionths ? time_of(parsed->start, input) : 0,
        .end = parsed->end.unit == NOT_GIVEN ? UINT64_MAX : time_of(parsed->end, input),
    };
}

struct range selection_time_range(const struct selection *selection,
                                  const struct profile_input *input)
{
    struct parsed_selection parsed = {0};
    error_destroy(parse_time(selection->time, &parsed.start, &parsed.end));
    return time_range(&parsed, input);
}

/* Makes the entries the sums of the samples that are kept. */
static void select_samples(const struct parsed_selection *parsed, struct profile *profile,
                           bool *kept)
{
    AUTO_FREE struct profile_entry *sums = NEW_ARRAY(struct profile_entry, profile->entries.count);
    size_t count = 0;
    VECTOR_EACH (sample, &profile->samples) {
        uint32_t input = thread_of(profile, sample->entry)->input;
        if (!number_is_selected(&parsed->cpus, sample->cpu) ||
            !range_contains(time_range(parsed, &profile->inputs.items[input]), sample->time))
            continue;
        struct profile_entry *sum = &sums[sample->entry];
        sum->weight = add_saturating(sum->weight, sample->weight);
        sum->samples++;
        profile->samples.items[count++] = *sample;
    }
    profile->samples.count = count;
    for (size_t id = 0; id < profile->entries.count; id++) {
        struct profile_entry *entry = &profile->entries.items[id];
        kept[id] &= sums[id].samples > 0;
        entry->weight = sums[id].weight;
        entry->samples = min_u64(entry->samples, sums[id].samples);
    }
}

static void select_timeline(struct profile *profile, const bool *kept_threads)
{
    size_t switches = 0, losses = 0;
    VECTOR_EACH (change, &profile->switches)
        if (kept_threads[change->thread])
            profile->switches.items[switches++] = *change;
    VECTOR_EACH (loss, &profile->losses)
        if (kept_threads[loss->thread])
            profile->losses.items[losses++] = *loss;
    profile->switches.count = switches;
    profile->losses.count = losses;
}

struct error *selection_apply(const struct selection *selection, struct profile *profile)
{
    if (selection_is_empty(selection))
        return NULL;
    CLEANUP(parsed_selection_free) struct parsed_selection parsed = {0};
    TRY(parse(selection, &parsed));
    TRY(check_inputs(selection, profile));

    AUTO_FREE bool *kept_threads = NEW_ARRAY(bool, profile->threads.count);
    for (size_t id = 0; id < profile->threads.count; id++) {
        const struct profile_thread *thread = &profile->threads.items[id];
        kept_threads[id] = number_is_selected(&parsed.pids, thread->pid) &&
                           number_is_selected(&parsed.tids, thread->tid) &&
                           name_is_selected(selection->comms, profile_text(profile, thread->name));
    }
    select_timeline(profile, kept_threads);
    AUTO_FREE bool *kept = NEW_ARRAY(bool, profile->entries.count);
    for (uint32_t entry = 0; entry < profile->entries.count; entry++)
        kept[entry] = kept_threads[profile->entries.items[entry].thread];
    if (selection_needs_samples(selection))
        select_samples(&parsed, profile, kept);
    rewrite_entries(profile, kept);
    return NULL;
}
