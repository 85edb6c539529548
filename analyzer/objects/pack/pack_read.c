#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/pack/pack.h"
#include "base/text.h"
#include "formats/archive/contents.h"
#include "formats/perf/reader.h"

struct reading {
    bool has_label, label_is_checked;
    struct spool label;
    VECTOR(struct spool) recording; /* The main file, then each data.N. */
};

static void reading_free(struct reading *reading)
{
    spool_free(&reading->label);
    VECTOR_EACH (spool, &reading->recording)
        spool_free(spool);
    VECTOR_FREE(&reading->recording);
}

static struct error *foreign(void)
{
    return error_create(
        ERROR_UNSUPPORTED,
        "this is a tar archive, and not one that `reflame pack` wrote; unpack it first");
}

static struct error *check_label(struct reading *reading)
{
    if (reading->label_is_checked)
        return NULL;
    reading->label_is_checked = true;
    const char *text = writer_text(&reading->label.memory);
    if (!text_starts_with(text, PACK_LABEL_START))
        return foreign();
    unsigned long version = strtoul(text + strlen(PACK_LABEL_START), NULL, 10);
    if (version != PACK_VERSION)
        return error_create(ERROR_UNSUPPORTED,
                            "the archive has format version %lu, and this reflame reads version "
                            "%d; use a newer reflame",
                            version, PACK_VERSION);
    return NULL;
}

static struct error *begin_member(void *context, const char *name, struct spool **apart)
{
    struct reading *reading = context;
    if (!reading->has_label) {
        reading->has_label = true;
        *apart = &reading->label;
        return strcmp(name, PACK_LABEL) == 0 ? NULL : foreign();
    }
    TRY(check_label(reading));
    size_t count = reading->recording.count;
    AUTO_FREE char *next =
        count ? mem_format(PACK_PART_FORMAT, count - 1) : mem_strdup(PACK_DIRECTORY_HEAD);
    if (strcmp(name, next) == 0 || (!count && strcmp(name, PACK_RECORDING) == 0)) {
        VECTOR_PUSH(&reading->recording, (struct spool){0});
        *apart = &VECTOR_LAST(&reading->recording);
    }
    return NULL;
}

static struct error *open_recording(struct reading *reading, const char *name,
                                    struct input **result)
{
    CLEANUP(input_close_cleanup) struct input *recording = NULL;
    TRY(input_from_spool(name, &reading->recording.items[0], &recording));
    if (!perf_is_recording(input_peek(recording)))
        return error_create(ERROR_CORRUPT, "%s: its " PACK_RECORDING " is no recording", name);
    for (size_t i = 1; i < reading->recording.count; i++) {
        AUTO_FREE char *part_name = mem_format("%s(" PACK_PART_FORMAT ")", name, i - 1);
        struct input *part;
        TRY(input_from_spool(part_name, &reading->recording.items[i], &part));
        input_add_part(recording, part);
    }
    *result = TAKE(recording);
    return NULL;
}

struct error *pack_read(struct input *archive, struct input **recording,
                        struct archive_contents **files)
{
    const char *name = input_name(archive);
    CLEANUP(reading_free) struct reading reading = {0};
    CLEANUP(archive_contents_destroy_cleanup) struct archive_contents *contents = NULL;
    TRY(archive_unpack(archive, &(struct archive_plan){.begin = begin_member, .context = &reading},
                       &contents));
    TRY(error_prefix(check_label(&reading), "%s", name));
    if (!reading.recording.count)
        return error_create(ERROR_CORRUPT,
                            "%s: the archive holds no recording; copy or pack it again", name);
    TRY(open_recording(&reading, name, recording));
    *files = TAKE(contents);
    return NULL;
}
