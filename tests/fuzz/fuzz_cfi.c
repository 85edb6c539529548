/* Finds the rows of an unwind table, makes rules of them, and steps by those. The input's first
 * byte chooses the kind of section and the architecture. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/rules/cfi_rule.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "base/writer.h"
#include "formats/elf/image.h"
#include "tests/fuzz/fuzz.h"

enum {
    DEBUG_FRAME = 1,
    BIG = 2,
    ISA_SHIFT = 2,
    HEADER_UNIT = 4, /* The second byte is the size of .eh_frame_hdr, in these. */
    HEADER_ADDRESS = 0x10000,
    STACK = 0x1000,
    SEED_SIZE = 1000,
};

static void step(const struct stack_dump *dump, const struct unwind_rule *rule)
{
    struct registers registers = {0};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        register_set(&registers, slot, STACK + 8 * slot);
    uint64_t cfa;
    for (int i = 0; i < 2 && step_to_caller(rule, dump, &registers, &cfa) == STEP_OK; i++)
        if (!register_is_known(&registers, SLOT_PC))
            abort();
    frame_record_state(dump->arch, rule);
}

static void run_entry(const struct cfi_entry *entry, const struct stack_dump *dump)
{
    struct cfi_rows rows;
    uint64_t end = entry->range.start;
    for (cfi_rows_begin(&rows, entry); cfi_rows_next(&rows); end = rows.row.range.end) {
        struct unwind_rule rule;
        if (rows.row.range.start != end || rows.row.range.end > entry->range.end)
            abort();
        if (cfi_rule_of_row(dump->arch, entry, &rows.row, &rule))
            step(dump, &rule);
    }
}

void fuzz_one(struct bytes input)
{
    struct cursor cursor = cursor_over(input, false);
    uint8_t kind = cursor_u8(&cursor);
    struct stack_dump dump = {arch_of_isa((kind >> ISA_SHIFT) % ISA_COUNT), kind & BIG, STACK,
                              input};
    struct cfi_section section = {
        .header = cursor_array(&cursor, cursor_u8(&cursor), HEADER_UNIT),
        .header_address = HEADER_ADDRESS,
        .is_debug_frame = kind & DEBUG_FRAME,
        .big_endian = dump.big_endian,
        .word_size = dump.arch->word_size,
    };
    section.frames = cursor_bytes(&cursor, cursor_left(&cursor));
    if (!cfi_frames_address(&section, &section.address))
        section.address = HEADER_ADDRESS;
    CLEANUP(cfi_table_destroy_cleanup) struct cfi_table *table = cfi_table_create(&section);
    for (size_t i = 0; i < cfi_table_count(table); i++) {
        struct cfi_entry entry;
        if (!cfi_table_get(table, i, &entry))
            continue;
        run_entry(&entry, &dump);
        uint64_t address = entry.range.end - 1;
        if (cfi_table_find(table, address, &entry) && !range_contains(entry.range, address))
            abort();
    }
}

/* The start of this program's own table. */
void fuzz_make_seeds(void)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    int fd = open("/proc/self/exe", O_RDONLY);
    error_destroy(elf_image_open(fd, &image));
    close(fd);
    struct bytes frames = elf_image_contents(image, ".eh_frame");
    struct bytes header = elf_image_contents(image, ".eh_frame_hdr");
    for (unsigned i = 0; i < 2 * ISA_COUNT; i++) {
        CLEANUP(writer_free) struct writer seed = {0};
        size_t units = i % 2 ? min_u64(header.size / HEADER_UNIT, 11) : 0;
        write_char(&seed, (char)(i / 2 << ISA_SHIFT | (image->big_endian ? BIG : 0)));
        write_char(&seed, (char)units);
        write_bytes(&seed, header.data, units * HEADER_UNIT);
        write_bytes(&seed, frames.data, min_u64(frames.size, SEED_SIZE));
        fuzz_add_seed(written_bytes(&seed));
    }
}
