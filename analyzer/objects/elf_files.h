/* The ELF files of an object, and naming its addresses from them. Binaries, the kernel and kernel
 * modules have this in common. */
#pragma once

#include "analyzer/objects/dwarf_links.h"
#include "analyzer/objects/naming_request.h"
#include "base/writer.h"

/* Zeroed is none. */
struct elf_files {
    struct found_elf binary, debug;
    struct function_table *functions; /* NULL if there is neither file. */
    struct sparse_info *sparse_info;  /* Only for large, compressed DWARF. */
    struct dwarf_links links;
    struct once warned;
    bool lacks_debug_info; /* Naming needed DWARF that was not found. */
    bool lacked_memory;    /* Or that there was no room for. */
};

/* Call once both files have been looked for. */
void elf_files_read_functions(struct elf_files *files);
/* Then inflates what naming will need of their DWARF, ahead of time. */
void elf_files_prefetch_dwarf(struct elf_files *files, bool lines, unsigned threads);
void elf_files_free(struct elf_files *files);

struct dwarf_file_finder elf_files_dwarf_finder(struct elf_files *files,
                                                struct search_target *target);
/* Returns whether there is any file. */
bool elf_files_view(const struct elf_files *files, uint64_t slide, struct elf_view *view);

struct naming_plan {
    bool use_functions; /* Otherwise every address goes to name_otherwise. */
    uint64_t slide;     /* Object address minus ELF address. */
    enum frame_kind kind;
    /* Writes the name of an address that is in no function, and sets its offset and cause. */
    void (*name_otherwise)(void *context, uint64_t address, struct writer *name,
                           struct named_address *named);
    void *context;
};

void elf_files_name_addresses(struct elf_files *files, struct search_target *target,
                              const struct naming_request *request, const struct naming_plan *plan);
