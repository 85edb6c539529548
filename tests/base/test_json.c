#include <math.h>

#include "base/json.h"
#include "tests/support/unit.h"

static void write_document(struct json *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "a");
    json_number(json, NULL, 1);
    json_begin_object(json, NULL);
    json_end_object(json);
    json_end_array(json);
    json_bool(json, "b", true);
    json_end_object(json);
}

TEST(commas_and_indentation_are_placed)
{
    CLEANUP(writer_free) struct writer plain = {0}, indented = {0};
    write_document(&(struct json){.writer = &plain});
    write_document(&(struct json){.writer = &indented, .indent = true});
    assert_string_equal(writer_text(&plain), "{\"a\":[1,{}],\"b\":true}\n");
    assert_string_equal(writer_text(&indented),
                        "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": true\n}\n");
}

TEST(numbers_are_exact_and_always_valid)
{
    CLEANUP(writer_free) struct writer text = {0};
    struct json json = {.writer = &text};
    json_begin_array(&json, NULL);
    json_number(&json, NULL, UINT64_MAX);
    json_signed(&json, NULL, INT64_MIN);
    json_weight(&json, NULL, 25, 2);
    json_real(&json, NULL, 2.0 / 3, 2);
    json_real(&json, NULL, NAN, 2);
    json_real(&json, NULL, INFINITY, 2);
    json_string(&json, NULL, NULL);
    json_end_array(&json);
    assert_string_equal(writer_text(&text),
                        "[18446744073709551615,-9223372036854775808,0.25,0.67,null,null,null]\n");
}

TEST(any_bytes_make_a_valid_string_or_key)
{
    static const char bytes[] = "\"\\\n\x1b\x7f\xc2\x9b é\xff\0z";
    CLEANUP(writer_free) struct writer text = {0};
    json_string_bytes(&(struct json){.writer = &text}, "k\"", bytes, sizeof bytes - 1);
    assert_string_equal(writer_text(&text),
                        "\"k\\\"\":\"\\\"\\\\\\u000a\\u001b\\u007f\\u009b é\\\\xff\\u0000z\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_and_indentation_are_placed),
        cmocka_unit_test(numbers_are_exact_and_always_valid),
        cmocka_unit_test(any_bytes_make_a_valid_string_or_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
