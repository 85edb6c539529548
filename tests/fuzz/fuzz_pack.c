// Seeds: pack/version-1.tar.zst
#include <stdlib.h>

#include "analyzer/objects/pack/pack.h"
#include "formats/archive/contents.h"
#include "formats/archive/writer.h"
#include "tests/fuzz/fuzz.h"

static void add_member(struct archive_writer *writer, const char *name, const char *text)
{
    error_destroy(archive_writer_begin(writer, name, strlen(text)));
    error_destroy(
        archive_writer_append(writer, (struct bytes){(const uint8_t *)text, strlen(text)}));
}

/* A plain tar file, since little that is changed in a compressed one gets past its checksum. */
void fuzz_make_seeds(void)
{
    CLEANUP(writer_free) struct writer out = {0};
    CLEANUP(archive_writer_destroy_cleanup) struct archive_writer *writer = NULL;
    if (archive_writer_create(&out, 1, &writer))
        abort();
    add_member(writer, "reflame-pack", "reflame pack 1\n");
    add_member(writer, "kernel/kallsyms", "1 T a\n");
    error_destroy(archive_writer_link(writer, "objects/a/kallsyms", "kernel/kallsyms"));
    static const uint8_t pipe_header[16] = {'P', 'E', 'R', 'F', 'I', 'L', 'E', '2', 16};
    error_destroy(archive_writer_begin(writer, "perf.data/data", sizeof pipe_header));
    error_destroy(archive_writer_append(writer, (struct bytes){pipe_header, sizeof pipe_header}));
    add_member(writer, "perf.data/data.0", "");
    add_member(writer, "perf.data/data.2", "");
    add_member(writer, "damage/perf.data/data.2", "it is cut short");
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    struct bytes tar;
    if (archive_writer_finish(writer) ||
        input_from_memory("seed", (struct bytes){(const uint8_t *)out.data, out.size}, &input) ||
        input_read_all(input, &tar))
        abort();
    fuzz_add_seed(tar);
}

void fuzz_one(struct bytes input)
{
    CLEANUP(input_close_cleanup) struct input *archive = NULL, *recording = NULL;
    CLEANUP(archive_contents_destroy_cleanup) struct archive_contents *files = NULL;
    struct error *error = input_from_memory("archive", input, &archive);
    error_destroy(error ? error : pack_read(archive, &recording, &files));
    struct archive_members members =
        files ? archive_with_prefix(files, "") : (struct archive_members){0};
    for (size_t i = 0; i < members.count; i++)
        if (archive_find(files, members.items[i].name) != &members.items[i])
            abort();
}
