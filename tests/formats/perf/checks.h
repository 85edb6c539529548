/* What the reader's tests share. */
#pragma once

#include "tests/support/packing.h"
#include "tests/support/perf_reading.h"
#include "tests/support/perf_variety.h"
#include "tests/support/unit.h"

#define TEXT_BYTES(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

static inline void assert_clean(struct perf_reading *reading)
{
    assert_ok(reading->error);
    assert_string_equal(writer_text(&reading->messages), "");
}

static inline void assert_words(struct perf_words found, struct words expected)
{
    assert_int_equal(found.count, expected.count);
    for (size_t i = 0; i < expected.count; i++)
        assert_int_equal(perf_word(found, i), expected.items[i]);
}

static inline void assert_ips(const struct perf_reading *reading, struct words expected)
{
    assert_int_equal(reading->samples.count, expected.count);
    for (size_t i = 0; i < expected.count; i++)
        assert_int_equal(reading->samples.items[i].ip, expected.items[i]);
}

static inline void add_plain_event(struct perf_builder *perf)
{
    build_event(perf, "cycles",
                (struct perf_attr){.sample_type = BUILT_FIELDS, .sample_id_all = true});
}

static inline void add_plain_sample(struct perf_builder *perf, uint64_t time, uint64_t ip)
{
    build_sample(perf,
                 (struct built_sample){.at = {.tid = 1, .time = time}, .ip = ip, .period = 1});
}

/* Overwrites a number in the finished recording. */
static inline void patch(struct perf_builder *perf, size_t offset, uint64_t value, size_t size)
{
    size_t end = perf->file.size;
    perf->file.size = offset;
    put_number(perf, &perf->file, value, size);
    perf->file.size = end;
}
