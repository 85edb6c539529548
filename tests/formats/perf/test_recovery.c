#include "tests/formats/perf/checks.h"

enum {
    PLAIN_SIZE = 40, /* Of a plain sample. */
    SIZE_AT = 6,
    DATA_SIZE_AT = 48,
};

/* In memory of its own, so that ASan sees a read past the end. */
static struct bytes copy_of(struct bytes bytes, size_t size)
{
    return (struct bytes){memcpy(mem_resize(NULL, size, 1), bytes.data, size), size};
}

static void free_copy(struct bytes *copy)
{
    free((void *)copy->data);
}

static void assert_among(const struct perf_reading *part, const struct perf_reading *whole)
{
    VECTOR_EACH (sample, &part->samples) {
        bool found = false;
        VECTOR_EACH (real, &whole->samples)
            found |= real->ip == sample->ip && real->time == sample->time;
        assert_true(found);
    }
}

static size_t whole_samples_before(const struct perf_builder *perf, size_t cut)
{
    const uint8_t *records = written_bytes(&perf->records).data;
    size_t count = 0;
    for (size_t at = 0; at < perf->records.size;) {
        bool is_sample = load_u32(records + at, perf->big_endian) == PERF_RECORD_SAMPLE;
        at += load_u16(records + at + SIZE_AT, perf->big_endian);
        count += is_sample && perf->records_at + at <= cut;
    }
    return count;
}

static void check_cut(const struct perf_builder *perf, const struct perf_reading *whole, size_t cut)
{
    CLEANUP(free_copy) struct bytes copy = copy_of(written_bytes(&perf->file), cut);
    READING(read, copy);
    if (read.error) {
        assert_true(cut < perf->records_at);
        return;
    }
    assert_among(&read, whole);
    if (!perf->compressed)
        assert_int_equal(read.samples.count, whole_samples_before(perf, cut));
    /* Nothing tells that a pipe was cut between two records. */
    assert_in_range(read.warnings, !perf->pipe, 1);
    assert_int_equal(read.totals->damage.places, 0);
}

TEST(a_cut_at_any_byte_keeps_every_whole_sample)
{
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        BUILDER perf = perf_form(form);
        build_variety(&perf, 2);
        READING(whole, perf_builder_finish(&perf));
        size_t step = form == 0 || form == 7 || form == 17 ? 1 : 29;
        for (size_t cut = form % step; cut < perf.file.size; cut += step)
            check_cut(&perf, &whole, cut);
    }
}

TEST(flipped_bytes_cost_little_and_get_at_most_one_warning)
{
    uint64_t seed = 4;
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        BUILDER perf = perf_form(form);
        size_t samples = build_variety(&perf, 3);
        struct bytes recording = perf_builder_finish(&perf);
        for (unsigned i = 0; i < 150; i++) {
            CLEANUP(free_copy) struct bytes copy = copy_of(recording, recording.size);
            size_t flips = 1 + i % 3, first = recording.size;
            for (size_t k = 0; k < flips; k++) {
                size_t at = random_below(&seed, copy.size);
                ((uint8_t *)copy.data)[at] ^= 1 + random_below(&seed, 255);
                first = min_u64(first, at);
            }
            READING(read, copy);
            if (read.error)
                continue;
            assert_true(read.warnings <=
                        1U + (read.totals->lost > 0) + (read.totals->throttles > 0));
            if (!perf.compressed && first >= perf.records_at)
                assert_true(read.samples.count + 2 * flips >= samples);
        }
    }
}

static void build_plain(struct perf_builder *perf, size_t samples)
{
    add_plain_event(perf);
    for (size_t i = 1; i <= samples; i++)
        add_plain_sample(perf, i, i);
    perf_builder_finish(perf);
}

static void assert_warning(struct perf_reading *read, const char *format, size_t offset)
{
    assert_ok(read->error);
    assert_int_equal(read->warnings, 1);
    const char *place = strchr(format, '@');
    AUTO_FREE char *expected =
        mem_format("%.*s%zu%s", (int)(place - format), format, offset, place + 1);
    assert_contains(writer_text(&read->messages), expected);
}

TEST(a_killed_perf_leaves_its_samples)
{
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        BUILDER perf = perf_form(form);
        perf.pipe = false;
        perf.killed = true;
        size_t samples = build_variety(&perf, 3);
        READING(read, perf_builder_finish(&perf));
        assert_warning(&read, "unfinished at byte @; read 12 samples;", perf.file.size);
        assert_int_equal(read.samples.count, samples);
        assert_null(read.header->arch);
        assert_string_equal(read.header->events.items[1]->name, "cpu-clock");
    }
}

TEST(a_recording_with_no_records_is_whole)
{
    BUILDER perf = {.host = "host"};
    build_plain(&perf, 0);
    READING(read, written_bytes(&perf.file));
    assert_clean(&read);
    assert_string_equal(read.header->host, "host");
}

TEST(the_warning_says_where_a_file_is_cut_and_how_much_is_missing)
{
    BUILDER perf = {0};
    build_plain(&perf, 10);
    size_t torn = perf.records_at + 6 * PLAIN_SIZE;
    READING(read, bytes_slice(written_bytes(&perf.file), 0, torn + 13));
    assert_warning(&read, "cut short at byte @; read 6 samples; lost 160 bytes of records (40.00%)",
                   torn);
}

TEST(reading_resumes_after_damage_at_any_alignment)
{
    for (size_t extra = 8; extra < 40; extra++) {
        BUILDER perf = perf_form(extra % 8);
        add_plain_event(&perf);
        add_plain_sample(&perf, 1, 1);
        for (size_t i = 0; i < extra; i++)
            write_char(&perf.records, extra < 24 ? (char)0xee : 0);
        add_plain_sample(&perf, 2, 2);
        add_plain_sample(&perf, 3, 3);
        READING(read, perf_builder_finish(&perf));
        assert_ips(&read, WORDS(1, 2, 3));
        assert_warning(&read, "damaged at byte @; read 3 samples", perf.records_at + PLAIN_SIZE);
        assert_int_equal(read.totals->damage.bytes, extra);
    }
}

TEST(a_wrong_size_costs_one_sample)
{
    static const uint16_t sizes[] = {0, 7, 8, 32, 48, 2 * PLAIN_SIZE, 3 * PLAIN_SIZE, UINT16_MAX};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        BUILDER perf = {.pipe = i % 2};
        build_plain(&perf, 5);
        patch(&perf, perf.records_at + PLAIN_SIZE + SIZE_AT, sizes[i / 2], 2);
        READING(read, written_bytes(&perf.file));
        assert_ips(&read, WORDS(1, 3, 4, 5));
        assert_warning(&read, "damaged at byte @; read 4 samples; lost 40 bytes",
                       perf.records_at + PLAIN_SIZE);
    }
}

TEST(several_holes_get_one_warning)
{
    BUILDER perf = {0};
    build_plain(&perf, 9);
    memset(perf.file.data + perf.records_at + PLAIN_SIZE, 0, 2 * PLAIN_SIZE);
    memset(perf.file.data + perf.records_at + 6 * PLAIN_SIZE, 0xff, PLAIN_SIZE);
    READING(read, written_bytes(&perf.file));
    assert_ips(&read, WORDS(1, 4, 5, 6, 8, 9));
    assert_warning(&read, "damaged in 2 places, first at byte @;", perf.records_at + PLAIN_SIZE);
}

TEST(a_sample_in_which_a_hole_may_begin_is_dropped)
{
    uint64_t seed = 5;
    for (size_t i = 0; i < 8; i++) {
        BUILDER perf = {0};
        build_plain(&perf, 5);
        size_t hole = perf.records_at + PLAIN_SIZE + 8 + i / 2 * 8;
        for (size_t at = hole; at < perf.records_at + 3 * PLAIN_SIZE; at++)
            perf.file.data[at] = (char)(i % 2 * random_below(&seed, 256));
        READING(read, written_bytes(&perf.file));
        assert_ips(&read, WORDS(1, 4, 5));
        assert_warning(&read, "damaged at byte @; read 3 samples", perf.records_at + PLAIN_SIZE);
    }
}

TEST(a_data_size_that_is_too_small_loses_no_sample)
{
    BUILDER perf = {0};
    build_plain(&perf, 4);
    patch(&perf, DATA_SIZE_AT, PLAIN_SIZE, 8);
    READING(read, written_bytes(&perf.file));
    assert_ips(&read, WORDS(1, 2, 3, 4));
    assert_int_equal(read.warnings, 1);
}

TEST(nothing_is_trusted_after_a_hole_in_compressed_records)
{
    BUILDER perf = perf_form(8);
    size_t samples = build_variety(&perf, 40);
    READING(whole, perf_builder_finish(&perf));
    CLEANUP(free_copy) struct bytes copy = copy_of(written_bytes(&perf.file), perf.file.size);
    memset((uint8_t *)copy.data + copy.size / 2, 0, 200);
    READING(read, copy);
    assert_int_equal(read.warnings, 1);
    assert_contains(writer_text(&read.messages), "compressed records cannot be read past damage");
    assert_in_range(read.samples.count, samples / 3, samples * 2 / 3);
    assert_in_range(read.totals->damage.bytes, copy.size / 3, copy.size * 2 / 3);
    assert_among(&read, &whole);
}

TEST(a_last_block_that_perf_did_not_write_is_no_damage)
{
    enum {
        BLOCK_SIZE = 128 << 10,
        SAMPLES = BLOCK_SIZE / PLAIN_SIZE + 1000,
    };
    BUILDER perf = {.compressed = PERF_RECORD_COMPRESSED, .slice_size = 64};
    add_plain_event(&perf);
    for (uint64_t i = 1; i <= SAMPLES; i++)
        add_plain_sample(&perf, i, i);
    struct bytes file = perf_builder_finish(&perf);
    size_t last = perf.records_at, end = last + load_u64(file.data + DATA_SIZE_AT, false);
    for (size_t at = last; at < end; at += load_u16(file.data + at + SIZE_AT, false))
        if (load_u32(file.data + at, false) == PERF_RECORD_COMPRESSED)
            last = at;
    patch(&perf, last, PERF_RECORD_FINISHED_INIT, 4);

    READING(read, file);
    assert_int_equal(read.samples.count, BLOCK_SIZE / PLAIN_SIZE);
    assert_false(perf_is_damaged(&read.totals->damage));
    assert_int_equal(read.warnings, 0);
    assert_contains(writer_text(&read.messages), "did not write the end of its compressed data");
}

TEST(a_compressed_file_that_is_cut_gives_what_came_before)
{
    for (unsigned i = 0; i < 6; i++) {
        BUILDER perf = {.pipe = i % 2};
        build_plain(&perf, 20000);
        CLEANUP(writer_free) struct writer packed = {0};
        write_packed(&packed, CODEC_ZSTD + i / 2, written_bytes(&perf.file));
        READING(read, bytes_slice(written_bytes(&packed), 0, packed.size * 3 / 4));
        assert_ok(read.error);
        assert_int_equal(read.warnings, 1);
        assert_contains(writer_text(&read.messages), " data is cut short)");
        assert_in_range(read.samples.count, 10000, 19000);
        assert_int_equal(VECTOR_LAST(&read.samples).ip, read.samples.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_sample),
        cmocka_unit_test(flipped_bytes_cost_little_and_get_at_most_one_warning),
        cmocka_unit_test(a_killed_perf_leaves_its_samples),
        cmocka_unit_test(a_recording_with_no_records_is_whole),
        cmocka_unit_test(the_warning_says_where_a_file_is_cut_and_how_much_is_missing),
        cmocka_unit_test(reading_resumes_after_damage_at_any_alignment),
        cmocka_unit_test(a_wrong_size_costs_one_sample),
        cmocka_unit_test(several_holes_get_one_warning),
        cmocka_unit_test(a_sample_in_which_a_hole_may_begin_is_dropped),
        cmocka_unit_test(a_data_size_that_is_too_small_loses_no_sample),
        cmocka_unit_test(nothing_is_trusted_after_a_hole_in_compressed_records),
        cmocka_unit_test(a_last_block_that_perf_did_not_write_is_no_damage),
        cmocka_unit_test(a_compressed_file_that_is_cut_gives_what_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
