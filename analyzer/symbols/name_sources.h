/* The tables of one file that name functions, and the reading of their entries. */
#pragma once

#include "analyzer/symbols/function.h"
#include "analyzer/symbols/function_index.h"
#include "formats/elf/go_module.h"
#include "formats/elf/symbols.h"
#include "formats/elf/unpack.h"

/* The `table` of an entry is its enum function_source. */
struct name_sources {
    struct elf_symbols symbols[SOURCE_DEBUGDATA + 1];
    struct go_functions go;
    struct spool debugdata_file;
    struct elf_image *debugdata;
    bool has_locals; /* Known once they are indexed. */
    char *damage;    /* The first table that had to be left out, and why; or NULL. */
};

/* Either image may be NULL. */
void name_sources_open(struct name_sources *sources, const struct elf_image *binary,
                       const struct elf_image *debug);
void name_sources_free(struct name_sources *sources);

bool name_sources_are_complete(const struct name_sources *sources);
/* Adds an entry for every symbol that marks code. */
void name_sources_index(struct name_sources *sources, function_index *index);
struct function name_sources_read(const struct name_sources *sources,
                                  const struct function_entry *entry);

/* As function_table_address_of. */
bool name_sources_address_of(const struct name_sources *sources, const char *name,
                             uint64_t *address);
