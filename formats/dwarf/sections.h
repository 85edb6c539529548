/* The DWARF sections that naming needs, uncompressed and relocated. Threads may share them. */
#pragma once

#include "formats/dwarf/sparse_info.h"
#include "formats/elf/image.h"

/* Roughly from the largest down, which is the best order to uncompress them in. */
enum dwarf_section {
    DEBUG_INFO,
    DEBUG_STR,
    DEBUG_LINE,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_ARANGES,
    DEBUG_LINE_STR,
    DEBUG_SECTION_COUNT
};

/* Zeroed is empty. The image must outlive it. */
struct dwarf_sections {
    struct bytes contents[DEBUG_SECTION_COUNT];
    uint8_t *relocated[DEBUG_SECTION_COUNT]; /* The copies that are to be freed. */
    struct sparse_info *sparse_info;         /* Set if .debug_info has only some of its units. */
    bool big_endian;
};

struct dwarf_sections_request {
    bool lines; /* Otherwise .debug_line is left out. */
    bool split; /* The sections whose names end in ".dwo". */
    unsigned threads;
    /* Optional: where to take .debug_info from, and the addresses that it must cover. */
    struct sparse_info *sparse_info;
    const struct dwarf_targets *targets;
};

/* ".debug_info" and so on. */
const char *dwarf_section_name(enum dwarf_section section);

/* Free the sections also after a failure. */
MUST_USE struct error *dwarf_sections_load(const struct elf_image *image,
                                           struct dwarf_sections_request request,
                                           struct dwarf_sections *sections);
void dwarf_sections_free(struct dwarf_sections *sections);

/* Inflates ahead of time what dwarf_sections_load() will need, as far as that does not depend on
 * the addresses. The image keeps the result. The request needs no targets. */
void dwarf_sections_prefetch(const struct elf_image *image, struct dwarf_sections_request request);
