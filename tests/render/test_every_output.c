/* What must hold of all the text outputs. */
#include <pthread.h>

#include "base/text.h"
#include "render/export/export.h"
#include "render/folded.h"
#include "render/report/table.h"
#include "render/script.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

enum output {
    FOLDED,
    SCRIPT,
    TABLE,
    TABLE_JSON,
    SPEEDSCOPE,
    CALLGRIND,
    PPROF,
    OUTPUT_COUNT
};

static void write_table(struct writer *writer, const struct view *view, bool as_json)
{
    CLEANUP(cost_tables_free) struct cost_tables tables;
    assert_ok(cost_tables_build(&tables, view, &(struct table_options){.callers = "^"}));
    if (as_json)
        write_tables_json(writer, &tables);
    else
        write_tables_text(writer, &tables, 0);
}

static struct writer render(struct profile *profile, struct view_options options,
                            enum output output)
{
    const struct export_format *formats[OUTPUT_COUNT] = {[SPEEDSCOPE] = &speedscope_format,
                                                         [CALLGRIND] = &callgrind_format,
                                                         [PPROF] = &pprof_format};
    options.roots = formats[output]   ? formats[output]->roots
                    : output >= TABLE ? ROOTS_ASKED_FOR
                                      : ROOTS_APART;
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, profile, &options));
    struct writer writer = {0};
    if (formats[output])
        assert_ok(formats[output]->write(&writer, &view));
    else if (output == FOLDED)
        write_folded(&writer, &view);
    else if (output == SCRIPT)
        write_script(&writer, &view, true);
    else
        write_table(&writer, &view, output == TABLE_JSON);
    return writer;
}

/* The same bytes are the name of a function, a thread, an event, a file, an object and an input. */
static size_t count_lines_with_name(const char *name, enum output output)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "f|1", .comm = name, .event = name);
    string_id id = profile_intern(&profile, name);
    profile.locations.items[0].name = profile.locations.items[0].file = id;
    profile.objects.items[0].path = profile.inputs.items[0].name = id;
    profile.inputs.items[0].command = id;
    struct naming naming = {.label_events = true, .label_inputs = true, .pid = true, .lines = true};
    CLEANUP(writer_free)
    struct writer text = render(&profile, (struct view_options){.naming = naming}, output);
    size_t lines = 0, separators = 0;
    for (size_t at = 0; at < text.size;) {
        uint32_t code;
        at += utf8_decode(text.data + at, text.size - at, &code);
        lines += code == '\n';
        separators += code == ';';
        if (!text_code_is_safe(code) && code != '\n' && (code != '\t' || output != SCRIPT))
            fail_msg("output %d holds the code %x", output, code);
    }
    if (output == FOLDED)
        assert_int_equal(separators, 3);
    return lines;
}

TEST(no_name_adds_a_line_a_frame_or_a_control_code)
{
    CLEANUP(writer_free) struct writer every_byte = {0}, megabyte = {0};
    for (int byte = 1; byte < 256; byte++)
        write_char(&every_byte, (char)byte);
    while (megabyte.size < 1 << 20)
        write_text(&megabyte, "a long name of plain words with a few odd bytes: <;\n\xff>");
    const char *names[] = {"\x1b]0;x\a\r\n\xc2\x9b", writer_text(&every_byte),
                           writer_text(&megabyte)};
    for (enum output output = 0; output < PPROF; output++)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            assert_int_equal(count_lines_with_name(names[i], output),
                             count_lines_with_name("plain", output));
}

/* Far too small for a call for each frame. */
enum {
    C_STACK_SIZE = 256 * 1024,
    DEPTH = 50000,
};

static void *render_deep_stack(void *sizes)
{
    CLEANUP(writer_free) struct writer stack = {0};
    for (int i = 0; i < DEPTH / 2; i++)
        write_text(&stack, "ping;pong|i;");
    struct view_options options = {.filter.collapse_recursion = true, .naming.label_inputs = true};
    for (enum output output = 0; output < OUTPUT_COUNT; output++) {
        CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
        ADD_SAMPLE(&profile, writer_text(&stack), .comm = "app");
        CLEANUP(writer_free) struct writer text = render(&profile, options, output);
        ((size_t *)sizes)[output] = text.size;
    }
    return NULL;
}

TEST(a_deep_stack_needs_no_deep_c_stack)
{
    size_t sizes[OUTPUT_COUNT];
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, C_STACK_SIZE), 0);
    assert_int_equal(pthread_create(&thread, &attributes, render_deep_stack, sizes), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(sizes[FOLDED], strlen("perf.data;app 1\n") + DEPTH * strlen(";ping"));
    assert_true(sizes[SPEEDSCOPE] > DEPTH * strlen("0,"));
}

TEST(samples_without_frames_and_profiles_without_samples_are_rendered)
{
    for (enum output output = 0; output < PPROF; output++) {
        CLEANUP(profile_free) struct profile empty = {0}, bare = {.keep_samples = true};
        CLEANUP(writer_free)
        struct writer nothing = render(&empty, (struct view_options){0}, output);
        assert_int_equal(nothing.size == 0, output <= TABLE);
        ADD_SAMPLE(&bare, "", .weight = 777);
        CLEANUP(writer_free) struct writer text = render(&bare, (struct view_options){0}, output);
        assert_non_null(strstr(writer_text(&text), NAME_UNKNOWN));
        assert_non_null(strstr(writer_text(&text), "777"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_name_adds_a_line_a_frame_or_a_control_code),
        cmocka_unit_test(a_deep_stack_needs_no_deep_c_stack),
        cmocka_unit_test(samples_without_frames_and_profiles_without_samples_are_rendered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
