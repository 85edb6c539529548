/* Whole-file decompression, and the streaming reader behind it. */
#include "formats/perf/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/packing.h"
#include "tests/support/perf_variety.h"

enum {
    PLAIN_MAX = 1 << 20 /* A few compressed bytes can stand for gigabytes. */
};

void fuzz_make_seeds(void)
{
    for (enum codec codec = CODEC_ZSTD; codec <= CODEC_XZ; codec++) {
        for (unsigned form = 0; form < PERF_FORMS; form += 4) {
            CLEANUP(perf_builder_free) struct perf_builder perf = perf_form(form);
            CLEANUP(writer_free) struct writer packed = {0};
            build_variety(&perf, 2);
            write_packed(&packed, codec, perf_builder_finish(&perf));
            fuzz_add_seed(written_bytes(&packed));
        }
    }
}

static bool is_small(struct bytes bytes)
{
    static uint8_t plain[PLAIN_MAX];
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    size_t count = PLAIN_MAX;
    struct error *error = input_from_memory("input", bytes, &input);
    error_destroy(error ? error : input_read(input, plain, sizeof plain, &count));
    return count < PLAIN_MAX;
}

void fuzz_one(struct bytes bytes)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
    if (!is_small(bytes) || input_from_memory("input", bytes, &input))
        return;
    error_destroy(perf_reader_open(input, NULL, &reader));
    for (struct perf_record record; reader && perf_reader_next(reader, &record);)
        perf_reader_release(reader, perf_reader_mark(reader));
}
