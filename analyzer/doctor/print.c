#include "analyzer/doctor/print.h"

#include "base/text.h"

enum {
    FULL_FINDINGS = 8 /* Explained without -v: about two screens of text. */
};

#define INDENT "    "

static const char *path_of(const struct diagnosis *diagnosis, const struct finding *finding)
{
    const struct profile *profile = diagnosis->input.profile;
    return finding->object == NO_ID
               ? NULL
               : profile_text(profile, profile->objects.items[finding->object].path);
}

/* One line, broken at spaces. Each piece follows the prefix. */
static void write_wrapped(struct writer *out, const char *prefix, const char *text, size_t length,
                          unsigned columns)
{
    while (length) {
        size_t fitting = text_fit(text, length, columns - strlen(prefix));
        const char *space = fitting < length ? memrchr(text, ' ', fitting + 1) : NULL;
        size_t taken = space ? (size_t)(space - text) : length;
        write_format(out, "%s%.*s\n", prefix, (int)taken, text);
        taken += space != NULL;
        text += taken;
        length -= taken;
    }
}

/* Commands, and the items of a list, stay whole. */
static void write_lines(struct writer *out, const char *text, bool is_fix, unsigned columns)
{
    for (size_t length; *text; text += length + (text[length] != 0)) {
        length = strcspn(text, "\n");
        if (is_fix && text_starts_with(text, "# "))
            write_wrapped(out, INDENT "# ", text + 2, length - 2, columns);
        else if (is_fix || *text == ' ')
            write_format(out, INDENT "%.*s\n", (int)length, text);
        else
            write_wrapped(out, INDENT, text, length, columns);
    }
}

/* Without the line break. A finding about a recording that has no samples has no share. */
static void write_heading(struct writer *out, const struct diagnosis *diagnosis,
                          const struct finding *finding)
{
    uint64_t whole = finding_whole(diagnosis, finding);
    if (whole)
        write_format(out, "%7s  ", format_share(finding->samples, whole).text);
    write_text(out, cause_name(finding->cause));
    if (path_of(diagnosis, finding)) {
        write_text(out, "  ");
        write_safe_text(out, path_of(diagnosis, finding));
    }
}

/* What the findings from `shown` up to this one have said already is not said again. */
static void write_next_finding(struct writer *out, const struct diagnosis *diagnosis,
                               const struct finding *shown, const struct finding *finding,
                               unsigned columns)
{
    const char *evidence = finding->evidence;
    size_t opening = strcspn(evidence, "\n") + 1;
    const struct finding *same_fix = NULL;
    for (; shown < finding; shown++) {
        if (shown->cause != finding->cause)
            continue;
        if (finding->evidence[opening - 1] &&
            strncmp(shown->evidence, finding->evidence, opening) == 0)
            evidence = finding->evidence + opening;
        if (!same_fix && strcmp(shown->fix, finding->fix) == 0)
            same_fix = shown;
    }
    write_char(out, '\n');
    write_heading(out, diagnosis, finding);
    write_char(out, '\n');
    write_lines(out, evidence, false, columns);
    if (same_fix) {
        write_text(out, INDENT "The fix is the same as for ");
        write_safe_text(out, path_of(diagnosis, same_fix) ?: cause_name(same_fix->cause));
        write_text(out, ".\n");
        return;
    }
    write_char(out, '\n');
    write_lines(out, finding->fix, true, columns);
}

void write_finding(struct writer *out, const struct diagnosis *diagnosis,
                   const struct finding *finding, unsigned columns)
{
    write_next_finding(out, diagnosis, finding, finding, columns);
}

static void write_health(struct writer *out, const struct diagnosis *diagnosis)
{
    const struct health *health = &diagnosis->health;
    const struct profile *profile = diagnosis->input.profile;
    uint64_t samples = health->samples, unverified = health->by_method[METHOD_UNVERIFIED];
    write_safe_text(out, profile_text(profile, profile->inputs.items[0].name));
    write_format(out, ": %s sample%s\n", samples ? format_count(samples).text : "no",
                 plural(samples));
    if (!samples)
        return;
    write_format(out, "  Complete stacks  %7s", format_share(health->complete, samples).text);
    if (health->completed_by_stitching)
        write_format(out, "  (%s by stitching)",
                     format_share(health->completed_by_stitching, samples).text);
    write_format(out, "\n  Named frames     %7s",
                 format_share(health->named_frames, health->frames).text);
    if (health->named < samples)
        write_format(out, "  (the innermost in %s of the samples)",
                     format_share(health->named_leaves, samples).text);
    write_char(out, '\n');
    if (unverified)
        write_format(out, "  Unverified       %7s  (a caller is in code that could not be read)\n",
                     format_share(unverified, samples).text);
}

static bool is_small(const struct diagnosis *diagnosis, const struct finding *finding)
{
    return (double)finding->samples < (double)finding_whole(diagnosis, finding) / 100;
}

/* A line for each cause, with its largest finding. */
static void write_rest(struct writer *out, const struct diagnosis *diagnosis,
                       const struct finding *first, const struct finding *end)
{
    size_t counts[CAUSE_COUNT] = {0};
    for (const struct finding *finding = first; finding < end; finding++)
        counts[finding->cause]++;
    write_text(out, "\nSmaller findings, which -v explains:\n");
    for (const struct finding *finding = first; finding < end; finding++) {
        size_t count = counts[finding->cause];
        if (!count)
            continue;
        counts[finding->cause] = 0;
        write_heading(out, diagnosis, finding);
        if (count > 1)
            write_format(out, " and %s more", format_count(count - 1).text);
        write_char(out, '\n');
    }
}

void write_diagnosis(struct writer *out, const struct diagnosis *diagnosis, bool everything,
                     unsigned columns)
{
    write_health(out, diagnosis);
    const struct finding *findings = diagnosis->findings.items;
    size_t count = diagnosis->findings.count, shown = 0;
    if (!count)
        write_text(out, "\nAll clear.\n");
    else if (diagnosis->health.affected <= diagnosis->health.samples / 20 &&
             is_small(diagnosis, findings))
        write_text(out, "\nAll clear: no finding reaches 1% of the samples.\n");
    else
        write_next_finding(out, diagnosis, findings, &findings[shown++], columns);
    for (; shown < count &&
           (everything || (shown < FULL_FINDINGS && !is_small(diagnosis, &findings[shown])));
         shown++)
        write_next_finding(out, diagnosis, findings, &findings[shown], columns);
    if (shown < count)
        write_rest(out, diagnosis, findings + shown, findings + count);
    if (diagnosis->note) {
        write_char(out, '\n');
        write_wrapped(out, "", diagnosis->note, strlen(diagnosis->note), columns);
    }
}

void json_finding(struct json *json, const struct diagnosis *diagnosis,
                  const struct finding *finding)
{
    json_begin_object(json, NULL);
    json_string(json, "cause", cause_name(finding->cause));
    json_number(json, "samples", finding->samples);
    json_string(json, "object", path_of(diagnosis, finding));
    json_string(json, "summary", cause_summary(finding->cause));
    json_string(json, "evidence", finding->evidence);
    json_string(json, "fix", finding->fix);
    json_end_object(json);
}

void json_diagnosis(struct json *json, const struct diagnosis *diagnosis)
{
    const struct health *health = &diagnosis->health;
    json_number(json, "samples", health->samples);
    json_number(json, "complete", health->complete);
    json_number(json, "stitched", health->stitched);
    json_number(json, "named", health->named);
    json_number(json, "named_leaves", health->named_leaves);
    json_string(json, "note", diagnosis->note);
    json_begin_object(json, "methods");
    for (enum frame_method method = METHOD_NONE + 1; method < METHOD_COUNT; method++)
        json_number(json, frame_method_name(method), health->by_method[method]);
    json_end_object(json);
    json_begin_array(json, "findings");
    VECTOR_EACH (finding, &diagnosis->findings)
        json_finding(json, diagnosis, finding);
    json_end_array(json);
}
