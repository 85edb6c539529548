#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/pack/pack.h"
#include "base/text.h"
#include "formats/archive/contents.h"
#include "formats/perf/file_header.h"
#include "formats/perf/reader.h"

enum {
    MAX_NOTE_SIZE = 4096, /* Of the label, and of a cause of damage. */
    MAX_PART_NUMBER = 999999,
    /* The files beside the recording compress to a third or a fifth. These limits let an archive
     * that claims far more be refused from a member's header, before it is unpacked. */
    MAX_EXPANSION = 1000,
    ANY_EXPANSION_UP_TO = 256 << 20,
    MAX_FILES_GIGABYTES = 64,
};

struct recording_part {
    unsigned number;
    struct spool spool;
};

struct reading {
    uint64_t archive_size; /* 0 for a pipe. */
    uint64_t file_bytes;   /* Of the members so far that are not the recording. */
    bool has_label;
    const char *recording_name; /* NULL until it has come. */
    struct spool recording;
    VECTOR(struct recording_part) parts;
};

static void reading_free(struct reading *reading)
{
    spool_free(&reading->recording);
    VECTOR_EACH (part, &reading->parts)
        spool_free(&part->spool);
    VECTOR_FREE(&reading->parts);
}

static struct error *foreign(void)
{
    return error_create(
        ERROR_UNSUPPORTED,
        "this is a tar archive, and not one that `reflame pack` wrote; unpack it first");
}

static char *text_of(struct bytes note)
{
    return mem_format("%.*s", (int)min_u64(note.size, MAX_NOTE_SIZE),
                      note.size ? (const char *)note.data : "");
}

static struct error *check_label(const struct archive_arrival *member)
{
    AUTO_FREE char *text = text_of(member->start);
    if (strcmp(member->name, PACK_LABEL) != 0 || member->size > MAX_NOTE_SIZE ||
        !text_starts_with(text, PACK_LABEL_START))
        return foreign();
    unsigned long version = strtoul(text + strlen(PACK_LABEL_START), NULL, 10);
    if (version != PACK_VERSION)
        return error_create(ERROR_UNSUPPORTED,
                            "the archive has format version %lu, and this reflame reads version "
                            "%d; use a newer reflame",
                            version, PACK_VERSION);
    return NULL;
}

static struct error *check_recording(struct bytes start)
{
    if (!perf_is_recording(start))
        return error_create(ERROR_CORRUPT, "its " PACK_RECORDING " is no recording");
    struct perf_metadata metadata = {0};
    TRY(perf_read_magic(&metadata, start));
    return metadata.header.mode == PERF_MODE_PIPE ? NULL : perf_check_file_header(&metadata, start);
}

static struct error *check_file_size(struct reading *reading, const struct archive_arrival *member)
{
    uint64_t total = reading->file_bytes = add_saturating(reading->file_bytes, member->size);
    if (total >> 30 >= MAX_FILES_GIGABYTES)
        return error_create(ERROR_UNSUPPORTED,
                            "with %s, its files take over %d GB, which is the limit", member->name,
                            MAX_FILES_GIGABYTES);
    if (reading->archive_size && total > ANY_EXPANSION_UP_TO &&
        total / MAX_EXPANSION > reading->archive_size)
        return error_create(
            ERROR_UNSUPPORTED,
            "with %s, its files unpack to over %d times its size, which is the limit; if that is "
            "as it should be, undo its compression with `zstd -d` first",
            member->name, MAX_EXPANSION);
    return NULL;
}

static bool is_part(const char *name, unsigned *number)
{
    if (!text_starts_with(name, PACK_PART_START))
        return false;
    *number = min_u64(strtoul(name + strlen(PACK_PART_START), NULL, 10), MAX_PART_NUMBER);
    AUTO_FREE char *expected = mem_format(PACK_PART_FORMAT, *number);
    return strcmp(name, expected) == 0;
}

static struct error *begin_member(void *context, const struct archive_arrival *member,
                                  struct spool **apart)
{
    struct reading *reading = context;
    if (!reading->has_label) {
        reading->has_label = true;
        return check_label(member);
    }
    bool is_head = strcmp(member->name, PACK_DIRECTORY_HEAD) == 0;
    bool is_recording = is_head || strcmp(member->name, PACK_RECORDING) == 0;
    if (strcmp(member->name, PACK_LABEL) == 0 || (is_recording && reading->recording_name))
        return error_create(
            ERROR_UNSUPPORTED,
            "this is several archives that were concatenated; give each as an input of its own");
    unsigned number;
    if (is_recording) {
        reading->recording_name = is_head ? PACK_DIRECTORY_HEAD : PACK_RECORDING;
        *apart = &reading->recording;
        return check_recording(member->start);
    }
    if (!is_part(member->name, &number))
        return check_file_size(reading, member);
    VECTOR_PUSH(&reading->parts, (struct recording_part){.number = number});
    *apart = &VECTOR_LAST(&reading->parts).spool;
    return NULL;
}

static struct error *open_member(const struct archive_contents *contents, const char *member,
                                 const char *name, struct spool *spool, struct input **input)
{
    TRY(input_from_spool(name, spool, input));
    AUTO_FREE char *damage_name = mem_format(PACK_DAMAGE_START "%s", member);
    const struct archive_member *damage = archive_find(contents, damage_name);
    if (damage && input_is_whole(*input)) {
        AUTO_FREE char *cause = text_of(damage->bytes);
        input_set_damage(*input, cause);
    }
    return NULL;
}

static struct error *open_recording(struct reading *reading,
                                    const struct archive_contents *contents, struct input **result)
{
    const char *name = archive_name(contents);
    CLEANUP(input_close_cleanup) struct input *recording = NULL;
    TRY(open_member(contents, reading->recording_name, name, &reading->recording, &recording));
    VECTOR_EACH (part, &reading->parts) {
        AUTO_FREE char *member = mem_format(PACK_PART_FORMAT, part->number);
        AUTO_FREE char *part_name = mem_format("%s(%s)", name, member);
        struct input *input;
        TRY(open_member(contents, member, part_name, &part->spool, &input));
        input_add_part(recording, part->number, input);
    }
    *result = TAKE(recording);
    return NULL;
}

struct error *pack_read(struct input *archive, struct input **recording,
                        struct archive_contents **files)
{
    const char *name = input_name(archive);
    CLEANUP(reading_free) struct reading reading = {.archive_size = input_progress(archive).total};
    CLEANUP(archive_contents_destroy_cleanup) struct archive_contents *contents = NULL;
    TRY(archive_unpack(archive, &(struct archive_plan){.begin = begin_member, .context = &reading},
                       &contents));
    if (!reading.has_label)
        return error_prefix(foreign(), "%s", name);
    if (!reading.recording_name)
        return error_create(ERROR_CORRUPT,
                            "%s: the archive holds no recording; copy or pack it again", name);
    TRY(open_recording(&reading, contents, recording));
    *files = TAKE(contents);
    return NULL;
}
