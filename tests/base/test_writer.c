#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/writer.h"
#include "tests/support/unit.h"

static void write_pieces(struct writer *writer)
{
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        write_format(writer, "%*d", (int)random_below(&seed, i % 1000 ? 300 : 500000), i);
        write_decimal(writer, seed);
    }
}

TEST(text_is_whole_at_every_length)
{
    for (int width = 1; width < 600; width++) {
        CLEANUP(writer_free) struct writer writer = {0};
        assert_string_equal(writer_text(&writer), "");
        write_format(&writer, "%*d", width, 7);
        write_decimal(&writer, 0);
        write_char(&writer, ' ');
        write_decimal(&writer, UINT64_MAX);
        assert_string_equal(writer_text(&writer) + width - 1, "70 18446744073709551615");
    }
}

TEST(a_file_gets_what_memory_would)
{
    int fd = memfd_create("written", 0);
    CLEANUP(writer_free) struct writer file = writer_to_file(fd);
    CLEANUP(writer_free) struct writer memory = {0};
    write_pieces(&file);
    write_pieces(&memory);
    assert_int_equal(writer_flush(&file), 0);
    AUTO_FREE char *held = NEW_ARRAY(char, memory.size + 1);
    assert_int_equal(pread(fd, held, memory.size + 1, 0), memory.size);
    assert_int_equal(memcmp(held, memory.data, memory.size), 0);
    close(fd);
}

TEST(a_failure_is_remembered)
{
    int fd = open("/dev/null", O_RDONLY);
    CLEANUP(writer_free) struct writer writer = writer_to_file(fd);
    write_pieces(&writer);
    assert_int_equal(writer_flush(&writer), EBADF);
    assert_int_equal(writer_flush(&writer), EBADF);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_whole_at_every_length),
        cmocka_unit_test(a_file_gets_what_memory_would),
        cmocka_unit_test(a_failure_is_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
