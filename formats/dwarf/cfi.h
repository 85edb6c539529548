/* Call frame information: the entries of one .eh_frame or .debug_frame section, by address.
 *
 * libdw splits the entries; finding and running them is done here, since libdw's own lookup is not
 * thread-safe and fails on MIPS. A table never changes once made, so any thread may use it.
 * Damaged entries are as if absent. */
#pragma once

#include "base/cursor.h"

/* The bytes must outlive the table. */
struct cfi_section {
    struct bytes frames;
    uint64_t address;    /* Of .eh_frame, for pointers relative to themselves. */
    struct bytes header; /* .eh_frame_hdr, if there is one. It saves reading every entry. */
    uint64_t header_address;
    bool is_debug_frame;
    bool big_endian;
    uint8_t word_size;
};

/* One function's FDE together with its CIE. */
struct cfi_entry {
    const struct cfi_section *section;
    struct range range;
    struct bytes initial_instructions, instructions;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
};

struct cfi_table *cfi_table_create(const struct cfi_section *section);
void cfi_table_destroy(struct cfi_table *table);
DEFINE_CLEANUP(struct cfi_table *, cfi_table_destroy)

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry);

/* The entries in order of address. Getting one fails if it is damaged. */
size_t cfi_table_count(const struct cfi_table *table);
bool cfi_table_get(const struct cfi_table *table, size_t index, struct cfi_entry *entry);

/* Where the section's header says that .eh_frame starts, for a file with no section names. */
bool cfi_frames_address(const struct cfi_section *section, uint64_t *address);

/* Reads a DW_EH_PE_* pointer. The cursor is over any part of the section's frames. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
                          uint8_t encoding);
