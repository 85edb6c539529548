/* What the files hold. tests/conformance/check_exports.py has their real readers open them. */
#include "base/version.h"
#include "render/export/export.h"
#include "render/export/gzip.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

static struct writer export(const struct export_format *format, struct profile *profile,
                            struct view_options options)
{
    options.roots = format->roots;
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, profile, &options));
    struct writer output = {0};
    assert_ok(format->write(&output, &view));
    return output;
}

TEST(callgrind_charges_a_function_only_for_its_outermost_call)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "f|1;f|2;free|l", .comm = "f", .weight = 5, .event = "cpu-clock:u");
    ADD_SAMPLE(&profile, "f|3", .comm = "f", .weight = 2, .event = "cpu_clock_u");
    CLEANUP(writer_free)
    struct writer file = export(&callgrind_format, &profile, (struct view_options){0});
    assert_string_equal(writer_text(&file),
                        "# callgrind format\nversion: 1\ncreator: reflame " REFLAME_VERSION "\n"
                        "positions: line\n"
                        "event: cpu_clock_u : cpu-clock:u\nevent: cpu_clock_u_2 : cpu_clock_u\n"
                        "events: cpu_clock_u cpu_clock_u_2\nsummary: 5 2\n\n"
                        "ob=(1) ???\nfl=(1) [root]\nfn=(1) f\n"
                        "cob=(2) /bin/app\ncfi=(2) /src/test.c\ncfn=(2) f\ncalls=2 0\n0 5 2\n\n"
                        "ob=(2)\nfl=(2)\nfn=(2)\n3 0 2\n"
                        "cfn=(2)\ncalls=1 0\n1 0 0\n"
                        "cob=(3) /lib/libc.so.6\ncfi=(3) ???\ncfn=(3) free\ncalls=1 0\n2 5 0\n\n"
                        "ob=(3)\nfl=(3)\nfn=(3)\n0 5 0\n");
}

TEST(speedscope_has_each_thread_in_time_order)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "a", .comm = "idle", .pid = 1, .tid = 2);
    ADD_SAMPLE(&profile, "a;b|l", .comm = "sh", .pid = 1, .tid = 1, .weight = 3);
    ADD_SAMPLE(&profile, "a", .comm = "sh", .pid = 1, .tid = 1, .weight = 4);
    ADD_SAMPLE(&profile, "a;b|l", .comm = "cc", .pid = 1, .tid = 1, .weight = 5);
    CLEANUP(writer_free)
    struct writer file = export(&speedscope_format, &profile, (struct view_options){0});
    for (size_t i = 0; i < file.size; i++)
        file.data[i] = file.data[i] == '"' ? '\'' : file.data[i];
    assert_string_equal(
        strstr(writer_text(&file), "'shared'"),
        "'shared':{'frames':[{'name':'a','file':'/bin/app'},{'name':'b','file':'/lib/libc.so.6'}]},"
        "'profiles':[{'type':'sampled','name':'cc 1/1','unit':'none','startValue':0,'endValue':12,"
        "'samples':[[0,1],[0],[0,1]],'weights':[3,4,5]},"
        "{'type':'sampled','name':'idle 1/2','unit':'none','startValue':0,'endValue':1,"
        "'samples':[[0]],'weights':[1]}]}\n");
}

static struct writer gunzip(const struct writer *file, size_t most)
{
    struct writer plain = {0};
    writer_make_room(&plain, most);
    z_stream stream = {.next_in = (Bytef *)file->data,
                       .avail_in = file->size,
                       .next_out = (Bytef *)plain.data,
                       .avail_out = most};
    assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_int_equal(stream.avail_in, 0);
    plain.size = stream.total_out;
    inflateEnd(&stream);
    return plain;
}

TEST(gzip_gives_back_what_does_not_compress)
{
    CLEANUP(writer_free) struct writer file = {0}, original = {0};
    struct gzip_writer gzip;
    gzip_begin(&gzip, &file);
    for (uint64_t seed = 0; original.size < 500000;) {
        uint64_t noise = random_below(&seed, UINT64_MAX);
        write_bytes(&original, &noise, sizeof noise);
        write_bytes(&gzip.plain, &noise, sizeof noise);
        if (original.size % 150000 == 0)
            gzip_drain(&gzip);
    }
    gzip_end(&gzip);
    CLEANUP(writer_free) struct writer plain = gunzip(&file, 2 * original.size);
    assert_int_equal(plain.size, original.size);
    assert_memory_equal(plain.data, original.data, original.size);
}

static bool holds(const struct writer *message, const char *bytes, size_t size)
{
    return memmem(message->data, message->size, bytes, size);
}

#define assert_holds(message, bytes) assert_true(holds(message, bytes, sizeof(bytes) - 1))

TEST(pprof_puts_inlined_functions_in_the_location_of_their_host)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "host|3;inner|i4", .pid = NOT_RECORDED, .tid = NOT_RECORDED,
               .weight = 300);
    profile.locations.items[0].address = profile.locations.items[1].address = 0x401234;
    profile.objects.items[0].build_id = (struct build_id){2, {0xab, 0xcd}};
    CLEANUP(writer_free)
    struct writer file = export(&pprof_format, &profile, (struct view_options){0});
    CLEANUP(writer_free) struct writer plain = gunzip(&file, 4096);
    /* The sample: location 2, and the values 1 and 300. */
    assert_holds(&plain, "\x12\x08\x0a\x01\x02\x12\x03\x01\xac\x02");
    /* Location 2, in mapping 1 at 0x401234: function 2 at line 4, in function 1 at line 3. */
    assert_holds(&plain, "\x22\x15\x08\x02\x10\x01\x18\xb4\xa4\x80\x02"
                         "\x22\x04\x08\x02\x10\x04\x22\x04\x08\x01\x10\x03");
    /* Mapping 1: from 0x401000 to 0x402000, at offset 0x1000. */
    assert_holds(&plain, "\x08\x01\x10\x80\xa0\x80\x02\x18\x80\xc0\x80\x02\x20\x80\x20");
    assert_holds(&plain, "\x32\x04"
                         "abcd");
}

TEST(pprof_refuses_weights_that_would_turn_negative)
{
    CLEANUP(profile_free) struct profile profile = {0};
    ADD_SAMPLE(&profile, "f", .weight = 1ULL << 63);
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, &profile, &(struct view_options){0}));
    CLEANUP(writer_free) struct writer file = {0};
    CLEANUP(error_destroy_cleanup) struct error *error = pprof_format.write(&file, &view);
    assert_non_null(error);
    assert_int_equal(file.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callgrind_charges_a_function_only_for_its_outermost_call),
        cmocka_unit_test(speedscope_has_each_thread_in_time_order),
        cmocka_unit_test(gzip_gives_back_what_does_not_compress),
        cmocka_unit_test(pprof_puts_inlined_functions_in_the_location_of_their_host),
        cmocka_unit_test(pprof_refuses_weights_that_would_turn_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
