#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/input.h"
#include "tests/support/packing.h"
#include "tests/support/unit.h"

#define INPUT CLEANUP(input_close_cleanup) struct input *

static void write_lines(struct writer *out, size_t size)
{
    for (size_t line = 0; out->size < size; line++)
        write_format(out, "%64zu\n", line);
    out->size = size;
}

static void assert_reads(struct input *input, struct bytes expected)
{
    uint64_t seed = expected.size;
    assert_int_equal(input_peek(input).size, min_u64(expected.size, INPUT_PEEK_MAX));
    assert_memory_equal(input_peek(input).data, expected.data, input_peek(input).size);
    AUTO_FREE uint8_t *buffer = mem_alloc(2, INPUT_PEEK_MAX);
    size_t done = 0, size = 1, count = 1;
    for (; count == size; done += count) {
        size = 1 + random_below(&seed, 2 * INPUT_PEEK_MAX);
        assert_ok(input_read(input, buffer, size, &count));
        assert_true(done + count <= expected.size &&
                    memcmp(buffer, expected.data + done, count) == 0);
    }
    assert_int_equal(done, expected.size);
}

TEST(every_codec_gives_the_same_bytes_in_pieces_of_any_size)
{
    static const size_t sizes[] = {1, INPUT_PEEK_MAX, INPUT_PEEK_MAX + 1, 700000};
    for (size_t i = 0; i < 4 * COUNT_OF(sizes); i++) {
        enum codec codec = i % 4;
        CLEANUP(writer_free) struct writer plain = {0}, packed = {0};
        write_lines(&plain, sizes[i / 4]);
        if (codec)
            write_packed(&packed, codec, written_bytes(&plain));
        INPUT input = NULL;
        assert_ok(input_from_memory("test", written_bytes(codec ? &packed : &plain), &input));
        assert_ptr_equal(input_compression(input), codec_name(codec));
        assert_reads(input, written_bytes(&plain));
    }
}

TEST(streams_may_be_concatenated_and_padded)
{
    for (enum codec codec = CODEC_ZSTD; codec <= CODEC_XZ; codec++) {
        CLEANUP(writer_free) struct writer plain = {0}, packed = {0};
        write_lines(&plain, 3000);
        for (size_t start = 0; start < plain.size; start += 1000) {
            write_packed(&packed, codec, bytes_slice(written_bytes(&plain), start, 1000));
            write_bytes(&packed, "\0\0\0\0", start ? 4 : 0);
        }
        INPUT input = NULL;
        assert_ok(input_from_memory("test", written_bytes(&packed), &input));
        assert_reads(input, written_bytes(&plain));
    }
}

TEST(a_missing_last_byte_is_an_error_after_the_good_ones)
{
    for (enum codec codec = CODEC_ZSTD; codec <= CODEC_XZ; codec++) {
        CLEANUP(writer_free) struct writer plain = {0}, packed = {0};
        write_lines(&plain, 300000);
        write_packed(&packed, codec, written_bytes(&plain));
        packed.size--;
        INPUT input = NULL;
        assert_ok(input_from_memory("test", written_bytes(&packed), &input));
        struct bytes all;
        CLEANUP(error_destroy_cleanup) struct error *error = input_read_all(input, &all);
        AUTO_FREE char *expected = mem_format("test: the %s data is cut short", codec_name(codec));
        assert_string_equal(error ? error->message : "", expected);
        assert_in_range(all.size, plain.size / 2, plain.size);
        assert_true(memcmp(all.data, plain.data, all.size) == 0);
    }
}

TEST(evicted_bytes_can_be_read_again)
{
    CLEANUP(writer_free) struct writer plain = {0}, packed = {0};
    write_lines(&plain, 5 << 20);
    write_packed(&packed, CODEC_ZSTD, written_bytes(&plain));
    for (int spooled = 0; spooled < 2; spooled++) {
        INPUT input = NULL;
        assert_ok(input_from_memory("test", written_bytes(spooled ? &packed : &plain), &input));
        assert_int_equal(input_is_whole(input), !spooled);
        struct bytes all;
        assert_ok(input_read_all(input, &all));
        input_evict(input, all);
        assert_int_equal(all.size, plain.size);
        assert_true(memcmp(all.data, plain.data, all.size) == 0 && all.data[all.size / 2]);
    }
}

TEST(a_file_is_read_past_what_was_evicted_behind)
{
    CLEANUP(writer_free) struct writer plain = {0};
    write_lines(&plain, 5 << 20);
    FILE *file = tmpfile();
    assert_int_equal(write(fileno(file), plain.data, plain.size), plain.size);
    AUTO_FREE char *path = mem_format("/dev/fd/%d", fileno(file));
    INPUT input = NULL;
    assert_ok(input_open(path, &input));
    fclose(file);
    assert_reads(input, written_bytes(&plain));
    assert_int_equal(input_progress(input).done, plain.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_codec_gives_the_same_bytes_in_pieces_of_any_size),
        cmocka_unit_test(streams_may_be_concatenated_and_padded),
        cmocka_unit_test(a_missing_last_byte_is_an_error_after_the_good_ones),
        cmocka_unit_test(evicted_bytes_can_be_read_again),
        cmocka_unit_test(a_file_is_read_past_what_was_evicted_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
