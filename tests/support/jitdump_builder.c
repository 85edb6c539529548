#include "tests/support/jitdump_builder.h"

static void put_each(struct jitdump_builder *dump, struct words numbers, size_t size)
{
    for (size_t i = 0; i < numbers.count; i++)
        put_number(&dump->form, &dump->bytes, numbers.items[i], size);
}

struct jitdump_builder jitdump_begin(bool big_endian, uint64_t flags)
{
    struct jitdump_builder dump = {.form.big_endian = big_endian};
    put_each(&dump, WORDS(0x4a695444, 1, 40, 62, 0, 7), 4);
    put_each(&dump, WORDS(0, flags), 8);
    return dump;
}

void jitdump_record(struct jitdump_builder *dump, uint32_t type, uint64_t time, size_t size)
{
    put_each(dump, WORDS(type, 16 + size), 4);
    put_each(dump, WORDS(time), 8);
}

void jitdump_load(struct jitdump_builder *dump, uint64_t time, uint64_t address, uint64_t number,
                  const char *name)
{
    jitdump_record(dump, 0, time, 40 + strlen(name) + 1 + JITDUMP_CODE_SIZE);
    put_each(dump, WORDS(0, address, address, JITDUMP_CODE_SIZE, number), 8);
    write_text(&dump->bytes, name);
    put_zeros(&dump->bytes, 1 + JITDUMP_CODE_SIZE);
}

void jitdump_move(struct jitdump_builder *dump, uint64_t time, uint64_t address, uint64_t number)
{
    jitdump_record(dump, 1, time, 48);
    put_each(dump, WORDS(0, address, 0, address, JITDUMP_CODE_SIZE, number), 8);
}

void jitdump_lines(struct jitdump_builder *dump, uint64_t address, struct words addresses,
                   const char *const *names, size_t name_size)
{
    size_t size = 16 + addresses.count * (16 + name_size + 1), padding = -size % 8;
    jitdump_record(dump, 2, 0, size + padding);
    put_each(dump, WORDS(address, addresses.count), 8);
    for (size_t i = 0; i < addresses.count; i++) {
        put_each(dump, WORDS(addresses.items[i]), 8);
        put_each(dump, WORDS(i + 1, 0), 4);
        write_bytes(&dump->bytes, names[i], name_size);
        put_zeros(&dump->bytes, 1);
    }
    put_zeros(&dump->bytes, padding);
}

void jitdump_builder_free(struct jitdump_builder *dump)
{
    writer_free(&dump->bytes);
}
