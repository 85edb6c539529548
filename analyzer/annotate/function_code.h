/* Finds the bytes of the function around an address, in any kind of object. */
#pragma once

#include "analyzer/code/machine_code.h"
#include "analyzer/unwind/unwind_info.h"

struct function_code {
    struct range range; /* In object addresses. */
    /* An object address minus the address that is shown: the ELF virtual address, or for generated
     * code the runtime one. */
    uint64_t slide;
    struct machine_code text; /* At the addresses that are shown. */
    /* The linker has yet to fill in where calls to other functions go, as in a kernel module. */
    bool is_unrelocated;
};

/* What the functions of one object share. */
struct object_code {
    struct unwind_info *info;
    struct elf_view view;     /* Zeroed for an object without ELF files. */
    struct machine_code text; /* Zeroed unless the file with the code was found. */
    const struct elf_image *image;
    uint64_t *section_addresses; /* Of a relocatable file. */
};

void object_code_open(struct object_code *code, struct unwind_info *info);
void object_code_free(struct object_code *code);

/* Returns NULL, or why the code cannot be had and what to try. The function borrows from `code`. */
const char *function_code_at(const struct object_code *code, uint64_t address,
                             struct function_code *function);
