/* An ELF file of any machine, word size and byte order: its header, segments and sections.
 *
 * The headers are parsed once, with libelf, and copied out. After that an image never changes, so
 * any thread may use it without a lock. Every `struct bytes` lies inside the file, is empty if the
 * file does not hold those bytes, and lasts as long as the image. */
#pragma once

#include <elf.h>

#include "base/build_id.h"
#include "base/error.h"
#include "formats/elf/compression.h"

struct elf_segment {
    uint32_t type, flags; /* PT_*, PF_* */
    uint64_t offset, address, memory_size, alignment;
    struct bytes bytes;
};

struct elf_section {
    const char *name; /* Never NULL. */
    uint32_t type, link, info;
    uint64_t flags, address, offset, size, alignment, entry_size;
    struct bytes bytes; /* As stored, so perhaps compressed. Empty for SHT_NOBITS. */
};

struct elf_image {
    struct bytes file; /* Read-only. */
    uint16_t machine;  /* EM_* */
    uint16_t type;     /* ET_* */
    uint32_t flags;    /* e_flags */
    uint8_t word_size; /* 4 or 8 */
    bool big_endian;
    bool has_interpreter;
    /* It wraps one function from a JIT compiler, whose direct calls lead out of the file. Nothing
     * in the file says so: whoever opens it sets this before sharing the image. */
    bool is_generated;
    uint64_t entry;
    struct build_id build_id;
    struct bytes full_build_id; /* Not cut to what perf records. */

    const struct elf_segment *segments;
    size_t segment_count;
    /* By section index. None if the file has no section headers, or they are damaged. */
    const struct elf_section *sections;
    size_t section_count;
    bool sections_damaged;

    struct elf_storage *storage;
};

bool elf_has_magic(struct bytes bytes);

/* Maps a regular file; pages are read as they are used. The descriptor stays the caller's, who may
 * close it at once. */
MUST_USE struct error *elf_image_open(int fd, struct elf_image **image);
/* The bytes must outlive the image. */
MUST_USE struct error *elf_image_from_memory(struct bytes bytes, struct elf_image **image);
/* The same for bytes within a mapped file, which elf_image_evict() may then give back. */
MUST_USE struct error *elf_image_from_mapping(struct bytes bytes, struct elf_image **image);
/* Accepts NULL. */
void elf_image_destroy(struct elf_image *image);
DEFINE_CLEANUP(struct elf_image *, elf_image_destroy)

/* The first section of this name, or NULL. ".debug_x" also finds ".zdebug_x". */
const struct elf_section *elf_image_section(const struct elf_image *image, const char *name);
/* The first section or segment of this type, or NULL. */
const struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type);
const struct elf_segment *elf_image_segment_of_type(const struct elf_image *image, uint32_t type);

/* A section's contents with compression (zlib, zlib-gnu, zstd) undone, which happens only once. */
MUST_USE struct error *elf_section_contents(const struct elf_image *image,
                                            const struct elf_section *section,
                                            struct bytes *contents);
/* The same by name. Empty if the section is missing or damaged. */
struct bytes elf_image_contents(const struct elf_image *image, const char *name);
/* Whether a section was left out because there was no memory to inflate it. */
bool elf_image_lacked_memory(const struct elf_image *image);
/* Whether a section is compressed, and how. */
bool elf_section_compression(const struct elf_image *image, const struct elf_section *section,
                             struct compressed_section *compressed);
/* Takes a part of the file out of resident memory, if it is mapped. It can still be read. */
void elf_image_evict(const struct elf_image *image, struct bytes part);

/* What is loaded from a virtual address to the end of its segment. Empty if nothing is. */
struct bytes elf_image_bytes_at(const struct elf_image *image, uint64_t address);
/* The same, in executable segments only. */
struct bytes elf_image_code_at(const struct elf_image *image, uint64_t address);

/* The executable segment that a mapping of `length` bytes from a file offset shows, or NULL. In
 * that mapping, virtual address = file offset - segment->offset + segment->address. Some linkers
 * let segments share a page, so the offset alone does not tell. */
const struct elf_segment *elf_image_mapped_segment(const struct elf_image *image, uint64_t offset,
                                                   uint64_t length);
/* Conversions for a single byte of a loaded segment. */
bool elf_image_address_of_offset(const struct elf_image *image, uint64_t offset, uint64_t *address);
bool elf_image_offset_of_address(const struct elf_image *image, uint64_t address, uint64_t *offset);

/* False for a separate debug file, which keeps the headers of the code but not its bytes. */
bool elf_image_has_code(const struct elf_image *image);
bool elf_image_has_dwarf(const struct elf_image *image);

/* .gnu_debuglink: the separate debug file's name, and the CRC-32 of all its bytes. */
bool elf_image_debug_link(const struct elf_image *image, const char **name, uint32_t *crc);
/* .gnu_debugaltlink or .debug_sup: the file of DWARF that dwz moved out, and its build id. */
bool elf_image_alt_link(const struct elf_image *image, const char **path, struct build_id *id);
/* The id that such a file gives itself in .debug_sup. */
bool elf_image_supplement_id(const struct elf_image *image, struct build_id *id);

/* The GNU build id among a run of notes, or no bytes. */
struct bytes elf_notes_build_id(struct bytes notes, bool big_endian, uint64_t alignment);
