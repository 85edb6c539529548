#include <stdio.h>
#include <unistd.h>

#include "formats/perf/order.h"
#include "tests/formats/perf/checks.h"

TEST(runs_merge_up_to_the_watermark_and_ties_keep_their_order)
{
    CLEANUP(perf_order_free) struct perf_order order = {0};
    static const uint64_t times[] = {7, 3, 7, 9, 3};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        perf_order_add(&order, (struct perf_run){.head = {.time = times[i], .size = i}});
    assert_null(perf_order_first(&order, 2));

    perf_order_first(&order, 3)->head.time = 7;
    perf_order_update(&order);
    static const uint32_t expected[] = {4, 0, 1, 2};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(perf_order_first(&order, 8)->head.size, expected[i]);
        perf_order_remove(&order);
    }
    assert_null(perf_order_first(&order, 8));
}

/* Several CPUs write to their buffers, also while perf empties those in turn. Each sample's ip is
 * its place in the file, and its dump repeats that. */
static size_t simulate(struct perf_builder *perf, uint64_t *seed, bool markers, size_t dump_size)
{
    enum {
        CPUS_MAX = 6
    };
    build_event(perf, "cycles",
                (struct perf_attr){.sample_type = BUILT_FIELDS | PERF_SAMPLE_STACK_USER,
                                   .sample_stack_user = dump_size});
    VECTOR(uint64_t) buffers[CPUS_MAX] = {0};
    uint64_t now = 1, count = 0, cpus = 1 + random_below(seed, CPUS_MAX);
    for (size_t turn = 0; turn < 12 * cpus; turn++) {
        for (size_t left = random_below(seed, 12); left; left--) {
            size_t cpu = random_below(seed, cpus);
            VECTOR_PUSH(&buffers[cpu], now += random_below(seed, 3));
        }
        VECTOR_EACH (time, &buffers[turn % cpus]) {
            count++;
            build_sample(perf,
                         (struct built_sample){.at.time = *time,
                                               .ip = count,
                                               .stack = {(const uint8_t *)&count, sizeof count}});
        }
        buffers[turn % cpus].count = 0;
        if (markers && turn % cpus == cpus - 1)
            build_round(perf);
    }
    for (size_t cpu = 0; cpu < CPUS_MAX; cpu++)
        VECTOR_FREE(&buffers[cpu]);
    return count;
}

TEST(samples_come_in_time_order_and_then_in_file_order)
{
    uint64_t seed = 2;
    for (unsigned i = 0; i < 10 * PERF_FORMS; i++) {
        BUILDER perf = perf_form(i % PERF_FORMS);
        size_t count = simulate(&perf, &seed, i % 5, 8);
        READING(read, perf_builder_finish(&perf));
        assert_clean(&read);
        assert_int_equal(read.samples.count, count);
        for (size_t k = 1; k < count; k++) {
            const struct perf_sample *a = &read.samples.items[k - 1], *b = a + 1;
            assert_true(a->time < b->time || (a->time == b->time && a->ip < b->ip));
        }
    }
}

static void assert_intact(const struct perf_record *record)
{
    struct perf_sample sample;
    assert_true(perf_sample_parse(record, &sample));
    assert_memory_equal(sample.stack.data, &sample.ip, sizeof sample.ip);
}

/* Buffers are used again here, so a record that was given up too early is overwritten. */
TEST(a_record_lasts_until_its_mark_is_released)
{
    enum {
        LAG = 37
    };
    uint64_t seed = 3;
    for (unsigned form = 4; form < PERF_FORMS; form += 8) {
        BUILDER perf = perf_form(form);
        size_t count = simulate(&perf, &seed, true, 20000), seen = 0;
        CLEANUP(writer_free) struct writer packed = {0};
        write_packed(&packed, CODEC_ZSTD, perf_builder_finish(&perf));
        CLEANUP(input_close_cleanup) struct input *input = NULL;
        CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
        assert_ok(input_from_memory("test", written_bytes(&packed), &input));
        assert_ok(perf_reader_open(input, NULL, &reader));

        struct perf_record held[LAG], record;
        uint64_t marks[LAG];
        for (; perf_reader_next(reader, &record); seen++) {
            size_t slot = seen % LAG;
            if (seen >= LAG) {
                assert_intact(&held[slot]);
                perf_reader_release(reader, marks[slot]);
            }
            held[slot] = record;
            marks[slot] = perf_reader_mark(reader);
        }
        assert_int_equal(seen, count);
    }
}

static char *save(const char *folder, const char *name, struct bytes bytes)
{
    char *path = mem_format("%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* Each file is several of its rounds long. With more CPUs than files, it is not in order. */
static void check_directory(struct perf_builder form, uint32_t cpus)
{
    enum {
        FILES = 3,
        SAMPLES = 3 << 14,
        SWAPPED = 1 << 13,
    };
    static const char *const names[] = {"data.0", "data.1", "data.2", "data"};
    char folder[] = "/tmp/reflame-test-XXXXXX", *paths[FILES + 1];
    assert_non_null(mkdtemp(folder));
    for (size_t file = 0; file <= FILES; file++) {
        BUILDER perf = form;
        perf.cpus = cpus;
        perf.has_data_files = true;
        add_plain_event(&perf);
        for (size_t i = 0; file < FILES && i < SAMPLES / FILES; i++) {
            uint64_t time = 1 + file + FILES * (cpus > FILES ? i ^ SWAPPED : i);
            add_plain_sample(&perf, time, time);
        }
        paths[file] =
            save(folder, names[file],
                 file < FILES ? perf_builder_finish_records(&perf) : perf_builder_finish(&perf));
    }
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
    assert_ok(input_open(folder, &input));
    assert_ok(perf_reader_open(input, NULL, &reader));
    for (size_t file = 0; file <= FILES; file++) {
        unlink(paths[file]);
        free(paths[file]);
    }
    rmdir(folder);

    uint64_t time = 0;
    for (struct perf_record record; perf_reader_next(reader, &record);)
        assert_int_equal(record.time, ++time);
    assert_int_equal(time, SAMPLES);
    assert_false(perf_is_damaged(&perf_reader_totals(reader)->damage));
}

TEST(the_files_of_a_directory_are_merged_by_time)
{
    for (uint32_t cpus = 3; cpus <= 6; cpus += 3) {
        check_directory((struct perf_builder){0}, cpus);
        check_directory(
            (struct perf_builder){.big_endian = true, .compressed = PERF_RECORD_COMPRESSED}, cpus);
    }
}

TEST(a_late_record_is_not_lost)
{
    BUILDER perf = {0};
    add_plain_event(&perf);
    for (uint64_t time = 10; time <= 30; time += 10) {
        add_plain_sample(&perf, time, time);
        build_round(&perf);
    }
    add_plain_sample(&perf, 5, 5);
    READING(read, perf_builder_finish(&perf));
    assert_clean(&read);
    assert_ips(&read, WORDS(10, 20, 5, 30));
}

TEST(records_without_a_time_come_first_in_file_order)
{
    BUILDER perf = {0};
    add_plain_event(&perf);
    add_plain_sample(&perf, 9, 3);
    add_plain_sample(&perf, 0, 1);
    add_plain_sample(&perf, 9, 4);
    add_plain_sample(&perf, UINT64_MAX, 2);
    READING(read, perf_builder_finish(&perf));
    assert_ips(&read, WORDS(1, 2, 3, 4));
}

TEST(a_buffer_that_was_written_backwards_is_turned_round)
{
    BUILDER perf = {0};
    add_plain_event(&perf);
    for (uint64_t time = 5; time; time--)
        add_plain_sample(&perf, time, time);
    READING(read, perf_builder_finish(&perf));
    assert_ips(&read, WORDS(1, 2, 3, 4, 5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_merge_up_to_the_watermark_and_ties_keep_their_order),
        cmocka_unit_test(samples_come_in_time_order_and_then_in_file_order),
        cmocka_unit_test(a_record_lasts_until_its_mark_is_released),
        cmocka_unit_test(the_files_of_a_directory_are_merged_by_time),
        cmocka_unit_test(a_late_record_is_not_lost),
        cmocka_unit_test(records_without_a_time_come_first_in_file_order),
        cmocka_unit_test(a_buffer_that_was_written_backwards_is_turned_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
