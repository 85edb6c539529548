#include "formats/perf/metadata.h"
#include "tests/formats/perf/checks.h"

static void check_variety(struct bytes recording, const struct perf_builder *perf, size_t samples)
{
    READING(read, recording);
    assert_clean(&read);
    assert_int_equal(read.samples.count, samples);
    assert_int_equal(read.totals->samples, samples);
    const struct perf_header *header = read.header;
    assert_int_equal(header->mode, perf->pipe ? PERF_MODE_PIPE : PERF_MODE_FILE);
    assert_int_equal(header->big_endian, perf->big_endian);
    assert_int_equal(header->compressed, perf->compressed != 0);
    assert_string_equal(header->arch, perf->arch);
    assert_string_equal(header->host, "host");
    assert_string_equal(VECTOR_LAST(&header->command), "./program");
    assert_int_equal(header->build_ids.count, 1);
    assert_true(build_id_equal(&header->build_ids.items->id, &perf->build_ids.items->id));
    assert_int_equal(header->build_ids.items->id.size, 4);
    assert_int_equal(header->events.count, 3);
    assert_string_equal(header->events.items[2]->name, "branches:S");
    assert_int_equal(header->events.items[0]->attr.precise_ip, 2);
    assert_int_equal(perf_event_call_graph(header->events.items[0]), PERF_CALL_GRAPH_DWARF);
    assert_int_equal(perf_event_call_graph(header->events.items[1]), PERF_CALL_GRAPH_FP);
    assert_int_equal(perf_event_call_graph(header->events.items[2]), PERF_CALL_GRAPH_LBR);
    VECTOR_EACH (sample, &read.samples) {
        if (sample->regs.count)
            assert_int_equal(perf_word(sample->regs, 2), sample->ip);
    }
}

TEST(every_form_reads_alike)
{
    for (unsigned form = 0; form < 2 * PERF_FORMS; form++) {
        BUILDER perf = perf_form(form / 2);
        perf.old_magic = form % 2;
        size_t samples = build_variety(&perf, 3);
        check_variety(perf_builder_finish(&perf), &perf, samples);
    }
}

TEST(whole_files_may_be_compressed)
{
    for (unsigned form = 0; form < PERF_FORMS; form += 4) {
        BUILDER perf = perf_form(form);
        size_t samples = build_variety(&perf, form < 8 ? 2500 : 3);
        for (enum codec codec = CODEC_ZSTD; codec <= CODEC_XZ; codec++) {
            CLEANUP(writer_free) struct writer packed = {0};
            write_packed(&packed, codec, perf_builder_finish(&perf));
            check_variety(written_bytes(&packed), &perf, samples);
        }
    }
}

TEST(records_straddle_compressed_slices_of_any_size)
{
    for (unsigned size = 1; size < 40; size++) {
        BUILDER perf = perf_form(8 + size % 16);
        perf.slice_size = size;
        size_t samples = build_variety(&perf, 2);
        check_variety(perf_builder_finish(&perf), &perf, samples);
    }
}

TEST(attributes_and_records_may_be_longer_than_known)
{
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        BUILDER perf = perf_form(form);
        perf.attr_size = 400;
        perf.padding = 24;
        size_t samples = build_variety(&perf, 2);
        check_variety(perf_builder_finish(&perf), &perf, samples);
    }
}

TEST(what_a_short_attribute_lacks_is_zero)
{
    BUILDER perf = {.attr_size = PERF_ATTR_SIZE_MIN, .pipe = true};
    build_event(&perf, "cycles", (struct perf_attr){.sample_regs_user = 1, .precise_ip = 1});
    READING(read, perf_builder_finish(&perf));
    assert_clean(&read);
    assert_int_equal(read.header->events.items[0]->attr.precise_ip, 1);
    assert_int_equal(read.header->events.items[0]->attr.branch_sample_type, 0);
    assert_int_equal(read.header->events.items[0]->attr.sample_regs_user, 0);
}

TEST(maps_carry_a_build_id_or_an_inode)
{
    for (unsigned form = 0; form < 2; form++) {
        BUILDER perf = perf_form(form);
        add_plain_event(&perf);
        struct built_at at = {.pid = 3, .tid = 4};
        build_mmap(&perf, at,
                   (struct perf_mmap){.start = 0x1000,
                                      .size = 0x2000,
                                      .file_offset = 0x3000,
                                      .path = "/bin/one",
                                      .prot = 5,
                                      .build_id = {3, {7, 8, 9}}});
        build_mmap(&perf, at,
                   (struct perf_mmap){.path = "/two", .prot = 3, .device_minor = 2, .inode = 66});
        READING(read, perf_builder_finish(&perf));
        assert_clean(&read);
        struct perf_mmap one, two;
        assert_true(perf_decode_mmap(&read.records.items[0], &one));
        assert_true(perf_decode_mmap(&read.records.items[1], &two));
        assert_string_equal(one.path, "/bin/one");
        assert_true(one.pid == 3 && one.tid == 4 && one.executable && !one.inode);
        assert_true(one.start == 0x1000 && one.size == 0x2000 && one.file_offset == 0x3000);
        assert_true(build_id_equal(&one.build_id, &(struct build_id){3, {7, 8, 9}}));
        assert_true(!two.executable && !two.build_id.size && two.device_minor == 2 &&
                    two.inode == 66);
    }
}

static void assert_named(const char *recorded, struct perf_attr attr, const char *name,
                         const char *family)
{
    BUILDER perf = {0};
    build_event(&perf, recorded, attr);
    READING(read, perf_builder_finish(&perf));
    assert_clean(&read);
    assert_string_equal(read.header->events.items[0]->name, name ? name : recorded);
    assert_string_equal(read.header->events.items[0]->family, family ? family : name);
}

TEST(events_without_a_name_get_perfs)
{
    assert_named(NULL, (struct perf_attr){.exclude_kernel = true, .precise_ip = 2}, "cycles:upp",
                 NULL);
    assert_named(NULL, (struct perf_attr){PERF_TYPE_SOFTWARE, 2}, "page-faults", NULL);
    assert_named(NULL, (struct perf_attr){PERF_TYPE_HW_CACHE, 0x10002}, "LLC-load-misses", NULL);
    assert_named(NULL, (struct perf_attr){PERF_TYPE_RAW, 0x1c0}, "r1c0", NULL);
    assert_named(NULL, (struct perf_attr){9, 3}, "pmu9/config=0x3/", NULL);
}

TEST(the_kinds_of_core_of_a_hybrid_cpu_are_one_family)
{
    assert_named("cpu_core/cycles:ppp/", (struct perf_attr){0}, NULL, "cycles:ppp");
    assert_named("cpu_atom/cycles/Pu", (struct perf_attr){0}, NULL, "cycles:Pu");
    assert_named("armv8_cortex_a53/cycles/", (struct perf_attr){0}, NULL, "cycles");
    assert_named("big/cycles/", (struct perf_attr){.config = 1ULL << 35}, NULL, "cycles");
    assert_named("ibs_op/cnt_ctl=1/", (struct perf_attr){9}, NULL, "ibs_op/cnt_ctl=1/");
}

static void add_with_payload(struct perf_builder *perf, uint32_t type, struct bytes payload)
{
    struct writer body = {0};
    put_number(perf, &body, payload.size, type == PERF_RECORD_AUXTRACE ? 8 : 4);
    put_zeros(&body, type == PERF_RECORD_AUXTRACE ? 32 : 4);
    put_record(perf, &perf->records, type, 0, &body);
    write_bytes(&perf->records, payload.data, payload.size);
}

TEST(tracepoints_are_named_from_the_tracing_data)
{
    static const char format[] = "name: sched_switch\nID: 316\nformat:\n";
    BUILDER perf = {.pipe = true};
    build_event(&perf, NULL,
                (struct perf_attr){PERF_TYPE_TRACEPOINT, 316, .sample_type = BUILT_FIELDS});
    CLEANUP(writer_free) struct writer data = {0};
    write_text(&data, "\x17\x08\x44tracing0.6");
    put_zeros(&data, 1 + 6 + 2 * 9 + 4);
    put_number(&perf, &data, 1, 4);
    write_bytes(&data, "sched", 6);
    put_number(&perf, &data, 1, 4);
    put_number(&perf, &data, strlen(format), 8);
    write_text(&data, format);
    add_with_payload(&perf, PERF_RECORD_HEADER_TRACING_DATA, written_bytes(&data));
    add_plain_sample(&perf, 1, 1);
    READING(read, perf_builder_finish(&perf));
    assert_clean(&read);
    assert_string_equal(read.header->events.items[0]->name, "sched:sched_switch");
    assert_ips(&read, WORDS(1));
}

TEST(hardware_trace_and_unknown_records_are_skipped_with_a_note)
{
    BUILDER decoy = {0};
    add_plain_event(&decoy);
    add_plain_sample(&decoy, 2, 99);
    BUILDER perf = {0};
    add_plain_event(&perf);
    add_plain_sample(&perf, 1, 1);
    add_with_payload(&perf, PERF_RECORD_AUXTRACE, written_bytes(&decoy.records));
    build_raw(&perf, 40, 0, TEXT_BYTES("from a later kernel"));
    build_raw(&perf, 200, 0, TEXT_BYTES("from a later perf"));
    add_plain_sample(&perf, 3, 3);
    READING(read, perf_builder_finish(&perf));
    assert_ips(&read, WORDS(1, 3));
    assert_int_equal(read.warnings, 0);
    assert_contains(writer_text(&read.messages), "skipped 40 bytes of hardware trace");
    assert_contains(writer_text(&read.messages), "skipped 2 records of an unknown type");
}

TEST(each_loss_counts_once)
{
    BUILDER perf = {0};
    build_event(&perf, "cycles",
                (struct perf_attr){.sample_type = BUILT_FIELDS,
                                   .read_format = PERF_FORMAT_LOST,
                                   .sample_id_all = true});
    struct built_at now = {.time = 5}, at_end = {0};
    build_words(&perf, now, PERF_RECORD_LOST, 0, WORDS(BUILT_FIRST_ID, 30));
    build_words(&perf, now, PERF_RECORD_LOST_SAMPLES, 0, WORDS(2));
    build_words(&perf, now, PERF_RECORD_THROTTLE, 0, WORDS(5, 0, 0));
    build_words(&perf, now, PERF_RECORD_UNTHROTTLE, 0, WORDS(5, 0, 0));
    build_words(&perf, at_end, PERF_RECORD_LOST_SAMPLES, 0, WORDS(33));
    build_words(&perf, at_end, PERF_RECORD_LOST_SAMPLES, PERF_RECORD_MISC_LOST_SAMPLES_BPF,
                WORDS(500));
    READING(read, perf_builder_finish(&perf));
    assert_int_equal(read.totals->lost, 35);
    assert_contains(writer_text(&read.messages), "the kernel lost 35 samples");
    assert_contains(writer_text(&read.messages), "throttled sampling 1 time;");
}

TEST(too_many_events_are_refused)
{
    BUILDER perf = {.attr_size = PERF_ATTR_SIZE_MIN};
    for (size_t i = 0; i <= PERF_EVENTS_MAX; i++)
        build_event(&perf, NULL, (struct perf_attr){0});
    for (int pipe = 0; pipe < 2; pipe++) {
        perf.pipe = pipe;
        READING(read, perf_builder_finish(&perf));
        assert_non_null(read.error);
        assert_string_equal(read.error->message,
                            "test: it has more events than the limit of 65536");
    }
}

TEST(a_huge_zstd_window_is_refused)
{
    static const uint8_t frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0, (31 - 10) << 3, 8, 0, 0, 'x'};
    BUILDER perf = {0};
    add_plain_event(&perf);
    build_raw(&perf, PERF_RECORD_COMPRESSED, 0, (struct bytes){frame, sizeof frame});
    READING(inside, perf_builder_finish(&perf));
    assert_non_null(inside.error);
    assert_string_equal(inside.error->message,
                        "test: the zstd data needs a window over the limit of 256 MiB");
    READING(whole, ((struct bytes){frame, sizeof frame}));
    assert_non_null(whole.error);
    assert_contains(whole.error->message, "over the limit of 1024 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_reads_alike),
        cmocka_unit_test(whole_files_may_be_compressed),
        cmocka_unit_test(records_straddle_compressed_slices_of_any_size),
        cmocka_unit_test(attributes_and_records_may_be_longer_than_known),
        cmocka_unit_test(what_a_short_attribute_lacks_is_zero),
        cmocka_unit_test(maps_carry_a_build_id_or_an_inode),
        cmocka_unit_test(events_without_a_name_get_perfs),
        cmocka_unit_test(the_kinds_of_core_of_a_hybrid_cpu_are_one_family),
        cmocka_unit_test(tracepoints_are_named_from_the_tracing_data),
        cmocka_unit_test(hardware_trace_and_unknown_records_are_skipped_with_a_note),
        cmocka_unit_test(each_loss_counts_once),
        cmocka_unit_test(too_many_events_are_refused),
        cmocka_unit_test(a_huge_zstd_window_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
